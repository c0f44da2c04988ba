//go:build fixture

package fyne

import (
	"image"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/data/binding"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/driver/mobile"
	"fyne.io/fyne/v2/storage"
	"fyne.io/fyne/v2/widget"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func posted(app fyne.App, w fyne.Window) {
	fyne.Do(func() { slow.Nap() })        // want sleep "ends with fyne.Do"
	fyne.DoAndWait(func() { slow.Nap() }) // want sleep
	fyne.Do(func() {
		slow.Load()
		fyne.Do(func() {})
		fyne.DoAndWait(func() {}) // want deadlock
		go fyne.DoAndWait(func() {})
		widget.NewLabel("").SetText("hello")
		w.Show()
		fyne.LoadResourceFromURLString("") // want network
	})
	fyne.NewMenuItem("", func() { slow.Nap() })                                   // want sleep
	fyne.NewMenuItemWithIcon("", nil, func() { slow.Nap() })                      // want sleep
	fyne.NewMenu("", &fyne.MenuItem{Action: func() { slow.Nap() }})               // want sleep
	w.Canvas().SetOnTypedKey(func(*fyne.KeyEvent) { slow.Nap() })                 // want sleep
	w.Canvas().SetOnTypedRune(func(rune) { slow.Nap() })                          // want sleep
	w.Canvas().AddShortcut(nil, func(fyne.Shortcut) { slow.Nap() })               // want sleep
	w.Canvas().(desktop.Canvas).SetOnKeyDown(func(*fyne.KeyEvent) { slow.Nap() }) // want sleep
	w.SetOnClosed(func() { slow.Nap() })                                          // want sleep
	w.SetCloseIntercept(func() { slow.Nap() })                                    // want sleep
	w.SetOnDropped(func(fyne.Position, []fyne.URI) { slow.Nap() })                // want sleep
	app.Lifecycle().SetOnStarted(func() { slow.Nap() })                           // want sleep
	app.Lifecycle().SetOnStopped(func() { slow.Nap() })
	binding.NewDataListener(func() { slow.Nap() }) // want sleep
}

func frames() {
	fyne.NewAnimation(time.Second, func(float32) { slow.Load() })            // want file
	(&fyne.Animation{Tick: func(float32) { storage.Reader(nil) }}).Start()   // want file
	canvas.NewRaster(func(_, _ int) image.Image { slow.Load(); return nil }) // want file
}

func widgets(w fyne.Window, entry *widget.Entry, list *widget.List, tabs *container.AppTabs) {
	button := widget.NewButton("", func() { slow.Nap() }) // want sleep
	button.OnTapped = func() { slow.Nap() }               // want sleep
	button.OnTapped = func() { go slow.Nap() }
	entry.OnChanged = func(string) { slow.Nap() }                               // want sleep
	entry.Validator = func(string) error { return slow.Get[error]() }           // want sleep
	list.UpdateItem = func(widget.ListItemID, fyne.CanvasObject) { slow.Nap() } // want sleep
	tabs.OnSelected = func(*container.TabItem) { slow.Nap() }                   // want sleep
	dialog.ShowConfirm("", "", func(bool) { slow.Nap() }, w)                    // want sleep
	dialog.NewInformation("", "", w).SetOnClosed(func() { slow.Nap() })         // want sleep
	dialog.NewConfirm("", "", nil, w).SetOnClosed(func() { slow.Nap() })        // want sleep
}

type pad struct{ widget.BaseWidget }

func (*pad) CreateRenderer() fyne.WidgetRenderer { return slow.Get[fyne.WidgetRenderer]() } // want sleep
func (*pad) Tapped(*fyne.PointEvent)             { slow.Nap() }                             // want sleep
func (*pad) TappedSecondary(*fyne.PointEvent)    { slow.Nap() }                             // want sleep
func (*pad) DoubleTapped(*fyne.PointEvent)       { slow.Nap() }                             // want sleep
func (*pad) Dragged(*fyne.DragEvent)             { slow.Nap() }                             // want sleep
func (*pad) DragEnd()                            { slow.Load() }
func (*pad) Scrolled(*fyne.ScrollEvent)          { slow.Nap() } // want sleep
func (*pad) FocusGained()                        { slow.Nap() } // want sleep
func (*pad) FocusLost()                          {}
func (*pad) TypedRune(rune)                      {}
func (*pad) TypedKey(*fyne.KeyEvent)             { slow.Nap() } // want sleep
func (*pad) TypedShortcut(fyne.Shortcut)         { slow.Nap() } // want sleep
func (*pad) MouseDown(*desktop.MouseEvent)       { slow.Nap() } // want sleep
func (*pad) MouseUp(*desktop.MouseEvent)         {}
func (*pad) TouchDown(*mobile.TouchEvent)        { slow.Nap() } // want sleep
func (*pad) TouchUp(*mobile.TouchEvent)          {}
func (*pad) TouchCancel(*mobile.TouchEvent)      {}
func (*pad) DataChanged()                        { slow.Nap() } // want sleep
func (*pad) Reload()                             { slow.Nap() }

type renderer struct{ fyne.WidgetRenderer }

func (renderer) Refresh() { slow.Load() } // want file
func (renderer) Destroy() { slow.Load() }

type grid struct{}

func (grid) Layout([]fyne.CanvasObject, fyne.Size) { slow.Load() } // want file
func (grid) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

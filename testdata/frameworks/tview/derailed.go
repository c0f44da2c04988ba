//go:build fixture

package tview

import (
	"github.com/derailed/tcell/v2"
	"github.com/derailed/tview"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func derailed(app *tview.Application) {
	app.SetInputCapture(func(event *tcell.EventKey) *tcell.EventKey {
		slow.Nap()                     // want sleep
		app.QueueUpdateDraw(func() {}) // want deadlock
		app.GetFocus()
		return event
	})
	tview.NewTextView().SetChangedFunc(func() { app.Draw() })
	// Here a button's blur function is called by its key handler, with nothing locked.
	tview.NewButton("").SetBlurFunc(func(tcell.Key) { app.SetFocus(nil) })
}

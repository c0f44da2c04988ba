//go:build fixture

package gocui

import (
	"github.com/jesseduffield/gocui"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func jesseduffield(g *gocui.Gui) {
	g.SetKeybinding("", 'q', gocui.ModNone, func(g *gocui.Gui, _ *gocui.View) error {
		g.OnWorker(func(gocui.Task) error { return slow.Get[error]() })
		g.UpdateAsync(func(*gocui.Gui) error { return nil }) // want deadlock
		return slow.Get[error]()                             // want sleep
	})
	g.Update(func(g *gocui.Gui) error {
		slow.Nap() // want sleep
		g.Suspend()
		slow.Nap()
		return g.Resume()
	})
	g.SetTabClickBinding("", func(int) error { return slow.Get[error]() })                                                       // want sleep
	g.SetFocusHandler(func(bool) error { return slow.Get[error]() })                                                             // want sleep
	g.SetViewClickBinding(&gocui.ViewMouseBinding{Handler: func(gocui.ViewMouseBindingOpts) error { return slow.Get[error]() }}) // want sleep
}

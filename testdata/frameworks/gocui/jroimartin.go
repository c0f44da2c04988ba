//go:build fixture

package gocui

import (
	"github.com/jroimartin/gocui"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func jroimartin(g *gocui.Gui) {
	g.SetKeybinding("", 'q', gocui.ModNone, func(g *gocui.Gui, _ *gocui.View) error {
		g.Update(func(*gocui.Gui) error { return nil })
		return slow.Get[error]() // want sleep
	})
	g.SetManagerFunc(func(*gocui.Gui) error { slow.Load(); return nil }) // want file
	g.Update(func(*gocui.Gui) error { slow.Load(); return nil })
}

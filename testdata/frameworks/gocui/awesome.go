//go:build fixture

package gocui

import (
	"fmt"

	"github.com/awesome-gocui/gocui"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type panel struct{}

func (panel) Layout(*gocui.Gui) error                           { slow.Load(); return nil } // want file
func (panel) Edit(*gocui.View, gocui.Key, rune, gocui.Modifier) { slow.Nap() }              // want sleep
func (panel) Reload(*gocui.Gui) error                           { return slow.Get[error]() }

func nothing(*gocui.Gui) error { return nil }

func awesome(g *gocui.Gui, v *gocui.View) {
	g.SetKeybinding("", 'q', gocui.ModNone, func(g *gocui.Gui, v *gocui.View) error {
		slow.Load()
		fmt.Fprintln(v, "hello")
		g.Update(nothing)
		g.UpdateAsync(nothing) // want deadlock "call Gui.Update"
		go g.UpdateAsync(nothing)
		return slow.Get[error]() // want sleep "ends with Gui.Update"
	})
	g.SetManagerFunc(func(g *gocui.Gui) error {
		slow.Load()            // want file
		g.UpdateAsync(nothing) // want deadlock
		return nil
	})
	g.SetManager(gocui.ManagerFunc(func(*gocui.Gui) error { return slow.Get[error]() })) // want sleep
	g.Update(func(*gocui.Gui) error { return slow.Get[error]() })                        // want sleep
	g.UpdateAsync(func(*gocui.Gui) error { return slow.Get[error]() })                   // want sleep
	g.Update(func(*gocui.Gui) error { gocui.Suspend(); return slow.Get[error]() })
	v.Editor = gocui.EditorFunc(func(*gocui.View, gocui.Key, rune, gocui.Modifier) { slow.Nap() }) // want sleep
}

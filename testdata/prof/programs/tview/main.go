// Tview is a tview program that presses its own keys, on a simulated screen.
package main

import (
	"log"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
)

const slow = 400 * time.Millisecond

// refresh is a handler that never runs as one.
func refresh() { time.Sleep(slow) }

func main() {
	app := tview.NewApplication().SetScreen(tcell.NewSimulationScreen(""))
	menu := tview.NewList().AddItem("Refresh", "", 'r', refresh)
	menu.AddItem("Open", "", 'o', func() {
		time.Sleep(slow) // stall
		go func() {
			refresh()
			app.QueueUpdateDraw(func() {
				time.Sleep(slow) // stall
				app.Stop()
			})
		}()
	})
	refresh()
	app.QueueEvent(tcell.NewEventKey(tcell.KeyRune, 'o', tcell.ModNone))
	run := func() error {
		// The loop starts on one of its own callback's lines.
		return app.SetRoot(menu, true).SetInputCapture(func(key *tcell.EventKey) *tcell.EventKey {
			time.Sleep(slow) // stall
			return key
		}).Run()
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

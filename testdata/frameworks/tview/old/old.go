//go:build fixture

// Package old uses a tview of 2019 under another path, which the config maps in one line.
package old

import (
	tview "example.com/oldtview"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func handlers(app *tview.Application) {
	tview.NewButton("").SetSelectedFunc(func() {
		slow.Nap() // configured sleep "QueueUpdateDraw"
		app.QueueUpdate(func() {})
		app.QueueUpdateDraw(func() {})
	})
}

//go:build fixture

package libraries

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"
	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/gdamore/tcell/v2"
	"github.com/hashicorp/raft"
	"github.com/panjf2000/gnet/v2"
	"github.com/rivo/tview"
	"github.com/sasha-s/go-deadlock"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

// What hangs on its own loop is only a wait on another.
//
//loopcheck:callback
func otherLoops(program *tea.Program, app *tview.Application, engine gnet.Engine, token mqtt.Token, node *raft.Raft) {
	program.Send(nil)                 // want wait
	app.Draw()                        // want wait
	engine.Stop(context.Background()) // want wait
	token.Wait()                      // want wait
	node.Apply(nil, 0).Error()        // want wait
	app.GetFocus()
}

//loopcheck:callback
func releases(program *tea.Program) {
	slow.Nap() // want sleep
	program.ReleaseTerminal()
	slow.Nap()
}

//loopcheck:callback
func suspends(screen tcell.Screen) {
	screen.PollEvent() // want input
	screen.Suspend()
	slow.Nap()
}

var held, brief deadlock.Mutex

func hold() {
	held.Lock()
	defer held.Unlock()
	slow.Nap()
}

//loopcheck:callback
func locks() {
	held.Lock() // want mutex
	held.Unlock()
	brief.Lock()
	brief.Unlock()
}

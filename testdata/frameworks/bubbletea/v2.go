//go:build fixture

package bubbletea

import (
	"os/exec"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type model2 struct{ program *tea.Program }

func (m model2) Init() tea.Cmd { return slow.Get[tea.Cmd]() } // want sleep

func (m model2) View() tea.View {
	slow.Load() // want file
	view := tea.NewView("")
	view.OnMouse = func(tea.MouseMsg) tea.Cmd {
		slow.Nap()                                           // want sleep
		return func() tea.Msg { return slow.Get[tea.Msg]() } // want sleep
	}
	return view
}

func (m model2) Update(tea.Msg) (tea.Model, tea.Cmd) {
	slow.Load()
	m.program.Send(nil)     // want deadlock "tea.Cmd"
	m.program.Quit()        // want deadlock
	m.program.Println("hi") // want deadlock
	m.program.Printf("hi")  // want deadlock
	m.program.Wait()        // want deadlock
	m.program.Kill()
	go m.program.Send(nil)
	return m, tea.Batch(
		func() tea.Msg { return slow.Get[tea.Msg]() },
		tea.Tick(time.Second, func(time.Time) tea.Msg { return slow.Get[tea.Msg]() }),
		tea.ExecProcess(exec.Command("vi"), func(error) tea.Msg { return slow.Get[tea.Msg]() }), // want sleep
	)
}

func run2() {
	tea.NewProgram(model2{}, tea.WithFilter(func(tea.Model, tea.Msg) tea.Msg { return slow.Get[tea.Msg]() })).Run() // want sleep
}

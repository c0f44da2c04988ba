// Tea2 is a Bubble Tea v2 program that drives itself.
package main

import (
	"io"
	"log"
	"time"

	tea "charm.land/bubbletea/v2"
)

const slow = 400 * time.Millisecond

type (
	warmMsg struct{}
	loadMsg struct{}
)

type model struct{}

func (m model) Init() tea.Cmd {
	warm := func() tea.Msg {
		m.Update(warmMsg{})
		return nil
	}
	return tea.Sequence(tea.Batch(warm, warm), func() tea.Msg { return loadMsg{} })
}

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg.(type) {
	case warmMsg:
		time.Sleep(slow)
	case loadMsg:
		time.Sleep(slow) // stall
		return m, tea.Quit
	}
	return m, nil
}

func (model) View() tea.View { return tea.NewView("") }

func main() {
	if _, err := tea.NewProgram(model{}, tea.WithInput(nil), tea.WithOutput(io.Discard)).Run(); err != nil {
		log.Fatal(err)
	}
}

// Tea is a Bubble Tea program that drives itself.
package main

import (
	"fmt"
	"io"
	"log"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const slow = 400 * time.Millisecond

type (
	loadMsg    struct{}
	previewMsg struct{}
)

type model struct{ list tea.Model }

func (m model) Init() tea.Cmd { return func() tea.Msg { return loadMsg{} } }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg.(type) {
	case loadMsg:
		m.list, _ = m.list.Update(msg)
		return m, func() tea.Msg {
			_ = preview{}.View()
			return previewMsg{}
		}
	case previewMsg:
		return m, tea.Quit
	}
	return m, nil
}

func (m model) View() string { return m.list.View() }

// A list's Update is a callback inside a callback.
type list struct{}

func (list) Init() tea.Cmd { return nil }
func (list) View() string  { return "list" }

func (l list) Update(tea.Msg) (tea.Model, tea.Cmd) {
	time.Sleep(slow) // stall
	return l, nil
}

// A preview's View is a callback by its type, but only a command calls it.
type preview struct{ list }

func (preview) View() string {
	time.Sleep(slow)
	return "preview"
}

func main() {
	if _, err := tea.NewProgram(model{list{}}, tea.WithInput(nil), tea.WithOutput(io.Discard)).Run(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("quit")
}

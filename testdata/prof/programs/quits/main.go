// Quits is a Bubble Tea program that ends as soon as it starts.
package main

import (
	"io"
	"log"

	tea "github.com/charmbracelet/bubbletea"
)

type model struct{}

func (model) Init() tea.Cmd                         { return tea.Quit }
func (m model) Update(tea.Msg) (tea.Model, tea.Cmd) { return m, nil }
func (model) View() string                          { return "" }

func main() {
	if _, err := tea.NewProgram(model{}, tea.WithInput(nil), tea.WithOutput(io.Discard)).Run(); err != nil {
		log.Fatal(err)
	}
}

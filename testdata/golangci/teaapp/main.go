// Teaapp is the benchmark's small program: Bubble Tea, net/http and database/sql.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"net/http"

	tea "github.com/charmbracelet/bubbletea"
)

type model struct {
	db     *sql.DB
	status string
}

type statusMsg string

func (m model) Init() tea.Cmd { return m.refresh }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case statusMsg:
		m.status = string(msg)
	case tea.KeyMsg:
		if msg.String() == "q" {
			return m, tea.Quit
		}
		return m, m.refresh
	}
	return m, nil
}

func (m model) View() string { return fmt.Sprintf("status: %s\n", m.status) }

func (m model) refresh() tea.Msg {
	var url string
	if err := m.db.QueryRow("select url from sites").Scan(&url); err != nil {
		return statusMsg(err.Error())
	}
	resp, err := http.Get(url)
	if err != nil {
		return statusMsg(err.Error())
	}
	defer resp.Body.Close()
	return statusMsg(resp.Status)
}

func main() {
	db, err := sql.Open("sqlite", "sites.db")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := tea.NewProgram(model{db: db}).Run(); err != nil {
		log.Fatal(err)
	}
}

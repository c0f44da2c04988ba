//go:build fixture

package bubbletea

import (
	"io"
	"os/exec"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type model struct{ program *tea.Program }

func (m model) Init() tea.Cmd { return slow.Get[tea.Cmd]() } // want sleep "in a tea.Cmd that you return"

func (m model) View() string {
	slow.Load() // want file "let View show the stored result"
	return ""
}

func (m model) Update(tea.Msg) (tea.Model, tea.Cmd) {
	slow.Load()
	m.program.Send(nil)     // want deadlock
	m.program.Quit()        // want deadlock
	m.program.Println("hi") // want deadlock
	m.program.Printf("hi")  // want deadlock
	m.program.Wait()        // want deadlock
	m.program.Kill()
	go m.program.Send(nil)

	inline()()                  // a command that is called runs here
	tea.Tick(time.Second, at)() // want sleep
	return m, tea.Batch(fetch, tea.Sequence(fetch, tea.Quit), tea.Println("hi"), tea.Tick(time.Second, at), tea.Every(time.Second, at),
		tea.Exec(pager{}, nil),
		tea.ExecProcess(exec.Command("vi"), func(error) tea.Msg { return slow.Get[tea.Msg]() }), // want sleep
	)
}

func inline() tea.Cmd      { return func() tea.Msg { return slow.Get[tea.Msg]() } } // want sleep
func fetch() tea.Msg       { return slow.Get[tea.Msg]() }
func at(time.Time) tea.Msg { return slow.Get[tea.Msg]() }

// A pager runs on the loop on purpose.
type pager struct{}

func (pager) Run() error          { return slow.Get[error]() }
func (pager) SetStdin(io.Reader)  {}
func (pager) SetStdout(io.Writer) {}
func (pager) SetStderr(io.Writer) {}

func run() {
	tea.NewProgram(model{}, tea.WithFilter(func(tea.Model, tea.Msg) tea.Msg { return slow.Get[tea.Msg]() })).Run() // want sleep
}

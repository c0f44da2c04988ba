//go:build unix

package prof

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// TestTerminal ends a program in each way while it has the terminal in raw mode,
// or for Ctrl-C in the usual one.
func TestTerminal(t *testing.T) {
	for _, c := range []struct {
		name, how string
		act       func(tty *os.File, loopcheck *os.Process) error // once the program has stalled
		status    int
		says      string
	}{
		{name: "exit", how: "exit", status: 7},
		{name: "panic", how: "panic", status: 2, says: "panic: boom"},
		{name: "kill", how: "kill", status: 128 + 9},
		{name: "terminate", how: "hang", status: 128 + 15, act: func(_ *os.File, p *os.Process) error { return p.Signal(syscall.SIGTERM) }},
		{name: "ctrl-c", how: "cooked", status: 128 + 2, act: func(tty *os.File, _ *os.Process) error {
			_, err := tty.WriteString("\x03")
			return err
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			control, tty, err := pty.Open()
			if err != nil {
				t.Fatal(err)
			}
			defer control.Close()
			before, err := term.GetState(int(control.Fd()))
			if err != nil {
				t.Fatal(err)
			}
			dir, temp := t.TempDir(), t.TempDir()
			cmd := exec.Command(filepath.Join(tools, "loopcheck"), "prof", threshold, "-o", filepath.Join(dir, "out.loopprof"), "./programs/ending", "--", c.how)
			cmd.Env = append(os.Environ(), "LOOPCHECK_CACHE="+filepath.Join(tools, "cache"), "TMPDIR="+temp)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			tty.Close()

			var screen strings.Builder
			lines := bufio.NewScanner(io.TeeReader(control, &screen))
			var after *term.State
			for lines.Scan() {
				if strings.Contains(lines.Text(), "stalled once") && c.act != nil {
					if err := c.act(control, cmd.Process); err != nil {
						t.Error(err)
					}
				}
				if strings.Contains(lines.Text(), "[Totals]") {
					after, _ = term.GetState(int(control.Fd()))
				}
			}
			_ = cmd.Wait() // the status is checked next
			if got := cmd.ProcessState.ExitCode(); got != c.status {
				t.Errorf("exit status %d, want %d", got, c.status)
			}
			if after == nil || *after != *before {
				t.Error("the terminal's mode was not restored")
			}
			if reset := strings.Contains(screen.String(), "\x1b[?1049l"); reset != (c.how != "cooked") {
				t.Errorf("left the alternate screen: %v", reset)
			}
			for _, want := range []string{c.says, "| \x20\x20\x20\x20time.Sleep(slow)", "out.html"} {
				if !strings.Contains(screen.String(), want) {
					t.Errorf("the terminal lacks %q", want)
				}
			}
			if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
				t.Errorf("temporary files are left: %v, %v", left, err)
			}
			if t.Failed() {
				t.Logf("the terminal shows:\n%s", &screen)
			}
		})
	}
}

package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// A supervisor holds a child's command and the files that it inherits.
type supervisor struct {
	cmd          *exec.Cmd
	name         string
	ours, theirs []*os.File
}

func newSupervisor(killed context.Context, c Config, listener *os.File) (_ *supervisor, err error) {
	s := &supervisor{name: c.Name}
	defer func() {
		if listener != nil {
			s.theirs = append(s.theirs, listener)
		}
		if err != nil {
			s.release()
		}
	}()
	if c.Name == "" {
		return nil, errors.New("a Config needs a Name")
	}
	if self.name != "" && !self.connected.Load() {
		// Most likely main does not check Name, and each child would fork again.
		return nil, fmt.Errorf("this process is itself child %q: check child.Name in main, and call child.Connect before forking", self.name)
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for role := range pipeCount {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if role == fromChild {
			theirs, ours = ours, theirs
		}
		s.ours, s.theirs = append(s.ours, ours), append(s.theirs, theirs)
	}

	if c.Args == nil {
		c.Args = os.Args[1:]
	}
	s.cmd = exec.CommandContext(killed, program, c.Args...)
	s.cmd.Env = append(os.Environ(), c.Env...)
	s.cmd.Stdout, s.cmd.Stderr = cmp.Or[io.Writer](c.Stdout, os.Stdout), cmp.Or[io.Writer](c.Stderr, os.Stderr)
	s.cmd.WaitDelay = time.Second // for output that the child's own children hold open
	return s, nil
}

func (s *supervisor) start() error {
	// The pipes end only once this process has let go of the child's ends.
	defer closeAll(s.theirs)
	handles, err := bequeath(s.cmd, s.theirs)
	if err != nil {
		return err
	}
	s.cmd.Env = append(s.cmd.Env, inheritance(s.name, handles))
	return s.cmd.Start()
}

func (s *supervisor) release() {
	closeAll(s.ours)
	closeAll(s.theirs)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

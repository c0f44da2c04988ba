package loopruntime_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

var errBoom = errors.New("boom")

// try runs main on a loop and returns Run's error.
func try(t *testing.T, main func(*loopruntime.Loop), options ...loopruntime.Option) error {
	return loopruntime.Run(t.Context(), func(l *loopruntime.Loop) error {
		main(l)
		return nil
	}, options...)
}

// run is try for a loop that must end normally.
func run(t *testing.T, main func(*loopruntime.Loop), options ...loopruntime.Option) {
	t.Helper()
	if err := try(t, main, options...); err != nil {
		t.Fatalf("Run: %v", err)
	}
}

// bubble runs a subtest on a virtual clock. It also fails if a goroutine is left.
func bubble(t *testing.T, name string, f func(*testing.T, *journal)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { f(t, &journal{start: time.Now()}) })
	})
}

// A journal lists what happened, and when.
type journal struct {
	mu      sync.Mutex
	start   time.Time
	entries []string
}

// add notes an entry, with the time if any has passed.
func (j *journal) add(entry ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := strings.TrimSpace(fmt.Sprintln(entry...))
	if d := time.Since(j.start); d > 0 && !j.start.IsZero() {
		s += "@" + d.String()
	}
	j.entries = append(j.entries, s)
}

func (j *journal) adder(entry string) func() { return func() { j.add(entry) } }

func (j *journal) want(t *testing.T, want string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if got := strings.Join(j.entries, ", "); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// A recorder is an observer that passes events to those of its fields that are set.
type recorder struct {
	start    func(*loopruntime.Watch)
	callback func(*loopruntime.Watch, *loopruntime.Callback)
	job      func(loopruntime.Job)
	event    func(name string)
	watch    *loopruntime.Watch
}

func (r *recorder) option() loopruntime.Option {
	return loopruntime.Observe(func(w *loopruntime.Watch) loopruntime.Observer {
		if r.start != nil {
			r.start(w)
		}
		own := *r
		own.watch = w
		return &own
	})
}

func (r *recorder) Callback(c *loopruntime.Callback) {
	if r.callback == nil {
		c.Run()
		return
	}
	r.callback(r.watch, c)
}

func (r *recorder) Job(j loopruntime.Job) {
	if r.job != nil {
		r.job(j)
	}
}

func (r *recorder) note(name string) {
	if r.event != nil {
		r.event(name)
	}
}

func (r *recorder) TurnEnd(time.Duration) { r.note("turn") }
func (r *recorder) Idle(time.Duration)    { r.note("idle") }
func (r *recorder) Wake(time.Duration)    { r.note("wake") }
func (r *recorder) End(time.Duration)     { r.note("end") }

package probe_test

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loopcheck/loopcheck/internal/stalltest"
	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/probe"
	"github.com/loopcheck/loopcheck/report/recording"
)

// The callback begins at the very reading at which the one before ended.
func TestGoexitEndsAStallOfTheBundledLoop(t *testing.T) {
	p := start(t)
	release, done := stalltest.Seen(t, p, 1), make(chan struct{})
	go func() {
		defer close(done)
		_ = loopruntime.Run(t.Context(), func(l *loopruntime.Loop) error {
			l.Immediate(func() {})
			l.Immediate(func() { receive(release); runtime.Goexit() })
			return nil
		}, p.Attach("api"))
	}()
	<-done
	s := stalltest.One(t, stop(t, p))
	if stalltest.Want(t, s, recording.Channel, "receive"); s.Unfinished || s.Loop.Stats.Busy < s.Duration {
		t.Errorf("got %+v and %s", s.Loop.Stats, stalltest.Describe(s))
	}
}

func TestAPostThatPanicsEndsOnlyTheHeartbeat(t *testing.T) {
	p := start(t)
	inbox := make(chan func())
	close(inbox)
	defer p.Loop("ui").Heartbeat(func(beat func()) { inbox <- beat })()
	<-stalltest.Until(t, p, func(rec *recording.Recording) bool { return len(rec.Notes) > 0 })
	if rec := stop(t, p); len(rec.Stalls) > 0 || !strings.Contains(rec.Notes[0], "heartbeat") {
		t.Errorf("notes %q, stalls\n%s", rec.Notes, stalltest.Describe(rec.Stalls...))
	}
}

func TestHostileNamesStayShortText(t *testing.T) {
	hostile := "\"}}\n{\"withdraw\":1}\r\n\x00\x1b[2J\xff" + strings.Repeat("é", recording.MaxLine)
	p := start(t, probe.Threshold(1), probe.TimingOnly(), probe.Excuse("known", hostile))
	nap := func() { time.Sleep(time.Millisecond) }
	p.Loop(hostile).Do(hostile, nap)
	p.Loop(hostile).Do("known", nap)
	run(t, p, func(l *loopruntime.Loop) {
		l.Within(loopruntime.Scope{Label: hostile}, func() {
			l.Immediate(nap)
			l.Immediate(nap)
		})
	})
	rec := stop(t, p)
	waiters := 0
	for _, s := range rec.Stalls {
		texts := []string{s.Loop.Name, s.Label, s.Excused}
		for _, w := range s.Waiters {
			texts, waiters = append(texts, w.Label), waiters+1
		}
		for _, text := range texts {
			if len(text) > 300 {
				t.Errorf("recorded %d bytes of %.20q", len(text), text)
			}
		}
	}
	if len(rec.Stalls) != 5 || waiters == 0 || !strings.HasPrefix(rec.Stalls[0].Label, hostile[:20]) {
		t.Errorf("got %d stalls and %d waiters, and dropped %+v", len(rec.Stalls), waiters, rec.Status.Dropped)
	}
}

func TestTheLongestDurationsMeanNever(t *testing.T) {
	p := start(t, probe.Threshold(math.MaxInt64))
	p.Loop("ui").Do("work", func() {
		if rec := stalltest.Read(t, p); len(rec.Stalls) > 0 {
			t.Errorf("got %s", stalltest.Describe(rec.Stalls...))
		}
	})

	p = start(t, probe.Threshold(1), probe.TimingOnly(), probe.RateLimit(math.MaxInt64), probe.OnStall(func(probe.Stall) {}))
	for range 20 {
		p.Loop("ui").Do("work", func() { time.Sleep(time.Microsecond) })
	}
	if dropped := stop(t, p).Status.Dropped.Notices; dropped < 10 {
		t.Errorf("only %d of 20 notices were held back", dropped)
	}
}

func TestAHangIsNoPartOfTheBacklogBeforeIt(t *testing.T) {
	p := start(t)
	var during *recording.Recording
	run(t, p, func(l *loopruntime.Loop) {
		for range 100 {
			l.Immediate(func() { time.Sleep(time.Millisecond) })
		}
		l.Within(loopruntime.Scope{Label: "hang"}, func() {
			l.Immediate(func() {
				time.Sleep(2 * stalltest.Threshold)
				during = stalltest.Read(t, p)
			})
		})
	})
	hang := during.Stalls[len(during.Stalls)-1]
	for _, s := range during.Stalls[:len(during.Stalls)-1] {
		if hang.Label != "hang" || s.Start+s.Duration > hang.Start+time.Millisecond {
			t.Errorf("these overlap:\n%s", stalltest.Describe(s, hang))
		}
	}
}

// That is how logrotate's copytruncate, or a shell's >, clears a file.
func TestAFileThatIsEmptiedBeginsAgain(t *testing.T) {
	for _, taken := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "app.loopprof")
		p := start(t, probe.Output(path), probe.Threshold(1), probe.TimingOnly())
		nap := func() { time.Sleep(time.Microsecond) }
		p.Loop("ui").Do("before", nap)
		stalltest.Read(t, p)
		if err := os.Truncate(path, 0); err != nil {
			t.Fatal(err)
		}
		if taken {
			other := start(t, probe.Output(path))
			other.Loop("other").Do("work", func() {})
			stop(t, other)
			defer func() {
				if rec, err := recording.ReadFile(other.Path()); err != nil || rec.Loops[0].Name != "other" {
					t.Errorf("the other probe's recording: %+v, %v", rec, err)
				}
			}()
		}
		p.Loop("ui").Do("after", nap)
		if err := p.Stop(); err != nil {
			t.Error(err)
		}
		rec, err := recording.ReadFile(p.Path())
		if err != nil || len(rec.Stalls) != 1 || rec.Stalls[0].Label != "after" || rec.Loops[0].Stats.Stalls != 2 {
			t.Errorf("taken = %v: got %+v, %v", taken, rec, err)
		}
	}
}

package loopruntime_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

type port = loopruntime.Port[int, string]

// spawn starts a worker whose events go to j.
func spawn(l *loopruntime.Loop, j *journal, main func(*loopruntime.Loop, *port)) *loopruntime.Worker[int] {
	return loopruntime.Spawn(l, "w", main, func(l *loopruntime.Loop, main func(*loopruntime.Loop, *port), p *port) error {
		main(l, p)
		return nil
	}, loopruntime.WorkerEvents[string]{
		Online:  j.adder("online"),
		Message: func(m string) { j.add(m) },
		Error: func(err error) {
			j.add(strings.Split(err.Error(), "\n")[0])
			l.Microtask(j.adder("drained"))
		},
		Exit: func(code int) { j.add("exit", code) },
	})
}

func echo(_ *loopruntime.Loop, p *port) {
	p.OnMessage(func(n int) { p.Send(strings.Repeat("x", n)) })
}

func TestWorker(t *testing.T) {
	bubble(t, "events keep their order behind a busy parent", func(t *testing.T, j *journal) {
		j.start = time.Time{}
		run(t, func(l *loopruntime.Loop) {
			spawn(l, j, func(_ *loopruntime.Loop, p *port) {
				p.Send("a")
				p.Send("b")
				explode()
			})
			time.Sleep(time.Second)
		})
		j.want(t, `online, a, b, worker "w": panic: boom, drained, exit 1`)
	})
	bubble(t, "messages wait for a handler, and Close lets it finish", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			w := spawn(l, j, func(l *loopruntime.Loop, p *port) { l.After(time.Second, func() { echo(l, p) }) })
			w.Send(1)
			w.Send(2)
			l.After(2*time.Second, func() {
				w.Send(3)
				w.Close()
				j.add(w.Send(4))
			})
		})
		j.want(t, "online, x@1s, xx@1s, loopruntime: closed@2s, xxx@2s, exit 0@2s")
	})
	bubble(t, "it can close its own port", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			w := spawn(l, j, func(_ *loopruntime.Loop, p *port) {
				p.OnMessage(func(int) { p.Close(); p.Send("bye") })
			})
			w.Send(1)
			w.Send(2)
			l.After(time.Second, func() { j.add(w.Send(3)) })
		})
		j.want(t, "online, bye, exit 0, loopruntime: closed@1s")
	})
	bubble(t, "Stop is no error", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			spawn(l, j, echo).Stop()
			l.After(time.Second, func() {
				w := spawn(l, j, func(l *loopruntime.Loop, _ *port) { <-l.Context().Done() })
				l.After(time.Second, w.Stop)
			})
		})
		j.want(t, "online, exit 1, online@1s, exit 1@2s")
	})
	bubble(t, "nor is a main that gives up when stopped", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			w := loopruntime.Spawn(l, "w", 0, func(l *loopruntime.Loop, _ int, _ *port) error {
				<-l.Context().Done()
				return fmt.Errorf("gave up: %w", l.Context().Err())
			}, loopruntime.WorkerEvents[string]{Exit: func(code int) { j.add("exit", code) }})
			l.After(time.Second, w.Stop)
		})
		j.want(t, "exit 1@1s")
	})
	bubble(t, "its messages take no room from posts", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			spawn(l, new(journal), func(_ *loopruntime.Loop, p *port) { p.Send("a"); p.Send("b") })
			synctest.Wait()
			r := l.Remote()
			defer r.Close()
			nothing := func(*loopruntime.Loop) {}
			j.add(r.Post(nothing), r.Post(nothing), r.Post(nothing))
		}, loopruntime.QueueLimit(2))
		j.want(t, "<nil> <nil> loopruntime: queue is full")
	})
	bubble(t, "both queues are bounded", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			w := spawn(l, new(journal), func(_ *loopruntime.Loop, p *port) {
				time.Sleep(time.Second)
				j.add(p.Send("a"), p.Send("b"), p.Send("c"))
			})
			j.add(w.Send(1), w.Send(2), w.Send(3))
			time.Sleep(2 * time.Second)
			j.add(w.Send(4))
		}, loopruntime.QueueLimit(2))
		j.want(t, "<nil> <nil> loopruntime: queue is full, <nil> <nil> loopruntime: queue is full@1s, loopruntime: closed@2s")
	})
	bubble(t, "an error with no handler is the parent's", func(t *testing.T, _ *journal) {
		err := try(t, func(l *loopruntime.Loop) {
			loopruntime.Spawn(l, "w", errBoom, func(_ *loopruntime.Loop, err error, _ *port) error { return err },
				loopruntime.WorkerEvents[string]{})
		})
		if !errors.Is(err, errBoom) {
			t.Errorf("got %v, want the worker's error", err)
		}
	})
}

package loopruntime_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// after returns a promise that is fulfilled with n in n seconds, or rejected in -n.
func after(l *loopruntime.Loop, n int) *loopruntime.Promise[int] {
	p, resolve, reject := loopruntime.NewPromise[int](l)
	if n < 0 {
		l.After(time.Duration(-n)*time.Second, func() { reject(errBoom) })
	} else {
		l.After(time.Duration(n)*time.Second, func() { resolve(n) })
	}
	return p
}

func note[T any](j *journal, p *loopruntime.Promise[T]) {
	p.OnSettled(func(v T, err error) {
		if err != nil {
			j.add(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "loopruntime: "), "\n", "+"))
		} else {
			j.add(v)
		}
	})
}

func TestPromises(t *testing.T) {
	for _, c := range []struct {
		name, want string
		main       func(*loopruntime.Loop, *journal)
	}{
		{"All keeps the order given, and fails with the first", "[], boom@1s, [3 2]@3s", func(l *loopruntime.Loop, j *journal) {
			note(j, loopruntime.All(l, after(l, 3), after(l, 2)))
			note(j, loopruntime.All(l, after(l, -4), after(l, -1)))
			note(j, loopruntime.All[int](l))
		}},
		{"AllSettled", "[], [{2 <nil>} {0 boom}]@2s", func(l *loopruntime.Loop, j *journal) {
			note(j, loopruntime.AllSettled(l, after(l, 2), after(l, -1)))
			note(j, loopruntime.AllSettled[int](l))
		}},
		{"Race handles its losers, and an empty one never settles", "1@1s, boom@2s", func(l *loopruntime.Loop, j *journal) {
			note(j, loopruntime.Race(l, after(l, -2), after(l, 1)))
			note(j, loopruntime.Race(l, after(l, -2), after(l, 3)))
			note(j, loopruntime.Race[int](l))
		}},
		{"Any", "all promises were rejected, 2@2s, all promises were rejected+boom+boom@3s", func(l *loopruntime.Loop, j *journal) {
			note(j, loopruntime.Any(l, after(l, -1), after(l, 2), after(l, 4)))
			note(j, loopruntime.Any(l, after(l, -3), after(l, -1)))
			note(j, loopruntime.Any[int](l))
		}},
		// Node prints the same for the same program.
		{"Finally passes the result on, two microtasks late", "finally, 1, 2, 3, 7, 4", func(l *loopruntime.Loop, j *journal) {
			note(j, loopruntime.Finally(loopruntime.Resolve(l, 7), j.adder("finally")))
			p := loopruntime.Resolve(l, 1)
			for range 4 {
				p = loopruntime.Then(p, func(n int) (int, error) { j.add(n); return n + 1, nil })
			}
		}},
		{"a rejection skips to Catch", "finally@1s, 5@1s", func(l *loopruntime.Loop, j *journal) {
			p := loopruntime.Then(after(l, -1), func(int) (int, error) { j.add("then"); return 0, nil })
			p = loopruntime.Chain(p, func(int) *loopruntime.Promise[int] { j.add("chain"); return p })
			p = loopruntime.Finally(p, j.adder("finally"))
			note(j, loopruntime.Catch(p, func(error) (int, error) { return 5, nil }))
		}},
		{"only the first settlement counts", "1, promise rejected with a nil error", func(l *loopruntime.Loop, j *journal) {
			p, resolve, reject := loopruntime.NewPromise[int](l)
			resolve(1)
			reject(errBoom)
			resolve(2)
			note(j, p)
			note(j, loopruntime.Reject[int](l, nil))
		}},
		{"Chain refuses what could never settle",
			"handler returned a nil promise, handler returned the promise that waits for it",
			func(l *loopruntime.Loop, j *journal) {
				note(j, loopruntime.Chain(loopruntime.Resolve(l, 0), func(int) *loopruntime.Promise[int] { return nil }))
				var p *loopruntime.Promise[int]
				p = loopruntime.Chain(loopruntime.Resolve(l, 0), func(int) *loopruntime.Promise[int] { return p })
				note(j, p)
			}},
		{"a handler from a later tick is in time", "boom", func(l *loopruntime.Loop, j *journal) {
			p := loopruntime.Reject[int](l, errBoom)
			l.Microtask(func() { l.NextTick(func() { note(j, p) }) })
		}},
	} {
		bubble(t, c.name, func(t *testing.T, j *journal) {
			run(t, func(l *loopruntime.Loop) { c.main(l, j) })
			j.want(t, c.want)
		})
	}
}

func TestPromiseOfAnotherLoopIsRefused(t *testing.T) {
	var foreign *loopruntime.Promise[int]
	run(t, func(l *loopruntime.Loop) { foreign = loopruntime.Resolve(l, 1) })
	j := new(journal)
	run(t, func(l *loopruntime.Loop) {
		note(j, loopruntime.Race(l, foreign))
		note(j, loopruntime.Chain(loopruntime.Resolve(l, 0), func(int) *loopruntime.Promise[int] { return foreign }))
	})
	j.want(t, "promise belongs to another loop, promise belongs to another loop")
}

func failingHandler(int) (int, error)         { return 0, errBoom }
func failingJob(context.Context) (int, error) { return 0, errBoom }

func rejectTooEarly(l *loopruntime.Loop) {
	p := loopruntime.Reject[int](l, errBoom)
	l.Immediate(func() { note(new(journal), p) })
}

func TestUnhandledRejectionNamesItsSource(t *testing.T) {
	pass := func(n int) (int, error) { return n, nil }
	for source, main := range map[string]func(*loopruntime.Loop){
		"rejectTooEarly": rejectTooEarly,
		"failingHandler": func(l *loopruntime.Loop) {
			loopruntime.Then(loopruntime.Then(loopruntime.Resolve(l, 0), failingHandler), pass)
		},
		"failingJob": func(l *loopruntime.Loop) { loopruntime.All(l, loopruntime.Work(t.Context(), l, failingJob)) },
	} {
		err := try(t, main)
		r, ok := errors.AsType[*loopruntime.RejectionError](err)
		if !ok || !errors.Is(err, errBoom) || !strings.Contains(r.Stack, source) || !strings.Contains(r.Stack, "promise_test.go:") {
			t.Errorf("got %v, want an unhandled rejection from %s", err, source)
		}
	}
}

func TestEndOfAChainDoesNotKeepAllOfIt(t *testing.T) {
	before := liveHeap()
	run(t, func(l *loopruntime.Loop) {
		p := loopruntime.Resolve(l, []byte(nil))
		for range 200 {
			p = loopruntime.Then(p, func([]byte) ([]byte, error) { return make([]byte, 100_000), nil })
		}
		l.Immediate(func() {
			if after := liveHeap(); after > before+2_000_000 {
				t.Errorf("the chain holds %d bytes", after-before)
			}
			p.OnSettled(func([]byte, error) {})
		})
	})
}

// A cache of promises must cost only their values.
func TestSettledPromiseLetsGoOfItsFunction(t *testing.T) {
	type (
		loop    = loopruntime.Loop
		promise = loopruntime.Promise[int]
		input   = [1 << 10]int
	)
	for name, derive := range map[string]func(*loop, *input) *promise{
		"Work": func(l *loop, in *input) *promise {
			return loopruntime.Work(l.Context(), l, func(context.Context) (int, error) { return in[0], nil })
		},
		"Then": func(l *loop, in *input) *promise {
			return loopruntime.Then(loopruntime.Resolve(l, 0), func(i int) (int, error) { return in[i], nil })
		},
		"Catch": func(l *loop, in *input) *promise {
			return loopruntime.Catch(loopruntime.Resolve(l, 0), func(error) (int, error) { return in[0], nil })
		},
		"Chain": func(l *loop, in *input) *promise {
			return loopruntime.Chain(loopruntime.Resolve(l, 0), func(i int) *promise { return loopruntime.Resolve(l, in[i]) })
		},
		"Finally": func(l *loop, in *input) *promise {
			return loopruntime.Finally(loopruntime.Resolve(l, 0), func() { in[0]++ })
		},
	} {
		named := false
		observer := &recorder{callback: func(_ *loopruntime.Watch, c *loopruntime.Callback) {
			if c.Run(); c.Kind() != loopruntime.KindMain && c.Func() != 0 {
				named = true
			}
		}}
		for _, option := range []loopruntime.Option{nil, observer.option()} {
			var kept *promise
			var captured weak.Pointer[input]
			run(t, func(l *loop) {
				in := new(input)
				kept, captured = derive(l, in), weak.Make(in)
			}, option)
			if runtime.GC(); captured.Value() != nil {
				t.Errorf("%s: what the function captured is still held", name)
			}
			runtime.KeepAlive(kept)
		}
		if !named {
			t.Errorf("%s: an observer cannot name the function once it has run", name)
		}
	}
}

package loopruntime_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

func TestPhases(t *testing.T) {
	bubble(t, "ticks, microtasks, posts, immediates, timers", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			l.After(time.Second, j.adder("timer"))
			l.Immediate(j.adder("immediate"))
			r := l.Remote()
			r.Post(func(*loopruntime.Loop) { j.add("post") })
			r.Close()
			l.Microtask(j.adder("microtask"))
			l.NextTick(j.adder("tick"))
		})
		j.want(t, "tick, microtask, post, immediate, timer@1s")
	})
	bubble(t, "from a timer, an immediate beats an overdue new timer", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			l.After(time.Second, func() {
				l.After(0, j.adder("timer"))
				l.Immediate(j.adder("immediate"))
				time.Sleep(time.Second)
			})
		})
		j.want(t, "immediate@2s, timer@2s")
	})
	bubble(t, "an immediate's immediate waits for due timers", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			l.After(time.Second, j.adder("timer"))
			l.Immediate(func() {
				l.Immediate(j.adder("immediate"))
				time.Sleep(time.Second)
			})
		})
		j.want(t, "timer@1s, immediate@1s")
	})
}

func TestImmediateStop(t *testing.T) {
	ran := 0
	run(t, func(l *loopruntime.Loop) {
		stopped := l.Immediate(func() { t.Error("a stopped immediate ran") })
		if !stopped.Stop() || stopped.Stop() || (loopruntime.Immediate{}).Stop() {
			t.Error("Stop must be true exactly once")
		}
		var old loopruntime.Immediate
		old = l.Immediate(func() {
			for range 1000 { // some reuse its slot
				l.Immediate(func() { ran++ })
				if old.Stop() {
					t.Error("Stop is true for an immediate that has run")
				}
			}
		})
	})
	if ran != 1000 {
		t.Errorf("%d immediates ran, want 1000", ran)
	}
}

func explode() { panic(errBoom) }

func TestPanicEndsRun(t *testing.T) {
	for name, schedule := range map[string]func(*loopruntime.Loop){
		"main":      func(*loopruntime.Loop) { explode() },
		"tick":      func(l *loopruntime.Loop) { l.NextTick(explode) },
		"microtask": func(l *loopruntime.Loop) { l.Microtask(explode) },
		"immediate": func(l *loopruntime.Loop) { l.Immediate(explode) },
		"timer":     func(l *loopruntime.Loop) { l.After(0, explode) },
		"post":      func(l *loopruntime.Loop) { l.Remote().Post(func(*loopruntime.Loop) { explode() }) },
		"handler": func(l *loopruntime.Loop) {
			loopruntime.Finally(loopruntime.Resolve(l, 0), explode)
		},
		"job": func(l *loopruntime.Loop) {
			loopruntime.Work(l.Context(), l, func(context.Context) (int, error) { explode(); return 0, nil })
		},
	} {
		bubble(t, name, func(t *testing.T, j *journal) {
			for _, option := range []loopruntime.Option{nil, new(recorder).option()} {
				err := try(t, func(l *loopruntime.Loop) {
					l.After(time.Hour, j.adder("too late"))
					schedule(l)
				}, option)
				p, ok := errors.AsType[*loopruntime.PanicError](err)
				if !ok || !errors.Is(err, errBoom) || !strings.Contains(p.Stack, "explode") {
					t.Errorf("got %v, want the panic and its stack", err)
				}
			}
			j.want(t, "")
		})
	}
}

func TestMainErrorEndsRun(t *testing.T) {
	err := loopruntime.Run(t.Context(), func(l *loopruntime.Loop) error {
		l.NextTick(func() { t.Error("a tick ran after main failed") })
		return errBoom
	})
	if err != errBoom {
		t.Errorf("got %v, want main's error", err)
	}
}

func TestScopes(t *testing.T) {
	catch := func(j *journal, name string) func(error) {
		return func(err error) { j.add(name, errors.Is(err, errBoom)) }
	}
	bubble(t, "OnError carries on, and drains after a panic", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			l.Immediate(func() { l.NextTick(j.adder("tick")); explode() })
			l.Immediate(j.adder("next"))
		}, loopruntime.OnError(catch(j, "caught")))
		j.want(t, "tick, caught true, next")
	})
	bubble(t, "a scope follows timers and jobs, and no further", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			l.Within(loopruntime.Scope{OnError: catch(j, "inner")}, func() {
				l.After(time.Second, func() {
					loopruntime.Go(t.Context(), l, func(context.Context) (int, error) { return 0, errBoom })
				})
				explode()
			})
			l.After(2*time.Second, explode)
		}, loopruntime.OnError(catch(j, "outer")))
		j.want(t, "inner true, inner true@1s, outer true@2s")
	})
	bubble(t, "a handler's panic goes outward", func(t *testing.T, j *journal) {
		err := try(t, func(l *loopruntime.Loop) {
			l.Within(loopruntime.Scope{OnError: func(error) { j.add("inner"); explode() }}, explode)
		}, loopruntime.OnError(func(error) { j.add("outer"); panic("again") }))
		j.want(t, "inner, outer")
		if p, ok := errors.AsType[*loopruntime.PanicError](err); !ok || p.Value != "again" {
			t.Errorf("got %v, want the last panic", err)
		}
	})
}

func TestContextEndsRun(t *testing.T) {
	for name, spin := range map[string]func(*loopruntime.Loop, func()){
		"ticks":      (*loopruntime.Loop).NextTick,
		"microtasks": (*loopruntime.Loop).Microtask,
		"immediates": func(l *loopruntime.Loop, f func()) { l.Immediate(f) },
		"timers":     func(l *loopruntime.Loop, f func()) { l.After(time.Second, f) },
	} {
		bubble(t, name, func(t *testing.T, _ *journal) {
			ctx, cancel := context.WithCancelCause(t.Context())
			err := loopruntime.Run(ctx, func(l *loopruntime.Loop) error {
				n := 0
				var again func()
				again = func() {
					if n++; n == 100 {
						cancel(errBoom)
					}
					spin(l, again)
				}
				again()
				return nil
			})
			if !errors.Is(err, context.Canceled) || !errors.Is(err, errBoom) {
				t.Errorf("got %v, want the context's error and cause", err)
			}
		})
	}
	bubble(t, "asleep", func(t *testing.T, j *journal) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		j.add(loopruntime.Run(ctx, func(l *loopruntime.Loop) error { l.Remote(); return nil }))
		j.add(loopruntime.Run(ctx, func(*loopruntime.Loop) error { return errBoom }))
		j.want(t, "context deadline exceeded@1s, context deadline exceeded@1s")
	})
}

func TestShutdown(t *testing.T) {
	obey := func(ctx context.Context) (int, error) {
		<-ctx.Done()
		time.Sleep(time.Second)
		return 0, ctx.Err()
	}
	bubble(t, "cancels jobs and workers, and waits for them", func(t *testing.T, j *journal) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		j.add(loopruntime.Run(ctx, func(l *loopruntime.Loop) error {
			for range 10 {
				loopruntime.Work(context.Background(), l, obey)
			}
			loopruntime.Go(ctx, l, obey)
			spawn(l, j, func(l *loopruntime.Loop, p *port) { loopruntime.Go(context.Background(), l, obey) })
			return nil
		}))
		j.want(t, "online, context deadline exceeded@2s")
	})
	bubble(t, "names what outlasts the grace period", func(t *testing.T, j *journal) {
		err := try(t, func(l *loopruntime.Loop) {
			l.Within(loopruntime.Scope{Label: "GET /slow"}, func() { loopruntime.Work(t.Context(), l, stubborn) })
			loopruntime.Work(t.Context(), l, obey)
			spawn(l, j, func(*loopruntime.Loop, *port) { time.Sleep(time.Minute) })
			l.After(time.Second, explode)
		}, loopruntime.Grace(3*time.Second))
		j.add("returned")
		j.want(t, "online, returned@4s")
		stuck, ok := errors.AsType[*loopruntime.ShutdownError](err)
		if !ok || !errors.Is(err, errBoom) || len(stuck.Running) != 2 {
			t.Fatalf("got %v, want the panic and two names", err)
		}
		for _, want := range []string{"stubborn (loop_test.go:", `"GET /slow"`, `worker "w"`} {
			if !strings.Contains(stuck.Error(), want) {
				t.Errorf("%q does not name %s", stuck, want)
			}
		}
		time.Sleep(time.Minute) // the bubble checks that all goroutines then end
	})
	bubble(t, "after runtime.Goexit in a callback", func(t *testing.T, j *journal) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			try(t, func(l *loopruntime.Loop) {
				loopruntime.Work(t.Context(), l, obey)
				l.After(time.Second, runtime.Goexit)
			})
		}()
		<-done
		j.add("done")
		j.want(t, "done@2s")
	})
}

func stubborn(context.Context) (int, error) {
	time.Sleep(time.Minute)
	return 0, nil
}

// The bubble fails if any goroutine outlives it, and lets no time pass while one runs.
func TestCyclesLeakNothing(t *testing.T) {
	procs := runtime.GOMAXPROCS(0)
	bubble(t, "1000 cycles", func(t *testing.T, _ *journal) {
		var before uint64
		for i := range 1000 {
			if i == 100 {
				before = liveHeap()
			}
			ctx, cancel := context.WithCancel(t.Context())
			err := loopruntime.Run(ctx, func(l *loopruntime.Loop) error {
				for range 6 {
					loopruntime.Work(t.Context(), l, sleeper(time.Second, 0))
				}
				loopruntime.Go(t.Context(), l, sleeper(time.Second, 0))
				spawn(l, new(journal), func(l *loopruntime.Loop, _ *port) { l.After(time.Second, func() {}) })
				if i%2 == 1 {
					l.After(time.Millisecond, cancel)
				}
				return nil
			})
			cancel()
			if (err != nil) != (i%2 == 1) {
				t.Fatalf("cycle %d: %v", i, err)
			}
		}
		// One leaked loop holds over 10 kB.
		if after := liveHeap(); after > before+1<<20 {
			t.Errorf("the heap grew from %d to %d bytes", before, after)
		}
	})
	if now := runtime.GOMAXPROCS(0); now != procs {
		t.Errorf("GOMAXPROCS went from %d to %d", procs, now)
	}
}

func liveHeap() uint64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // empties sync.Pools
	runtime.ReadMemStats(&m)
	return m.HeapAlloc
}

func TestBadOptions(t *testing.T) {
	check := func(want string, option loopruntime.Option) {
		t.Helper()
		err := try(t, func(*loopruntime.Loop) { t.Error("main ran") }, option)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
	check("PoolSize(0)", loopruntime.PoolSize(0))
	check("PoolSize(1025)", loopruntime.PoolSize(1025))
	check("PoolQueue(-1)", loopruntime.PoolQueue(-1))
	check("QueueLimit(0)", loopruntime.QueueLimit(0))
	check("Grace(-1s)", loopruntime.Grace(-time.Second))
	t.Setenv(loopruntime.PoolSizeEnv, "four")
	check(`LOOPRUNTIME_POOL_SIZE="four"`, nil)
}

func TestSchedulingDoesNotAllocate(t *testing.T) {
	for name, option := range map[string]loopruntime.Option{"plain": nil, "observed": new(recorder).option()} {
		allocations := func(turns int) float64 {
			return testing.AllocsPerRun(3, func() {
				run(t, func(l *loopruntime.Loop) {
					r, left := l.Remote(), turns
					var post func(*loopruntime.Loop)
					immediate := func() { r.Post(post) }
					microtask := func() { l.Immediate(immediate) }
					tick := func() { l.Microtask(microtask) }
					post = func(l *loopruntime.Loop) {
						if left--; left == 0 {
							r.Close()
						}
						l.NextTick(tick)
					}
					immediate()
				}, option)
			})
		}
		if few, many := allocations(10), allocations(10_000); many > few+10 {
			t.Errorf("%s: 10 turns allocate %v times, and 10,000 turns %v times", name, few, many)
		}
	}
}

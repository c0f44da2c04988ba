package loopruntime_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// sleeper returns a job that takes d, unless it is cancelled.
func sleeper(d time.Duration, result int) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		select {
		case <-time.After(d):
			return result, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func TestPoolSize(t *testing.T) {
	five := func(name, want string, option loopruntime.Option) {
		bubble(t, name, func(t *testing.T, j *journal) {
			run(t, func(l *loopruntime.Loop) {
				for range 5 {
					note(j, loopruntime.Work(t.Context(), l, sleeper(time.Second, 1)))
				}
			}, option)
			j.want(t, want)
		})
	}
	t.Setenv(loopruntime.PoolSizeEnv, "")
	five("default", "1@1s, 1@1s, 1@1s, 1@1s, 1@2s", nil)
	t.Setenv(loopruntime.PoolSizeEnv, "2")
	five("environment", "1@1s, 1@1s, 1@2s, 1@2s, 1@3s", nil)
	five("option", "1@1s, 1@1s, 1@1s, 1@1s, 1@1s", loopruntime.PoolSize(5))
}

func TestPool(t *testing.T) {
	one := loopruntime.PoolSize(1)
	bubble(t, "a full queue rejects, and Go does not queue", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			for n := range 3 {
				note(j, loopruntime.Work(t.Context(), l, sleeper(2*time.Second, n)))
			}
			note(j, loopruntime.Go(t.Context(), l, sleeper(time.Second, 9)))
		}, one, loopruntime.PoolQueue(1))
		j.want(t, "queue is full, 9@1s, 0@2s, 1@4s")
	})
	bubble(t, "cancelling rejects a queued job at once, and frees its place", func(t *testing.T, j *journal) {
		never := func(context.Context) (int, error) { t.Error("a cancelled job ran"); return 0, nil }
		run(t, func(l *loopruntime.Loop) {
			ctx, cancel := context.WithCancel(t.Context())
			l.After(time.Second, cancel)
			note(j, loopruntime.Work(t.Context(), l, sleeper(time.Minute, 1)))
			note(j, loopruntime.Work(ctx, l, never))
			note(j, loopruntime.Work(t.Context(), l, sleeper(time.Minute, 2)))
			note(j, loopruntime.Work(ctx, l, never))
			l.After(2*time.Second, func() {
				note(j, loopruntime.Go(ctx, l, never))
				note(j, loopruntime.Work(t.Context(), l, sleeper(time.Minute, 3)))
			})
		}, one, loopruntime.PoolQueue(3))
		j.want(t, "context canceled@1s, context canceled@1s, context canceled@2s, 1@1m0s, 2@2m0s, 3@3m0s")
	})
	bubble(t, "a panic or Goexit rejects only that job", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			loopruntime.Work(t.Context(), l, func(context.Context) (int, error) { panic(errBoom) }).OnSettled(func(_ int, err error) {
				_, ok := errors.AsType[*loopruntime.PanicError](err)
				j.add(ok)
			})
			exit := func(context.Context) (int, error) { runtime.Goexit(); return 0, nil }
			note(j, loopruntime.Work(t.Context(), l, exit))
			note(j, loopruntime.Work(t.Context(), l, sleeper(time.Second, 1)))
			l.After(2*time.Second, func() { note(j, loopruntime.Go(t.Context(), l, exit)) })
		}, one)
		j.want(t, "true, runtime.Goexit was called, 1@1s, runtime.Goexit was called@2s")
	})
	bubble(t, "workers share it", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			note(j, loopruntime.Work(t.Context(), l, sleeper(time.Second, 1)))
			spawn(l, new(journal), func(l *loopruntime.Loop, _ *port) {
				note(j, loopruntime.Work(t.Context(), l, sleeper(time.Second, 2)))
			})
		}, one)
		j.want(t, "1@1s, 2@2s")
	})
}

func TestJobContext(t *testing.T) {
	type key struct{}
	bubble(t, "has the caller's values, deadline and cause", func(t *testing.T, j *journal) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errBoom)
		defer cancel()
		run(t, func(l *loopruntime.Loop) {
			for n := range 2 {
				loopruntime.Go(context.WithValue(ctx, key{}, n), l, func(ctx context.Context) (int, error) {
					derived, cancel := context.WithCancel(ctx)
					defer cancel()
					<-derived.Done()
					deadline, _ := ctx.Deadline()
					j.add(derived.Value(key{}) == n, time.Until(deadline), derived.Err(), context.Cause(ctx))
					return 0, nil
				})
			}
		})
		j.want(t, "true 0s context deadline exceeded boom@1s, true 0s context deadline exceeded boom@1s")
	})
	bubble(t, "that has already ended gives its own error", func(t *testing.T, j *journal) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		expired, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		run(t, func(l *loopruntime.Loop) {
			note(j, loopruntime.Work(cancelled, l, sleeper(0, 1)))
			note(j, loopruntime.Work(expired, l, sleeper(0, 1)))
		})
		j.want(t, "context canceled, context deadline exceeded")
	})
	bubble(t, "may be of a type that cannot be compared", func(t *testing.T, j *journal) {
		type uncomparable struct {
			context.Context
			_ []int
		}
		run(t, func(l *loopruntime.Loop) {
			for range 2 {
				note(j, loopruntime.Work(uncomparable{Context: t.Context()}, l, sleeper(0, 1)))
			}
		})
		j.want(t, "1, 1")
	})
	bubble(t, "outlives the job, and ends with the loop", func(t *testing.T, j *journal) {
		var kept context.Context
		run(t, func(l *loopruntime.Loop) {
			loopruntime.Go(context.Background(), l, func(ctx context.Context) (int, error) { kept = ctx; return 0, nil })
			l.After(time.Second, func() { j.add(kept.Err()) })
		})
		j.add(context.Cause(kept))
		j.want(t, "<nil>@1s, loopruntime: closed@1s")
	})
	bubble(t, "ends while the loop is stuck", func(t *testing.T, j *journal) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		loopruntime.Run(ctx, func(l *loopruntime.Loop) error {
			loopruntime.Work(context.Background(), l, func(ctx context.Context) (int, error) {
				<-ctx.Done()
				j.add("cancelled")
				return 0, nil
			})
			time.Sleep(time.Minute)
			return nil
		})
		j.want(t, "cancelled@1s")
	})
}

func TestGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	// procs notes GOMAXPROCS at 0.9 s, 1.9 s and 2.9 s, and after Run.
	procs := func(name, want string, jobs []time.Duration, during func(), option loopruntime.Option) {
		bubble(t, name, func(t *testing.T, j *journal) {
			j.start = time.Time{}
			run(t, func(l *loopruntime.Loop) {
				for _, seconds := range jobs {
					loopruntime.Work(t.Context(), l, sleeper(seconds*time.Second, 0))
				}
				for i := range time.Duration(3) {
					l.After(i*time.Second+900*time.Millisecond, func() { j.add(runtime.GOMAXPROCS(0)) })
				}
				if during != nil {
					l.After(time.Second/4, during)
				}
			}, option)
			j.add(runtime.GOMAXPROCS(0))
			j.want(t, want)
		})
	}
	procs("follows the running jobs", "6, 4, 2, 2", []time.Duration{1, 1, 2, 2}, nil, nil)
	procs("is restored when Run returns", "6, 6, 6, 2", []time.Duration{9, 9, 9, 9}, nil, nil)
	procs("is left alone with a slot to spare", "2, 2, 2, 2", []time.Duration{9}, nil, nil)
	procs("is left alone on request", "2, 2, 2, 2", []time.Duration{9, 9, 9, 9}, nil, loopruntime.KeepGOMAXPROCS())
	procs("counts the jobs of every Run", "5, 4, 2, 2", []time.Duration{2, 2}, func() {
		go loopruntime.Run(context.Background(), func(l *loopruntime.Loop) error {
			loopruntime.Work(l.Context(), l, sleeper(time.Second, 0))
			return nil
		})
	}, nil)
	bubble(t, "is not raised for a stream of tiny jobs, but is for long ones after them", func(t *testing.T, j *journal) {
		j.start = time.Time{}
		run(t, func(l *loopruntime.Loop) {
			submit := func(d time.Duration) {
				for range 4 {
					loopruntime.Work(t.Context(), l, sleeper(d, 0))
				}
			}
			stream := l.Every(50*time.Microsecond, func() { submit(time.Microsecond) })
			l.After(150*time.Millisecond, func() {
				j.add(runtime.GOMAXPROCS(0))
				stream.Stop()
				submit(time.Second)
				l.After(30*time.Millisecond, func() { j.add(runtime.GOMAXPROCS(0)) })
			})
		})
		j.want(t, "2, 6")
	})
	procs("keeps what the program sets meanwhile", "7, 7, 7, 7", []time.Duration{1, 1}, func() { runtime.GOMAXPROCS(7) }, nil)
	runtime.GOMAXPROCS(1) // with 2, at least one is not this machine's default
	procs("returns to what the program had set", "3, 1, 1, 1", []time.Duration{1}, nil, nil)
}

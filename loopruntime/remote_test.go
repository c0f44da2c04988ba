package loopruntime_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

func TestPostsRacingWithShutdownRunOrAreRefused(t *testing.T) {
	for round := range 400 {
		var accepted atomic.Int64
		var posters sync.WaitGroup
		var ran [4]int
		run(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			for p := range ran {
				posters.Go(func() {
					for i := range 200 {
						err := r.Post(func(*loopruntime.Loop) {
							if ran[p] != i {
								t.Errorf("post %d ran after %d others", i, ran[p])
							}
							ran[p]++
						})
						if err != nil {
							if err != loopruntime.ErrClosed {
								t.Error(err)
							}
							return
						}
						switch n := accepted.Add(1); {
						case n == int64(round+1) && round%2 == 0:
							r.Close()
						case n == int64(round+1):
							r.Unref() // the loop ends whenever it finds its queue empty
						case n%7 == 0:
							runtime.Gosched()
						}
					}
				})
			}
		})
		posters.Wait()
		if total := ran[0] + ran[1] + ran[2] + ran[3]; int64(total) != accepted.Load() {
			t.Fatalf("round %d: %d posts were accepted and %d ran", round, accepted.Load(), total)
		}
	}
}

func TestPostQueue(t *testing.T) {
	nothing := func(*loopruntime.Loop) {}
	bubble(t, "is bounded, and PostWait waits for room", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			j.add(r.Post(nothing), r.Post(nothing), r.Post(nothing) == loopruntime.ErrFull)
			j.add(r.PostWait(t.Context(), nothing) == loopruntime.ErrOnLoop)
			go func() {
				defer r.Close()
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				j.add(r.PostWait(ctx, nothing))
				j.add(r.PostWait(t.Context(), nothing))
			}()
			time.Sleep(2 * time.Second)
		}, loopruntime.QueueLimit(2))
		j.want(t, "<nil> <nil> true, true, context deadline exceeded@1s, <nil>@2s")
	})
	bubble(t, "releases PostWait when the loop fails", func(t *testing.T, j *journal) {
		try(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			r.Post(nothing)
			go func() { j.add(r.PostWait(t.Context(), nothing)) }()
			synctest.Wait()
			explode()
		}, loopruntime.QueueLimit(1))
		synctest.Wait()
		j.want(t, "loopruntime: closed")
	})
	bubble(t, "cannot starve timers", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			var flood func(*loopruntime.Loop)
			flood = func(*loopruntime.Loop) {
				time.Sleep(time.Millisecond)
				r.Post(flood)
			}
			for range 5000 {
				r.Post(flood)
			}
			l.After(10*time.Millisecond, func() { j.add("timer"); r.Close() })
		})
		j.want(t, "timer@16ms")
	})
}

func TestAwait(t *testing.T) {
	bubble(t, "from a goroutine, from a job, and after the end", func(t *testing.T, j *journal) {
		var settled, pending *loopruntime.Promise[int]
		run(t, func(l *loopruntime.Loop) {
			failing := after(l, -2)
			settled = after(l, 1)
			pending, _, _ = loopruntime.NewPromise[int](l)
			loopruntime.Work(t.Context(), l, func(ctx context.Context) (int, error) {
				j.add(settled.Await(ctx))
				j.add(failing.Await(ctx))
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				j.add(pending.Await(ctx))
				return 0, nil
			})
			go func() { j.add(pending.Await(t.Context())) }()
		})
		synctest.Wait()
		j.add(settled.Await(t.Context()))
		j.want(t, "1 <nil>@1s, 0 boom@2s, 0 context deadline exceeded@3s, 0 loopruntime: closed@3s, 1 <nil>@3s")
	})
	bubble(t, "on a loop it is an error, however deep", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			p, r := after(l, 1), l.Remote()
			defer r.Close()
			var descend func(int)
			descend = func(depth int) {
				if depth > 0 {
					descend(depth - 1)
					return
				}
				_, awaitErr := p.Await(t.Context())
				_, callErr := loopruntime.Call(t.Context(), r, func(*loopruntime.Loop) *loopruntime.Promise[int] { return p })
				if awaitErr != loopruntime.ErrOnLoop || callErr != loopruntime.ErrOnLoop {
					t.Errorf("Await: %v; Call: %v", awaitErr, callErr)
				}
			}
			descend(0)
			l.Immediate(func() { descend(1000) })
			spawn(l, j, func(*loopruntime.Loop, *port) { descend(0) })
		})
	})
	bubble(t, "Call returns a value, a rejection or a panic", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			go func() {
				defer r.Close()
				for _, f := range []func(*loopruntime.Loop) *loopruntime.Promise[int]{
					func(l *loopruntime.Loop) *loopruntime.Promise[int] { return after(l, 1) },
					func(l *loopruntime.Loop) *loopruntime.Promise[int] { return loopruntime.Reject[int](l, errBoom) },
					func(*loopruntime.Loop) *loopruntime.Promise[int] { panic(errBoom) },
				} {
					v, err := loopruntime.Call(t.Context(), r, f)
					j.add(v, errors.Is(err, errBoom))
				}
			}()
		})
		j.want(t, "1 false@1s, 0 true@1s, 0 true@1s")
	})
}

func TestCallThatHasGivenUpDoesNotStart(t *testing.T) {
	bubble(t, "behind a busy loop", func(t *testing.T, j *journal) {
		run(t, func(l *loopruntime.Loop) {
			r := l.Remote()
			go func() {
				defer r.Close()
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				j.add(loopruntime.Call(ctx, r, func(l *loopruntime.Loop) *loopruntime.Promise[int] {
					j.add("started")
					return loopruntime.Resolve(l, 1)
				}))
			}()
			time.Sleep(2 * time.Second)
		})
		j.want(t, "0 context deadline exceeded@1s")
	})
}

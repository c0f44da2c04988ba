package runtimebench

import (
	"context"
	"fmt"
	"testing"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/panjf2000/ants/v2"
)

// BenchmarkPool keeps some empty jobs in flight on a pool of four. Each result
// goes back to the submitter, which submits the next.
func BenchmarkPool(b *testing.B) {
	for _, flying := range []int{1, 64} {
		b.Run(fmt.Sprint("flying", flying), func(b *testing.B) {
			b.Run("loopruntime", func(b *testing.B) {
				ctx, started, sum := b.Context(), 0, 0
				job := func(context.Context) (int, error) { return 1, nil }
				run(b, func(l *loop) {
					var next func(int, error)
					next = func(v int, _ error) {
						if sum += v; started < b.N {
							started++
							loopruntime.Work(ctx, l, job).OnSettled(next)
						}
					}
					for range flying {
						next(0, nil)
					}
				}, loopruntime.PoolSize(4))
				if sum != b.N {
					b.Fatalf("%d of %d jobs ran", sum, b.N)
				}
			})
			b.Run("ants", func(b *testing.B) {
				pool, err := ants.NewPool(4)
				if err != nil {
					b.Fatal(err)
				}
				defer pool.Release()
				results := make(chan int, flying)
				job := func() { results <- 1 }
				for i := range b.N + flying {
					if i >= flying {
						<-results
					}
					if i < b.N {
						if err := pool.Submit(job); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
			runNode(b, fmt.Sprint("pool", flying))
		})
	}
}

type port = loopruntime.Port[int, int]

// BenchmarkWorkerMessage sends a number to a worker and back.
func BenchmarkWorkerMessage(b *testing.B) {
	b.Run("loopruntime", func(b *testing.B) {
		run(b, func(l *loop) {
			var w *loopruntime.Worker[int]
			w = loopruntime.Spawn(l, "echo", 0, func(_ *loop, _ int, p *port) error {
				p.OnMessage(func(n int) { p.Send(n) })
				return nil
			}, loopruntime.WorkerEvents[int]{Message: func(n int) {
				if n < b.N {
					w.Send(n + 1)
				} else {
					w.Close()
				}
			}})
			w.Send(1)
		})
	})
	runNode(b, "workerMessage")
}

// BenchmarkWorkerStart starts an empty worker and waits for its exit.
func BenchmarkWorkerStart(b *testing.B) {
	b.Run("loopruntime", func(b *testing.B) {
		run(b, func(l *loop) {
			left := b.N
			var start func(int)
			start = func(int) {
				if left--; left >= 0 {
					loopruntime.Spawn(l, "empty", 0, func(*loop, int, *port) error { return nil }, loopruntime.WorkerEvents[int]{Exit: start})
				}
			}
			start(0)
		})
	})
	runNode(b, "workerStart")
}

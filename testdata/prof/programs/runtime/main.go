// Runtime stalls a loop and its worker, and does the same work on the pool.
package main

import (
	"context"
	"log"
	"time"

	loop "github.com/loopcheck/loopcheck/loopruntime"
)

const slow = 400 * time.Millisecond

// compact is a callback that only a job calls in time.
func compact() { time.Sleep(slow) }

func start(l *loop.Loop) error {
	l.After(time.Hour, compact).Stop()
	job := loop.Work(l.Context(), l, func(context.Context) (int, error) {
		compact()
		return 0, nil
	})
	loop.Then(job, func(int) (int, error) {
		time.Sleep(slow) // stall
		return 0, nil
	})
	loop.Spawn(l, "indexer", 0, func(*loop.Loop, int, *loop.Port[int, int]) error {
		time.Sleep(slow) // stall
		return nil
	}, loop.WorkerEvents[int]{})
	return nil
}

func main() {
	run, options := loop.Run, []loop.Option{loop.PoolSize(2)}
	if err := run(context.Background(), start, options...); err != nil {
		log.Fatal(err)
	}
}

//go:build fixture

// Package libraries holds calls that are made on somebody else's loop.
package libraries

import (
	"context"
	"time"

	"github.com/panjf2000/ants/v2"
	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"
	"github.com/sourcegraph/conc/pool"
	"github.com/sourcegraph/conc/stream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

//loopcheck:callback
func antsPools(ctx context.Context, p *ants.Pool, many *ants.MultiPool) {
	ants.Submit(slow.Nap)
	p.Submit(slow.Nap)
	many.Submit(slow.Nap)
	withFunc, _ := ants.NewPoolWithFunc(1, func(any) { slow.Nap() })
	withFunc.Invoke(nil)
	p.Release()
	p.ReleaseTimeout(time.Second) // want wait
	many.ReleaseContext(ctx)      // want wait
}

//loopcheck:callback
func concPools(group *conc.WaitGroup, tasks *stream.Stream) {
	group.Go(slow.Nap)
	group.Wait() // want wait
	p := pool.New().WithErrors()
	p.Go(slow.Get[error])
	p.Wait() // want wait
	results := pool.NewWithResults[int]()
	results.Go(slow.Get[int])
	results.Wait() // want wait
	tasks.Go(slow.Get[stream.Callback])
	tasks.Wait()                                      // want wait
	iter.ForEach([]int{1}, func(*int) { slow.Nap() }) // want sleep
	iter.Map([]int{1}, func(n *int) int { return *n * 2 })
}

//loopcheck:callback
func xsync(ctx context.Context, group *errgroup.Group, flights *singleflight.Group, slots *semaphore.Weighted, limit *rate.Limiter) {
	group.Go(slow.Get[error])
	group.TryGo(slow.Get[error])
	group.Wait() // want wait
	flights.DoChan("", slow.Pair[any, error])
	flights.Do("", func() (any, error) { return nil, nil }) // want wait
	slots.TryAcquire(1)
	slots.Release(1)
	slots.Acquire(ctx, 1) // want wait
	limit.Allow()
	limit.Reserve()
	limit.Wait(ctx)                               // want sleep
	limit.WaitN(ctx, 2)                           // want sleep
	new(rate.Sometimes).Do(func() { slow.Nap() }) // want sleep
}

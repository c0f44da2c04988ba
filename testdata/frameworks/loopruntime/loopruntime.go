//go:build fixture

package loopruntime

import (
	"context"
	"net/http"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/loophttp"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func fetch(context.Context) (int, error) { return slow.Pair[int, error]() }

func one(l *loopruntime.Loop) *loopruntime.Promise[int] { return loopruntime.Resolve(l, 1) }

func run(ctx context.Context) error {
	return loopruntime.Run(ctx, func(l *loopruntime.Loop) error {
		l.NextTick(func() { slow.Nap() })           // want sleep "loopruntime.Work"
		l.Microtask(func() { slow.Nap() })          // want sleep
		l.Immediate(func() { slow.Load() })         // want file
		l.After(time.Second, func() { slow.Nap() }) // want sleep
		l.Every(time.Second, func() { slow.Nap() }) // want sleep

		loopruntime.Work(ctx, l, fetch)
		job := loopruntime.Go(ctx, l, fetch)
		loopruntime.Then(job, func(int) (int, error) { return slow.Pair[int, error]() }) // want sleep

		r := l.Remote()
		r.Post(func(*loopruntime.Loop) {})
		go outside(ctx, r, job)
		job.Await(ctx)                              // want deadlock "loopruntime.Then"
		loopruntime.Call(ctx, r, one)               // want deadlock
		r.PostWait(ctx, func(*loopruntime.Loop) {}) // want deadlock
		r.PostEventWait(ctx, loopruntime.Event{})   // want deadlock
		<-r.Done()                                  // want deadlock
		select {
		case <-r.Done():
		default:
		}
		r.Close()

		loophttp.New(l, loophttp.Config{}).Handler(func(_ *loopruntime.Loop, w *loophttp.Response, r *loophttp.Request) {
			http.Error(w, r.FormValue("why"), http.StatusTeapot)
			w.End()
			slow.Nap() // want sleep
		})
		return loopruntime.Run(ctx, func(*loopruntime.Loop) error { return nil }) // want wait
	})
}

func outside(ctx context.Context, r *loopruntime.Remote, job *loopruntime.Promise[int]) {
	job.Await(ctx)
	loopruntime.Call(ctx, r, one)
	r.PostWait(ctx, func(*loopruntime.Loop) { slow.Nap() }) // want sleep
	<-r.Done()
}

package loopruntime

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
)

// Work runs f on the pool and returns a promise of its result. Use it for
// computation; f must not touch the loop. It never blocks: if the [PoolQueue] is
// full, the promise is rejected with [ErrFull].
//
// The context given to f ends when ctx or the loop does. If that happens while the
// job is queued, f is not called and the promise is rejected at once with the
// context's error. A panic in f rejects it with a [PanicError].
//
//loopcheck:nonblocking f runs on the pool
func Work[T any](ctx context.Context, l *Loop, f func(context.Context) (T, error)) *Promise[T] {
	return submit(ctx, l, f, true)
}

// Go is like [Work], but runs f at once on a goroutine of its own. Use it for work
// that waits (files, network, SQL), so that it never queues behind computation.
// f is skipped only if ctx has already ended.
//
//loopcheck:nonblocking f runs on its own goroutine
func Go[T any](ctx context.Context, l *Loop, f func(context.Context) (T, error)) *Promise[T] {
	return submit(ctx, l, f, false)
}

func submit[T any](ctx context.Context, l *Loop, f func(context.Context) (T, error), pooled bool) *Promise[T] {
	j := &funcJob[T]{f: f}
	j.result.init(l)
	j.job = job{body: j, loop: l, scope: j.result.scope, pooled: pooled, ctx: jobContext{Context: ctx}}
	if l.watch != nil {
		j.report = &Job{Label: l.scope.Label, Pooled: pooled, Queued: l.clock()}
	}
	l.pool.submit(&j.job)
	return &j.result
}

// A job is work that a loop has started off its own goroutine: a call of Work
// or Go, or a worker.
type job struct {
	next, prev *job // in the pool's queue, or among its running jobs
	sibling    *job // the next queued job of the same binding
	body       jobBody
	loop       *Loop
	scope      *scope
	ctx        jobContext
	err        error
	report     *Job // nil unless observed
	pooled     bool
}

type jobBody interface {
	// The runner delivers the result on the loop.
	runner
	// execute does the work, off the loop.
	execute(ctx context.Context) error
	// describe names the job in a ShutdownError.
	describe() string
	kind() Kind
}

// execute runs the job's body. The caller must finish the job even if the body
// calls runtime.Goexit.
func (j *job) execute() {
	if j.err = j.ctx.Err(); j.err != nil && j.pooled {
		return
	}
	if j.report != nil {
		j.report.Start = j.loop.clock()
	}
	defer func() {
		if v := recover(); v != nil {
			j.err = newPanicError(v)
		}
		if j.report != nil {
			j.report.End = j.loop.clock()
		}
	}()
	j.err = errGoexit
	j.err = j.body.execute(&j.ctx)
}

// finish hands the job back to its loop.
func (j *job) finish() {
	if j.report != nil && j.report.End == 0 {
		j.report.End = j.loop.clock()
		j.report.Start = j.report.End
	}
	j.loop.inbox.repay(j.body, j.scope, j.body.kind())
}

// A funcJob is a call of Work or Go.
type funcJob[T any] struct {
	job
	result Promise[T]
	f      func(context.Context) (T, error)
	value  T // apart from result, which the loop may be reading
}

func (j *funcJob[T]) execute(ctx context.Context) (err error) {
	j.value, err = j.f(ctx)
	return err
}

func (j *funcJob[T]) run(l *Loop) {
	if j.err != nil {
		j.result.reject(rejectFrom(j, j.err))
	} else {
		j.result.fulfil(j.value)
	}
}

func (j *funcJob[T]) entry() uintptr { return entryOf(j.f) }
func (j *funcJob[T]) kind() Kind     { return KindJob }

func (j *funcJob[T]) describe() string {
	f := runtime.FuncForPC(j.entry())
	file, line := f.FileLine(j.entry())
	name := fmt.Sprintf("job %s (%s:%d)", f.Name(), filepath.Base(file), line)
	if j.scope.Label != "" {
		name += fmt.Sprintf(" of %q", j.scope.Label)
	}
	return name
}

func (j *job) observed() *Job { return j.report }

// reportJob tells the observers of the job whose result r is about to deliver.
func (w *Watch) reportJob(r runner) {
	j, ok := r.(interface{ observed() *Job })
	if !ok {
		return // a posted Event that claims the kind
	}
	report := j.observed()
	report.Func = r.entry()
	for _, o := range w.observers {
		o.Job(*report)
	}
}

// A binding ties the cancellation of a caller's context to the end of a loop.
// All contexts with the same Done channel share one, so that a job seldom pays
// for a context of its own, and a job's context outlives the job: a response
// body or SQL transaction that it returns stays usable.
type binding struct {
	ctx         context.Context
	cancel      context.CancelCauseFunc
	stop        func() bool // unregisters the eviction
	first, last *job        // its queued jobs
}

// A jobContext has the values and deadline of the caller's context, and the
// cancellation of its binding.
type jobContext struct {
	context.Context
	binding *binding
}

func (c *jobContext) Done() <-chan struct{} { return c.binding.ctx.Done() }
func (c *jobContext) Err() error            { return c.binding.ctx.Err() }

func (c *jobContext) Value(key any) any {
	// Package context finds the nearest cancellable ancestor by a private key,
	// to which that ancestor answers with itself.
	if v := c.binding.ctx.Value(key); v == any(c.binding.ctx) {
		return v
	}
	return c.Context.Value(key)
}

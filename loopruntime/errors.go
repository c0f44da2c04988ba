package loopruntime

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

var (
	// ErrClosed says that the loop, or the way to it, has ended.
	ErrClosed = errors.New("loopruntime: closed")
	// ErrFull says that a bounded queue has no room.
	ErrFull = errors.New("loopruntime: queue is full")
	// ErrOnLoop says that a call which waits for a loop was made on one.
	ErrOnLoop = errors.New("loopruntime: a callback may not wait for a loop; use Then or Post")

	errGoexit = errors.New("loopruntime: runtime.Goexit was called")
)

// A PanicError is a panic in a callback, a promise's handler or a job.
type PanicError struct {
	Value any    // what was passed to panic
	Stack string // of the panicking goroutine
}

// newPanicError must be called by the deferred function that recovered value.
func newPanicError(value any) *PanicError {
	return &PanicError{Value: value, Stack: string(debug.Stack())}
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns the panic's value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// A RejectionError is a rejected promise that had no handler once the ticks and
// microtasks had run out.
type RejectionError struct {
	Err error
	// Stack is where the chain was first rejected: the stack of the call, or
	// the handler or job that returned Err.
	Stack string
}

func (e *RejectionError) Error() string {
	return fmt.Sprintf("unhandled rejection: %v\n\n%s", e.Err, e.Stack)
}

func (e *RejectionError) Unwrap() error { return e.Err }

// A ShutdownError names the jobs and workers that were cancelled when the loop
// ended, and were still running after the [Grace] period.
type ShutdownError struct {
	Grace   time.Duration
	Running []string
}

func (e *ShutdownError) Error() string {
	return fmt.Sprintf("loopruntime: still running %v after being cancelled: %s", e.Grace, strings.Join(e.Running, "; "))
}

// callers returns up to depth frames, starting at its caller's caller.
func callers(depth int) []uintptr {
	pcs := make([]uintptr, depth)
	return pcs[:runtime.Callers(3, pcs)]
}

func formatStack(pcs []uintptr) string {
	var b strings.Builder
	frames := runtime.CallersFrames(pcs)
	for more := len(pcs) > 0; more; {
		var f runtime.Frame
		f, more = frames.Next()
		fmt.Fprintf(&b, "%s\n\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return b.String()
}

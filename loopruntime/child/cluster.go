package child

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// ClusterConfig describes a cluster.
type ClusterConfig struct {
	// Config describes each child. KillAfter bounds the time to drain.
	// The children take turns at Stdout and Stderr.
	Config

	// Size is the number of children. The default is the number of CPUs.
	Size int

	// A crashed child is restarted after MinBackoff (default 100 ms). The delay
	// doubles with each crash up to MaxBackoff (default 10 s), and starts over
	// once a child has lived that long.
	MinBackoff, MaxBackoff time.Duration
}

// ClusterEvents are [Events] that also say which child they are about.
type ClusterEvents[In, Out any] struct {
	//loopcheck:callback
	Spawn func(*Process[In])
	//loopcheck:callback
	Message func(*Process[In], Out)
	//loopcheck:callback
	Error func(error)
	//loopcheck:callback
	Exit func(*Process[In], Status)
}

// A Cluster is a set of children that accept from one listener. Only the parent's
// callbacks may use it.
type Cluster[In any] struct {
	processes []*Process[In]
	stop      context.CancelFunc
	done      *loopruntime.Promise[struct{}]
}

// Processes returns the children that have been forked and have not exited.
func (c *Cluster[In]) Processes() []*Process[In] { return slices.Clone(c.processes) }

// Shutdown drains the cluster, as the end of its context does.
//
//loopcheck:nonblocking it only cancels a context
func (c *Cluster[In]) Shutdown() { c.stop() }

// Done returns a promise that is fulfilled once no child is left or to be restarted.
func (c *Cluster[In]) Done() *loopruntime.Promise[struct{}] { return c.done }

// StartCluster forks children that share ln, which each gets from
// [Parent.Listener], and restarts any that exits with a code other than 0. The
// cluster closes ln at its end, or if it cannot start.
//
// When ctx or the loop ends, the cluster drains: it disconnects each child, waits
// up to c.KillAfter for it to finish its requests and exit, and then kills it.
//
//loopcheck:nonblocking it only opens pipes; jobs start the processes
func StartCluster[In, Out any](ctx context.Context, l *loopruntime.Loop, ln net.Listener, c ClusterConfig, events ClusterEvents[In, Out]) (*Cluster[In], error) {
	c.Size = cmp.Or(c.Size, runtime.NumCPU())
	c.MinBackoff = cmp.Or(c.MinBackoff, 100*time.Millisecond)
	c.MaxBackoff = max(cmp.Or(c.MaxBackoff, 10*time.Second), c.MinBackoff)
	if c.Size < 0 || c.MinBackoff < 0 {
		ln.Close()
		return nil, fmt.Errorf("cluster %q: Size (%d) and MinBackoff (%v) cannot be negative", c.Name, c.Size, c.MinBackoff)
	}

	output := new(sync.Mutex)
	c.Stdout, c.Stderr = inTurns(output, c.Stdout), inTurns(output, c.Stderr)

	k := &keeper[In, Out]{loop: l, listener: ln, config: c, events: events, places: c.Size}
	k.ctx, k.stop = context.WithCancel(ctx)
	k.done, k.resolve, _ = loopruntime.NewPromise[struct{}](l)
	// While the parent holds the socket, the kernel accepts connections for it.
	loopruntime.Go(context.Background(), l, func(loop context.Context) (struct{}, error) {
		select {
		case <-k.ctx.Done():
		case <-loop.Done():
			k.stop()
		}
		ln.Close()
		return struct{}{}, nil
	})
	for range c.Size {
		if err := k.fork(c.MinBackoff); err != nil {
			k.stop()
			return nil, err
		}
	}
	return &k.Cluster, nil
}

// inTurns makes w safe for the goroutines that copy the children's output. A file
// needs none, since the children inherit it.
func inTurns(mu *sync.Mutex, w io.Writer) io.Writer {
	if _, file := w.(*os.File); file || w == nil {
		return w
	}
	return lockedWriter{mu, w}
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.w.Write(p)
}

// A keeper keeps the places of a cluster filled.
type keeper[In, Out any] struct {
	Cluster[In]
	ctx      context.Context
	loop     *loopruntime.Loop
	listener net.Listener
	config   ClusterConfig
	events   ClusterEvents[In, Out]
	places   int // that have a child, or will again
	resolve  func(struct{})
}

// fork fills one place. If the child crashes soon, the next starts after backoff.
func (k *keeper[In, Out]) fork(backoff time.Duration) error {
	listener, err := share(k.listener)
	if err != nil && k.ctx.Err() != nil { // the listener has been closed
		k.vacate()
		return nil
	} else if err != nil {
		return fmt.Errorf("cluster %q: %w", k.config.Name, err)
	}

	var p *Process[In]
	born := time.Now()
	events := Events[Out]{Error: k.events.Error, Exit: func(status Status) {
		k.processes = slices.DeleteFunc(k.processes, func(q *Process[In]) bool { return q == p })
		if time.Since(born) >= k.config.MaxBackoff {
			backoff = k.config.MinBackoff
		}
		if status.Code == 0 {
			k.vacate()
		} else {
			k.restart(backoff)
		}
		if k.events.Exit != nil {
			k.events.Exit(p, status)
		}
	}}
	if k.events.Spawn != nil {
		events.Spawn = func(int) { k.events.Spawn(p) }
	}
	if k.events.Message != nil {
		events.Message = func(m Out) { k.events.Message(p, m) }
	}
	if p, err = fork[In](k.ctx, k.loop, k.config.Config, events, listener); err != nil {
		return err
	}
	k.processes = append(k.processes, p)
	return nil
}

// restart fills a place again after backoff, unless the cluster shuts down first.
func (k *keeper[In, Out]) restart(backoff time.Duration) {
	loopruntime.Go(k.ctx, k.loop, func(ctx context.Context) (struct{}, error) {
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
		}
		return struct{}{}, nil
	}).OnSettled(func(struct{}, error) {
		if k.ctx.Err() != nil {
			k.vacate()
			return
		}
		next := min(2*backoff, k.config.MaxBackoff)
		if err := k.fork(next); err != nil {
			k.restart(next)
			report(k.loop, k.events.Error, err)
		}
	})
}

func (k *keeper[In, Out]) vacate() {
	if k.places--; k.places == 0 {
		k.stop()
		k.resolve(struct{}{})
	}
}

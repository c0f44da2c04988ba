package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// inheritanceEnv tells a child its files and its name, as "3,4,5:name".
const inheritanceEnv = "LOOPRUNTIME_CHILD"

// The files that a child inherits, in order.
const (
	// Nothing is written to the lifeline. It ends when the parent dies,
	// however that happens and on every system.
	lifeline = iota
	toChild
	fromChild
	pipeCount

	sharedListener = pipeCount // only in a cluster
)

func inheritance(name string, handles []uintptr) string {
	numbers := make([]string, len(handles))
	for i, h := range handles {
		numbers[i] = strconv.FormatUint(uint64(h), 10)
	}
	return inheritanceEnv + "=" + strings.Join(numbers, ",") + ":" + name
}

// self is this process as a child.
var self struct {
	name      string
	files     []*os.File
	err       error
	connected atomic.Bool
}

// A child claims its inheritance before main can start a process that would
// inherit it in turn.
func init() {
	value := os.Getenv(inheritanceEnv)
	if value == "" {
		return
	}
	os.Unsetenv(inheritanceEnv)
	handles, name, _ := strings.Cut(value, ":")
	numbers := strings.Split(handles, ",")
	self.name = name
	for _, number := range numbers {
		h, err := strconv.ParseUint(number, 10, 64)
		if err != nil || name == "" || len(numbers) < pipeCount {
			self.err = fmt.Errorf("child: %s=%q was not set by Fork", inheritanceEnv, value)
			return
		}
		self.files = append(self.files, inherit(uintptr(h)))
	}
	go func() {
		io.Copy(io.Discard, self.files[lifeline])
		os.Exit(1)
	}()
}

// Name returns the [Config.Name] under which this process was forked, or "" if it
// is no child.
func Name() string { return self.name }

// ParentEvents are a child's handlers. Either may be nil.
type ParentEvents[In any] struct {
	// Message receives what the parent sends, in order. If it is set, the
	// loop stays alive until either side disconnects.
	//
	//loopcheck:callback
	Message func(In)

	// Disconnect says that the parent will send no more, and asks the child to finish.
	//
	//loopcheck:callback
	Disconnect func()
}

// A Parent is a child's end of the channel, on which it sends messages of type Out.
// Only the child's callbacks may use it.
type Parent[Out any] struct {
	sender *sender[Out]
	ctx    context.Context
	hangUp context.CancelFunc
}

// Connect joins l to the parent that forked this process. It can be called once.
// A message that is not an In is an unhandled rejection.
//
//loopcheck:nonblocking a goroutine reads the pipe
func Connect[In, Out any](l *loopruntime.Loop, events ParentEvents[In]) (*Parent[Out], error) {
	switch {
	case self.err != nil:
		return nil, self.err
	case self.name == "":
		return nil, errors.New("child: Connect in a process that Fork did not start")
	case self.connected.Swap(true):
		return nil, errors.New("child: Connect was called twice")
	}
	p := &Parent[Out]{sender: newSender[Out](l, self.files[fromChild])}
	p.ctx, p.hangUp = context.WithCancel(l.Context())
	remote := l.Remote()
	var handle func(In)
	if events.Message == nil {
		remote.Unref()
	} else {
		handle = func(m In) {
			if p.ctx.Err() == nil {
				events.Message(m)
			}
		}
	}
	context.AfterFunc(p.ctx, func() {
		remote.Close()
		self.files[toChild].Close()
	})
	go func() {
		err := receive(self.files[toChild], remote, handle)
		post(remote, func(l *loopruntime.Loop) {
			if p.ctx.Err() != nil {
				return
			}
			p.hangUp()
			if err != nil {
				loopruntime.Reject[struct{}](l, fmt.Errorf("child %q: %w", self.name, err))
			} else if events.Disconnect != nil {
				events.Disconnect()
			}
		})
	}()
	return p, nil
}

// Send copies a message and queues it for the parent. It fails like [Process.Send].
// The loop does not end before the message is written.
//
//loopcheck:nonblocking a job writes to the pipe
func (p *Parent[Out]) Send(message Out) error { return p.sender.send(message) }

// Disconnect stops receiving, so that the loop ends when it has nothing else to do.
// Send still works.
//
//loopcheck:nonblocking it only cancels a context
func (p *Parent[Out]) Disconnect() { p.hangUp() }

// Context returns a context that ends when either side disconnects. Give it to
// loophttp.Serve, and the child drains when its cluster shuts down.
func (p *Parent[Out]) Context() context.Context { return p.ctx }

// Listener returns the listener that a cluster shares. It can be called once.
//
// From then on the child ignores Ctrl-C, which a terminal sends to all of a
// cluster's processes: the parent decides when to drain.
//
//loopcheck:nonblocking it only duplicates a descriptor
func (p *Parent[Out]) Listener() (net.Listener, error) {
	if len(self.files) <= sharedListener {
		return nil, errors.New("child: Listener in a process that StartCluster did not start")
	}
	f := self.files[sharedListener]
	defer f.Close()
	// Unlike signal.Ignore, this does not pass on to the child's own children.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return net.FileListener(f)
}

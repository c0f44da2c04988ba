package loophttp

import (
	"context"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

const (
	// firstWords is how long a drain waits for a new connection's request.
	firstWords = time.Second
	// lastWords is how long connections get to send their 503 once the loop has ended.
	lastWords = time.Second
	// patience is how long a client may take over a request, or a piece of a response.
	patience = time.Minute
)

// Serve serves h on ln, keeping l alive, and closes ln at the end.
//
// When ctx ends it drains: it stops accepting, waits for the open requests, and
// fulfils the promise. When the loop ends early, unanswered requests get status
// 503. So to drain on a signal, give the signal's context to Serve and not to Run.
//
// A client has a minute to send its request, and an idle connection is kept for
// two. For other settings, run an http.Server of your own under loopruntime.Go.
//
//loopcheck:nonblocking the server runs on its own goroutines
func Serve(ctx context.Context, l *loopruntime.Loop, ln net.Listener, h http.Handler) *loopruntime.Promise[struct{}] {
	ln = onceListener{ln, sync.OnceValue(ln.Close)}
	fresh := &newcomers{states: make(map[net.Conn]http.ConnState), left: make(chan struct{}, 1)}
	server := &http.Server{Handler: h, ReadTimeout: patience, IdleTimeout: 2 * time.Minute, ConnState: fresh.track}
	return loopruntime.Go(context.Background(), l, func(loop context.Context) (struct{}, error) {
		defer server.Close()
		served := make(chan error, 1)
		go func() { served <- server.Serve(ln) }()
		select {
		case err := <-served:
			return struct{}{}, err
		case <-ctx.Done():
		case <-loop.Done():
		}
		ln.Close()
		<-served
		server.SetKeepAlivesEnabled(false)
		fresh.settle(loop)
		if server.Shutdown(loop) != nil {
			last, cancel := context.WithTimeout(context.Background(), lastWords)
			defer cancel()
			server.Shutdown(last) // Close deals with what is left
		}
		return struct{}{}, nil
	})
}

// A onceListener can be closed both by the drain and by net/http.
type onceListener struct {
	net.Listener
	close func() error
}

func (ln onceListener) Close() error { return ln.close() }

// newcomers are the connections that have not had their first answer. Left to
// Server.Shutdown, one that now sends its request would be dropped, which clients
// do not retry on a new connection, and a silent one would be given five seconds.
type newcomers struct {
	mu     sync.Mutex
	states map[net.Conn]http.ConnState
	left   chan struct{} // signalled when one leaves
}

func (n *newcomers) track(conn net.Conn, state http.ConnState) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch _, known := n.states[conn]; {
	case state == http.StateNew, known && state == http.StateActive:
		n.states[conn] = state
	case known:
		delete(n.states, conn)
		select {
		case n.left <- struct{}{}:
		default:
		}
	}
}

func (n *newcomers) count() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.states)
}

// settle gives them a moment to be answered, and closes those that have asked nothing.
func (n *newcomers) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, firstWords)
	defer cancel()
	for n.count() > 0 && ctx.Err() == nil {
		select {
		case <-n.left:
		case <-ctx.Done():
		}
	}
	n.mu.Lock()
	states := maps.Clone(n.states) // closing a TLS connection can wait
	n.mu.Unlock()
	for conn, state := range states {
		if state == http.StateNew {
			conn.Close()
		}
	}
}

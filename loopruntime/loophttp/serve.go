package loophttp

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// lastWords is how long connections get to send their 503 once the loop has ended.
const lastWords = time.Second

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
	server := &http.Server{Handler: h, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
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
		if server.Shutdown(loop) != nil {
			last, cancel := context.WithTimeout(context.Background(), lastWords)
			defer cancel()
			server.Shutdown(last) // Close deals with what is left
		}
		<-served
		return struct{}{}, nil
	})
}

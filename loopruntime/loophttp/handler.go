// Package loophttp runs HTTP handlers on a loopruntime loop.
//
// net/http accepts, parses, routes and writes on its own goroutines. A request
// reaches the loop with its body in memory, and its response leaves the loop
// whole, so no client can hold up the loop.
package loophttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// A HandlerFunc answers a request on the loop. It, or a callback that it
// schedules, must call [Response.End] or [Response.Text].
//
// A panic or an unhandled rejection in any of those callbacks ends the request
// with status 500, and the loop carries on.
//
//loopcheck:callback
type HandlerFunc func(l *loopruntime.Loop, w *Response, r *Request)

// A Request is an HTTP request whose body has been read.
//
// Its Context ends when the client disconnects or the response has been sent.
// Pass it to loopruntime.Work and loopruntime.Go, so that this cancels them.
type Request struct {
	*http.Request
	// Content is the whole body. Body reads the same bytes.
	Content []byte
}

// Config holds the settings of a [Bridge]. The zero value is ready to use.
type Config struct {
	// MaxBody is the size of the largest request body; a larger one gets status
	// 413. The default is 1 MiB, and a negative size allows no body.
	MaxBody int64

	// MaxPending is the number of unanswered requests past which a new one
	// gets status 503. The default is 4096.
	MaxPending int

	// Label names a request to the loop's observers. It runs off the loop. The
	// default is the pattern of http.ServeMux; set it for another router.
	Label func(*http.Request) string

	// OnError is told of each panic and unhandled rejection, off the loop and
	// perhaps concurrently. The default logs it with slog.
	OnError func(label string, err error)
}

// A Bridge hands requests to one loop. It does not keep the loop alive, as
// [Serve] does. Once the loop has ended, every request gets status 503.
type Bridge struct {
	config  Config
	loop    *loopruntime.Loop
	remote  *loopruntime.Remote
	pending atomic.Int64
}

// New returns a bridge to l. It must be called on l.
//
//loopcheck:nonblocking it only allocates
func New(l *loopruntime.Loop, c Config) *Bridge {
	c.MaxBody = max(cmp.Or(c.MaxBody, 1<<20), 0)
	c.MaxPending = cmp.Or(c.MaxPending, 4096)
	if c.Label == nil {
		c.Label = func(r *http.Request) string { return cmp.Or(r.Pattern, "HTTP request") }
	}
	if c.OnError == nil {
		c.OnError = func(label string, err error) { slog.Error("loophttp: handler failed", "route", label, "err", err) }
	}
	b := &Bridge{config: c, loop: l, remote: l.Remote()}
	b.remote.Unref()
	return b
}

// Handler returns an http.Handler that runs h on the loop.
//
//loopcheck:callback h
//loopcheck:nonblocking it only allocates
func (b *Bridge) Handler(h HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{bridge: b, handler: h, label: b.config.Label(r), ctx: r.Context(), request: &Request{Request: r}}
		status := x.answer(w)
		limitWrite(w, r)
		if status != 0 {
			if status == http.StatusServiceUnavailable {
				w.Header().Set("Retry-After", "1")
			}
			http.Error(w, http.StatusText(status), status)
			return
		}
		x.response.send(w, r)
	})
}

// An exchange is one request on its way through the loop. Every promise that the
// handler makes refers to it, and may be kept for long, so it lets go of both bodies.
type exchange struct {
	bridge   *Bridge
	handler  HandlerFunc
	label    string
	ctx      context.Context
	request  *Request // until the handler has it
	response Response
}

// answer waits for the response, or returns the status of why there is none.
func (x *exchange) answer(w http.ResponseWriter) (status int) {
	b := x.bridge
	defer b.pending.Add(-1)
	if b.pending.Add(1) > int64(b.config.MaxPending) {
		return http.StatusServiceUnavailable
	}
	if err := x.request.read(w, b.config.MaxBody); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusBadRequest
	}

	x.response.done = make(chan struct{})
	err := b.remote.PostEvent(loopruntime.Event{
		Kind:  loopruntime.KindRequest,
		Scope: loopruntime.Scope{Label: x.label, OnError: x.fail},
		Run:   x.run,
	})
	if err != nil {
		return http.StatusServiceUnavailable
	}
	select {
	case <-x.response.done:
		return x.response.failure
	case <-x.ctx.Done():
	case <-b.remote.Done():
	}
	select {
	case <-x.response.done: // the loop's last act may have been to answer
		return x.response.failure
	default:
		return http.StatusServiceUnavailable
	}
}

func (r *Request) read(w http.ResponseWriter, limit int64) (err error) {
	if r.Body == nil || r.Body == http.NoBody {
		return nil
	}
	if r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	if r.Content, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit)); err != nil {
		return err
	}
	r.Request = r.WithContext(r.Context()) // a copy, since net/http still uses Body
	r.Body = io.NopCloser(bytes.NewReader(r.Content))
	return nil
}

func (x *exchange) run(l *loopruntime.Loop) {
	r := x.request
	if x.request = nil; x.ctx.Err() == nil {
		x.handler(l, &x.response, r)
	}
}

func (x *exchange) fail(err error) {
	if cause := x.ctx.Err(); cause != nil && errors.Is(err, cause) {
		return // the work was cancelled, as it should be
	}
	if !x.response.ended {
		x.response.failure = http.StatusInternalServerError
		x.response.End()
	}
	b := x.bridge
	loopruntime.Go(context.Background(), b.loop, func(context.Context) (struct{}, error) {
		b.config.OnError(x.label, err)
		return struct{}{}, nil
	})
}

package loophttp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"
)

// ErrEnded is returned by a write to a [Response] that has ended.
var ErrEnded = errors.New("loophttp: response has ended")

// A Response is an http.ResponseWriter that writes to memory, and is sent when it
// ends. Only the loop's callbacks may use it. They may safely go on doing so after
// the client has gone.
type Response struct {
	header http.Header // the handler's, which it may keep
	ended  bool
	done   chan struct{}

	// These belong to the request's goroutine once done is closed.
	final   http.Header
	status  int
	body    []byte
	text    bool // the type is plain text unless final says otherwise
	failure int  // a status to send instead
}

// Header returns the headers to send. They may be changed until the response ends.
//
//loopcheck:nonblocking it writes to memory
func (w *Response) Header() http.Header {
	if w.header == nil {
		w.header = make(http.Header)
	}
	return w.header
}

// WriteHeader sets the status, from 200 to 999. As in net/http, only the first
// call counts, and only before the first Write.
//
//loopcheck:nonblocking it writes to memory
func (w *Response) WriteHeader(status int) {
	if status < 200 || status > 999 {
		panic(fmt.Sprintf("loophttp: invalid status %d", status))
	}
	if !w.ended && w.status == 0 {
		w.status = status
	}
}

// Write adds p to the body.
//
//loopcheck:nonblocking it writes to memory
func (w *Response) Write(p []byte) (int, error) { return write(w, p) }

// WriteString adds s to the body.
//
//loopcheck:nonblocking it writes to memory
func (w *Response) WriteString(s string) (int, error) { return write(w, s) }

func write[S []byte | string](w *Response, s S) (int, error) {
	if w.ended {
		return 0, ErrEnded
	}
	w.WriteHeader(http.StatusOK)
	w.body = append(w.body, s...)
	return len(s), nil
}

// Text ends the response with a status and a body, which is plain text unless a
// Content-Type has been set.
//
//loopcheck:nonblocking it writes to memory
func (w *Response) Text(status int, body string) {
	w.WriteHeader(status)
	if _, err := w.WriteString(body); err == nil {
		w.text = true
		w.End()
	}
}

// End hands the response to net/http. Ending twice is harmless.
//
//loopcheck:nonblocking it only wakes the request's goroutine
func (w *Response) End() {
	if w.ended {
		return
	}
	w.WriteHeader(http.StatusOK)
	w.ended, w.final = true, w.header.Clone()
	close(w.done)
}

func (w *Response) send(to http.ResponseWriter, r *http.Request) {
	h := to.Header()
	maps.Copy(h, w.final)
	if _, set := h["Content-Type"]; w.text && !set {
		h["Content-Type"] = []string{"text/plain; charset=utf-8"}
	}
	// net/http finds the length of a short body itself, and would chunk a long one.
	if len(w.body) > 1024 && h["Trailer"] == nil {
		h.Set("Content-Length", strconv.Itoa(len(w.body)))
	}
	to.WriteHeader(w.status)
	body := w.body
	w.body = nil
	for ; len(body) > pieceSize; body = body[pieceSize:] {
		if _, err := to.Write(body[:pieceSize]); err != nil {
			return // the client has gone
		}
		limitWrite(to, r)
	}
	to.Write(body)
}

// pieceSize is how much of a body a client must take within each spell of patience.
const pieceSize = 128 << 10

// limitWrite keeps a client that has stopped reading from holding a response in memory,
// and a drain open, for ever. A server's own WriteTimeout comes first.
func limitWrite(w http.ResponseWriter, r *http.Request) {
	if s, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && s.WriteTimeout == 0 {
		http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	}
}

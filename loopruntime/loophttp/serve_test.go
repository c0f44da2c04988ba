package loophttp_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/loophttp"
)

// A pipeListener has connections without buffers, which work on a virtual clock.
type pipeListener struct{ conns chan net.Conn }

func (ln *pipeListener) Addr() net.Addr { return new(net.UnixAddr) }

func (ln *pipeListener) Close() error {
	close(ln.conns)
	return nil
}

func (ln *pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-ln.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

const getRequest = "GET / HTTP/1.1\r\nHost: x\r\n\r\n"

// drainTime serves a body of the given size to one client, which has connected just
// before the drain begins, and returns how long the drain took.
func drainTime(t *testing.T, size int, client func(net.Conn)) time.Duration {
	ln := &pipeListener{conns: make(chan net.Conn)}
	near, far := net.Pipe()
	defer near.Close()
	serving, drain := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	clients.Go(func() {
		ln.conns <- far
		synctest.Wait()
		drain()
		synctest.Wait()
		client(near)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
	defer cancel()
	start := time.Now()
	err := loopruntime.Run(ctx, func(l *loop) error {
		loophttp.Serve(serving, l, ln, loophttp.New(l, loophttp.Config{}).Handler(func(_ *loop, w *response, _ *request) {
			w.Write(make([]byte, size))
			w.End()
		}))
		return nil
	})
	if err != nil {
		t.Errorf("Run: %v", err)
	}
	return time.Since(start)
}

// download asks for the body, and reads it with a pause after each 32 KiB.
func download(t *testing.T, conn net.Conn, want int64, pause time.Duration) {
	io.WriteString(conn, getRequest)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Errorf("no answer: %v", err)
		return
	}
	var got, n int64
	for ; err == nil; got += n {
		time.Sleep(pause)
		n, err = io.CopyN(io.Discard, resp.Body, 32<<10)
	}
	if got != want || !resp.Close {
		t.Errorf("got %d of %d bytes (%v); told to close: %v", got, want, err, resp.Close)
	}
}

func TestDrainAnswersAConnectionThatItHasAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drainTime(t, 5, func(conn net.Conn) { download(t, conn, 5, 0) })
	})
}

// Browsers and connection pools open connections ahead of need. Waiting for one
// would use up a cluster child's KillAfter.
func TestDrainDoesNotWaitForASilentConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took := drainTime(t, 5, func(net.Conn) {}); took > 2*time.Second {
			t.Errorf("the drain took %v", took)
		}
	})
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	for _, size := range []int{0, 5, 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			took := drainTime(t, size, func(conn net.Conn) { io.WriteString(conn, getRequest) })
			if took < time.Minute || took > 2*time.Minute {
				t.Errorf("%d bytes: the drain took %v", size, took)
			}
		})
	}
}

func TestSlowDownloadIsNotCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		drainTime(t, 1<<20, func(conn net.Conn) { download(t, conn, 1<<20, 10*time.Second) })
	})
}

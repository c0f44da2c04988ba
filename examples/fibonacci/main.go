// Fibonacci shows one slow callback holding up a whole loop.
//
// It serves /random and /fibonacci/{n} on one event loop, sends itself requests on
// loopback, and prints how long /random had to wait. With -pool, fibonacci runs on
// the pool, and /random does not wait.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/loophttp"
)

func main() {
	pool := flag.Bool("pool", false, "compute fibonacci on the pool")
	n := flag.Int("n", 41, "which fibonacci number to ask for")
	flag.Parse()
	if err := run(os.Stdout, *n, *pool); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, n int, pool bool) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.Background())
	loaded := make(chan error, 1)
	go func() {
		defer stop()
		loaded <- load(out, "http://"+ln.Addr().String(), n)
	}()

	err = loopruntime.Run(context.Background(), func(l *loopruntime.Loop) error {
		loophttp.Serve(serving, l, ln, routes(l, pool))
		return nil
	})
	if err != nil {
		return err
	}
	return <-loaded
}

func routes(l *loopruntime.Loop, pool bool) http.Handler {
	bridge := loophttp.New(l, loophttp.Config{})
	mux := http.NewServeMux()
	mux.Handle("GET /random", bridge.Handler(random))
	if pool {
		mux.Handle("GET /fibonacci/{n}", bridge.Handler(fibonacciOnPool))
	} else {
		mux.Handle("GET /fibonacci/{n}", bridge.Handler(fibonacciOnLoop))
	}
	return mux
}

func random(_ *loopruntime.Loop, w *loophttp.Response, _ *loophttp.Request) {
	w.Text(http.StatusOK, strconv.Itoa(rand.IntN(100)))
}

// fibonacciOnLoop is the mistake: until it returns, the loop answers nobody.
func fibonacciOnLoop(_ *loopruntime.Loop, w *loophttp.Response, r *loophttp.Request) {
	n, ok := argument(w, r)
	if !ok {
		return
	}
	result := fibonacci(n)
	w.Text(http.StatusOK, strconv.Itoa(result))
}

// fibonacciOnPool is the remedy.
func fibonacciOnPool(l *loopruntime.Loop, w *loophttp.Response, r *loophttp.Request) {
	n, ok := argument(w, r)
	if !ok {
		return
	}
	job := loopruntime.Work(r.Context(), l, func(context.Context) (int, error) {
		return fibonacci(n), nil
	})
	loopruntime.Then(job, func(result int) (int, error) {
		w.Text(http.StatusOK, strconv.Itoa(result))
		return result, nil
	})
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

// maxN keeps a request under a minute or so.
const maxN = 48

// argument returns the request's n, or answers the request if it has none.
func argument(w *loophttp.Response, r *loophttp.Request) (n int, ok bool) {
	n, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || n < 0 || n > maxN {
		w.Text(http.StatusBadRequest, fmt.Sprintf("n must be a number from 0 to %d", maxN))
		return 0, false
	}
	return n, true
}

package runtimebench

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/child"
	"github.com/loopcheck/loopcheck/loopruntime/loophttp"
)

const serverEnv = "RUNTIMEBENCH_SERVER"

// Each server runs in a process of its own, until its input ends.
func TestMain(m *testing.M) {
	if child.Name() != "" {
		childMain()
		return
	}
	name := os.Getenv(serverEnv)
	if name == "" {
		os.Exit(m.Run())
	}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ln.Addr())
	go func() { log.Fatal(serve(name, ln)) }()
	io.Copy(io.Discard, os.Stdin)
}

func serve(name string, ln net.Listener) error {
	mux := http.NewServeMux()
	if name == "nethttp" {
		mux.HandleFunc("GET /hello", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			io.WriteString(w, "hello")
		})
		return http.Serve(ln, mux)
	}
	return loopruntime.Run(context.Background(), func(l *loop) error {
		mux.Handle("GET /hello", loophttp.New(l, loophttp.Config{}).Handler(func(_ *loop, w *loophttp.Response, _ *loophttp.Request) {
			w.Text(http.StatusOK, "hello")
		}))
		loophttp.Serve(context.Background(), l, ln, mux)
		return nil
	})
}

// BenchmarkHTTP loads each server over 32 loopback connections. The servers take
// short turns, so that a change in the machine's load touches all alike, and each
// figure is the median of its turns.
func BenchmarkHTTP(b *testing.B) {
	const connections, requests, turns = 32, 250, 15
	servers := map[string][]net.Conn{}
	for _, name := range []string{"loopruntime", "nethttp", "node"} {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), serverEnv+"="+name)
		if name == "node" {
			if cmd = exec.Command("node", "node.js", "serve"); cmd.Err != nil {
				b.Log(cmd.Err)
				continue
			}
		}
		addr := start(b, cmd)
		for range connections {
			conn, err := net.Dial("tcp", addr)
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			servers[name] = append(servers[name], conn)
		}
	}

	rates := map[string][]float64{}
	for b.Loop() {
		for range turns {
			for name, conns := range servers {
				began := time.Now()
				var clients sync.WaitGroup
				for _, conn := range conns {
					clients.Go(func() {
						if err := load(conn, requests); err != nil {
							b.Errorf("%s: %v", name, err)
						}
					})
				}
				clients.Wait()
				rates[name] = append(rates[name], connections*requests/time.Since(began).Seconds())
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, r := range rates {
		slices.Sort(r)
		b.ReportMetric(r[len(r)/2], name+"-req/s")
	}
}

// start starts a server for the rest of the benchmark, and returns its address.
func start(b *testing.B, cmd *exec.Cmd) (addr string) {
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		b.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		in.Close()
		cmd.Wait()
	})
	if _, err := fmt.Fscanln(bufio.NewReader(out), &addr); err != nil {
		b.Fatal(err)
	}
	return addr
}

// load parses next to nothing, to leave the processors to the server.
func load(conn net.Conn, requests int) error {
	conn.SetDeadline(time.Now().Add(time.Minute))
	request, reply := []byte("GET /hello HTTP/1.1\r\nHost: localhost\r\n\r\n"), make([]byte, 1024)
	for range requests {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		for n := 0; !bytes.HasSuffix(reply[:n], []byte("\r\n\r\nhello")); {
			more, err := io.ReadAtLeast(conn, reply[n:], 1)
			if err != nil {
				return fmt.Errorf("after %q: %w", reply[:n], err)
			}
			n += more
		}
	}
	return nil
}

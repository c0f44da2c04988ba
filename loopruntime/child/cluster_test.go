package child_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/child"
	"github.com/loopcheck/loopcheck/loopruntime/loophttp"
)

// serverMain answers /pid with its process id, and /slow only once it is draining.
func serverMain(l *loop) error {
	var slow []*loophttp.Response
	parent, err := child.Connect[int, string](l, child.ParentEvents[int]{Disconnect: func() {
		for _, w := range slow {
			l.After(20*time.Millisecond, func() { w.Text(200, "drained") })
		}
	}})
	if err != nil {
		return err
	}
	ln, err := parent.Listener()
	if err != nil {
		return err
	}
	loophttp.Serve(parent.Context(), l, ln, loophttp.New(l, loophttp.Config{}).Handler(func(_ *loop, w *loophttp.Response, r *loophttp.Request) {
		if r.URL.Path == "/pid" {
			w.Text(200, strconv.Itoa(os.Getpid()))
			return
		}
		slow = append(slow, w)
		parent.Send("slow")
	}))
	return parent.Send("ready")
}

func listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS == "windows" {
		err := loopruntime.Run(t.Context(), func(l *loop) error {
			_, err := child.StartCluster(t.Context(), l, ln, child.ClusterConfig{}, child.ClusterEvents[int, int]{})
			return err
		})
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
		t.SkipNow()
	}
	return ln
}

func get(ln net.Listener, path string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	resp, err := client.Get("http://" + ln.Addr().String() + path)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

func TestClusterServesRestartsAndDrains(t *testing.T) {
	for _, ending := range []string{"its context", "the loop's context"} {
		t.Run(ending, func(t *testing.T) {
			ln := listen(t)
			running, abort := context.WithCancel(t.Context())
			defer abort()
			serving, drain := context.WithCancel(t.Context())
			defer drain()
			type event struct {
				what    string
				process *child.Process[int]
			}
			events, result := make(chan event, 100), make(chan error, 1)
			go func() {
				result <- loopruntime.Run(running, func(l *loop) error {
					c := child.ClusterConfig{Config: child.Config{Name: "server", KillAfter: time.Minute}, Size: 2, MinBackoff: time.Millisecond}
					_, err := child.StartCluster(serving, l, ln, c, child.ClusterEvents[int, string]{
						Message: func(p *child.Process[int], m string) { events <- event{m, p} },
						Exit:    func(p *child.Process[int], s child.Status) { events <- event{fmt.Sprint("exit ", s.Code), p} },
					})
					return err
				}, loopruntime.Grace(2*time.Minute))
			}()
			expect := func(what string) *child.Process[int] {
				t.Helper()
				e := <-events
				if e.what != what {
					t.Fatalf("got %q, want %q", e.what, what)
				}
				return e.process
			}

			// Kill whichever child answers, until more have answered than the cluster holds.
			children := map[string]*child.Process[int]{}
			ready := func() { p := expect("ready"); children[strconv.Itoa(p.Pid())] = p }
			ready()
			ready()
			for range 3 {
				pid := get(ln, "/pid")
				if children[pid] == nil {
					t.Fatalf("the answer %q is from no living child", pid)
				}
				children[pid].Kill()
				delete(children, pid)
				expect("exit -1")
				ready()
			}

			slow := make(chan string)
			go func() { slow <- get(ln, "/slow") }()
			expect("slow")
			if ending == "its context" {
				drain()
				expect("exit 0")
				expect("exit 0")
			} else {
				abort()
			}
			if got := <-slow; got != "drained" {
				t.Errorf("the open request got %q", got)
			}
			if err := <-result; err != running.Err() {
				t.Errorf("Run: %v", err)
			}
			if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
				t.Errorf("the listener was not closed: %v", err)
			}
		})
	}
}

func TestClusterBacksOff(t *testing.T) {
	const least = 20 * time.Millisecond
	ln := listen(t)
	var gaps []time.Duration
	done := false
	run(t, func(l *loop) (err error) {
		var cluster *child.Cluster[int]
		var spawned time.Time
		c := child.ClusterConfig{Config: child.Config{Name: "crasher"}, Size: 1, MinBackoff: least, MaxBackoff: time.Hour}
		cluster, err = child.StartCluster(t.Context(), l, ln, c, child.ClusterEvents[int, int]{
			Spawn: func(*child.Process[int]) {
				if !spawned.IsZero() {
					gaps = append(gaps, time.Since(spawned))
				}
				spawned = time.Now()
			},
			Exit: func(*child.Process[int], child.Status) {
				if len(gaps) == 4 {
					cluster.Shutdown()
				}
			},
		})
		if err == nil {
			cluster.Done().OnSettled(func(struct{}, error) { done = len(cluster.Processes()) == 0 })
		}
		return err
	})
	if len(gaps) != 4 || !done {
		t.Errorf("%d restarts, done is %v", len(gaps), done)
	}
	for i, gap := range gaps {
		if gap < least<<i {
			t.Errorf("restart %d came after %v, want at least %v", i+1, gap, least<<i)
		}
	}
}

func TestClusterDoesNotRestartAfterACleanExit(t *testing.T) {
	ln := listen(t)
	spawned := 0
	run(t, func(l *loop) error {
		c := child.ClusterConfig{Config: child.Config{Name: "quitter"}, Size: 3}
		_, err := child.StartCluster(t.Context(), l, ln, c, child.ClusterEvents[int, int]{
			Spawn: func(*child.Process[int]) { spawned++ },
		})
		return err
	})
	if spawned != 3 {
		t.Errorf("%d children started, want 3", spawned)
	}
}

// An overlapWriter notes whether two writes were ever in progress at once.
type overlapWriter struct {
	writing    sync.Mutex
	overlapped atomic.Bool
	text       strings.Builder
}

func (w *overlapWriter) Write(p []byte) (int, error) {
	if !w.writing.TryLock() {
		w.overlapped.Store(true)
		w.writing.Lock()
	}
	defer w.writing.Unlock()
	time.Sleep(50 * time.Millisecond) // a slow writer
	return w.text.Write(p)
}

func TestClusterChildrenTakeTurnsAtAWriter(t *testing.T) {
	ln := listen(t)
	var out overlapWriter
	run(t, func(l *loop) error {
		c := child.ClusterConfig{Config: child.Config{Name: "talker", Stdout: &out, Stderr: &out}, Size: 3}
		_, err := child.StartCluster(t.Context(), l, ln, c, child.ClusterEvents[int, int]{})
		return err
	})
	if got := out.text.String(); got != "hi\nhi\nhi\n" || out.overlapped.Load() {
		t.Errorf("got %q; writes overlapped: %v", got, out.overlapped.Load())
	}
}

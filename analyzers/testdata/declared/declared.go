// Package declared has loops of the user's own, each with another kind of idle wait.
package declared

import (
	"bufio"
	"encoding/json"
	"iter"
	"net"
	"net/http"
	"sync"
	"time"
)

//loopcheck:loop
func scans(conn net.Conn) {
	time.Sleep(1)
	defer time.Sleep(1)
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		conn.Write(nil) // want block
	}
}

//loopcheck:loop
func decodes(conn net.Conn, out chan<- int, done <-chan int) {
	dec := json.NewDecoder(conn)
	for {
		conn.SetDeadline(time.Now())
		var n int
		if err := dec.Decode(&n); err != nil {
			return
		}
		select { // want block
		case out <- n:
		case <-done:
		}
	}
}

//loopcheck:loop
func worksFirst(tick <-chan int, urls []string) {
	for _, url := range urls {
		http.Get(url)
	}
	for {
		resp, _ := http.Get("") // want block
		_ = resp
		select {
		case <-tick:
		}
	}
}

//loopcheck:loop
func prioritises(high, low <-chan int) {
	go func() {
		for {
			select {
			case <-high:
			default:
				select {
				case <-high:
				case <-low:
					<-low // want block
				}
			}
		}
	}()
}

//loopcheck:loop
func iterates(events iter.Seq[int]) {
	for range events {
		time.Sleep(1) // want block
	}
}

type queue struct {
	mu    sync.Mutex
	ready *sync.Cond
	jobs  []func()
}

func newQueue() *queue {
	q := new(queue)
	q.ready = sync.NewCond(&q.mu)
	q.jobs = append(q.jobs, func() {
		time.Sleep(1) // want block
	})
	return q
}

//loopcheck:loop
func (q *queue) serve() {
	for {
		q.mu.Lock()
		for len(q.jobs) == 0 {
			q.ready.Wait()
		}
		job := q.jobs[0]
		q.mu.Unlock()
		job()
	}
}

type pair struct{ left, right chan int }

func newPair() *pair { return &pair{make(chan int), make(chan int)} }

//loopcheck:loop
func (p *pair) serveLeft() {
	for {
		n := <-p.left
		p.right <- n // want block
		p.left <- n  // want deadlock
	}
}

//loopcheck:loop
func (p *pair) serveRight() {
	for range p.right {
	}
}

func undeclared(a, b <-chan int) {
	for {
		select {
		case <-a:
			time.Sleep(1)
		case <-b:
		}
	}
}

//loopcheck:loop
func feedsItself(raw, events chan int) {
	go func() {
		for n := range raw {
			events <- n
		}
	}()
	for {
		<-events
		time.Sleep(1) // want block
	}
}

//loopcheck:loop
func yields(events chan int, busy bool) {
	for {
		if busy {
			select {
			default:
			}
		}
		<-events
	}
}

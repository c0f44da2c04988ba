// Package lib stands for a dependency in another module.
package lib

import (
	"io"
	"net/http"
	"os/exec"
	"sync"
	"time"
)

var setUp sync.Once

// Lazy runs a process the first time that it is called.
func Lazy() { setUp.Do(func() { exec.Command("true").Run() }) }

// Each calls f for every item at once, and waits for them all.
func Each(items []string, f func(string)) {
	var wg sync.WaitGroup
	for _, item := range items {
		wg.Go(func() { f(item) })
	}
	wg.Wait()
}

// Fetch waits for a goroutine that is on the network.
func Fetch(url string) error {
	done := make(chan error)
	go func() {
		_, err := http.Get(url)
		done <- err
	}()
	return <-done
}

// Await waits on its caller's channel.
func Await(ch <-chan int) int { return <-ch }

// Pause waits on a timer.
func Pause() { <-time.After(time.Second) }

// A Button calls OnPress on the library's own loop.
type Button struct{ OnPress func() }

//loopcheck:callback
func (b *Button) Press() { b.OnPress() }

// A Counter keeps its mutex while it hands out its values.
type Counter struct {
	mu   sync.Mutex
	busy bool
}

func (c *Counter) Add() {
	c.mu.Lock()
	defer c.mu.Unlock()
}

func (c *Counter) Collect(ch chan<- int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ch <- 1
}

func (c *Counter) Close() { Pause() }

// Busy reads a flag.
func (c *Counter) Busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.busy
}

type tokenizer struct{ r io.Reader }

// Parse reads all of r.
func Parse(r io.Reader) { io.ReadAll((&tokenizer{r}).r) }

// ParseURL is never called.
func ParseURL(url string) {
	resp, _ := http.Get(url)
	Parse(resp.Body)
}

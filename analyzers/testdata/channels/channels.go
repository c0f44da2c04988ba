// Package channels has channel operations that wait, beside idioms that cannot.
package channels

import (
	"time"

	"example.com/fixtures/loop"
)

type state struct {
	slots chan struct{}
	out   chan int
}

//loopcheck:callback
func room(items []int, n int) *state {
	two := make(chan int, 2)
	two <- 1
	two <- 2
	two <- 3 // want block

	sized := make(chan int, len(items))
	for _, item := range items {
		sized <- item
	}

	s := &state{slots: make(chan struct{}, n)}
	for range n {
		s.slots <- struct{}{}
	}

	limit := make(chan struct{}, 4)
	for range items {
		limit <- struct{}{} // want block
		go func() { <-limit }()
	}

	unbuffered := make(chan int)
	unbuffered <- 1 // want block
	return s
}

//loopcheck:callback
func (s *state) ready(timer *time.Timer) {
	if !timer.Stop() {
		<-timer.C
	}
	for len(s.out) > 0 {
		<-s.out
	}
	<-timer.C // want block sleeps
	<-s.out   // want block
}

func reply() int {
	answer := make(chan int, 1)
	loop.Post(func() { answer <- 1 })
	return <-answer
}

func stream() {
	events := make(chan int, 64)
	loop.Post(func() {
		events <- 1 // want block buffer
	})
	for range events {
	}
}

func asks() {
	answers := make(chan string)
	loop.Post(func() {
		<-answers // want block
	})
	answers <- "yes"
}

//loopcheck:callback
func (s *state) takesAToken() {
	s.slots <- struct{}{} // want block
	defer func() { <-s.slots }()
}

//loopcheck:callback
func reassigns(shared chan int, swap bool) {
	ch := make(chan int, 1)
	func() { ch = shared }()
	ch <- 1 // want block

	s := &state{out: make(chan int, 1)}
	if swap {
		s.out = shared
	}
	s.out <- 1 // want block
}

type waiter struct {
	next  *waiter
	ready chan struct{}
}

func wakesAll(head *waiter) {
	var w *waiter
	func() { w = head }()
	for ; w != nil; w = w.next {
		w.ready <- struct{}{}
	}
}

//loopcheck:callback
func (s state) triesForAToken() {
	release := func() { <-s.slots }
	select {
	case s.slots <- struct{}{}:
		defer release()
	default:
	}
}

type speaker struct{ lines, acks, other chan int }

func queue(n int) chan int { return make(chan int, 2*n) }

func newSpeaker(depth, unknown int) *speaker {
	return &speaker{lines: queue(depth), acks: queue(0), other: queue(unknown)}
}

var voice = newSpeaker(32, time.Now().Second())

//loopcheck:callback
func speaks(words []int) {
	voice.lines <- 1 // want block buffer
	voice.acks <- 1  // want block another goroutine
	voice.other <- 1 // want block another goroutine

	filled := make(chan int, len(words))
	close(filled)
	for range filled {
	}
}

// Package loop is the event loop of the fixtures.
package loop

// Post runs f on the loop.
//
//loopcheck:callback f
func Post(f func()) {}

// A Handler's Handle runs on the loop.
type Handler interface {
	//loopcheck:callback
	Handle(event string)
	Close()
}

// A Tick runs on the loop.
//
//loopcheck:callback
type Tick func(n int)

// Hooks run on the loop.
type Hooks struct {
	Before []func() //loopcheck:callback
	Other  func()
}

// A Queue is a loop with an unbuffered inbox.
type Queue struct{ inbox chan func() }

// NewQueue returns a queue.
func NewQueue() *Queue { return &Queue{make(chan func())} }

// Post runs f on the queue.
//
//loopcheck:callback f
func (q *Queue) Post(f func()) { q.inbox <- f }

//loopcheck:loop
func (q *Queue) Run() {
	for f := range q.inbox {
		f() // strict block unknown
	}
}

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

// Package directives has every directive, rightly and wrongly used.
package directives

import (
	"os"
	"time"
)

//loopcheck:blocking it talks to hardware
func measure() {}

//loopcheck:nonblocking the pause is a microsecond
func pulse() { time.Sleep(time.Microsecond) }

type device interface {
	Poll() //loopcheck:nonblocking it only reads a register
}

type slow struct{}

func (slow) Poll() { time.Sleep(1) }

//loopcheck:callback
func obeyed() {
	measure() // want block declared
	pulse()
	device(slow{}).Poll()
	time.Sleep(1) //loopcheck:ignore only this line
	time.Sleep(1) // want block
	//loopcheck:ignore a reason
	// that takes two lines
	time.Sleep(1)
	os.Stat("") //loopcheck:ignore it is a finding under strict
	pulse()     //loopcheck:ignore stale // want directive hides nothing
}

//loopcheck:callback
func faults() {
	//loopcheck:ignore // want directive needs a reason
	time.Sleep(1) // want block
	//loopcheck:ignroe typo // want directive unknown
	// loopcheck:ignore spaced // want directive no spaces
	//loopcheck:loop // want directive misplaced
}

//loopcheck:loop // want directive no for
func noLoop() {}

//loopcheck:callback g // want directive not a parameter
func wrongName(f func()) {}

//loopcheck:callback n // want directive neither
func wrongType(n int) {}

//loopcheck:blocking // want directive needs a reason
func noReason() {}

//loopcheck:callback // want directive misplaced
type number int

//loopcheck:callback // want directive misplaced
var variable func()

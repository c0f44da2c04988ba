// Package native uses cgo.
package native

// static int twice(int n) { return 2 * n; }
import "C"

import "time"

//loopcheck:callback
func handle() {
	time.Sleep(time.Duration(C.twice(1))) // want block
}

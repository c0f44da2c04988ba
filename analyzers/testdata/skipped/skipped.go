// Package skipped has generated and test files, in which nothing is reported by default.
package skipped

var hook = func() {}

//loopcheck:callback
func handle() {
	query() // want block
	hook()
}

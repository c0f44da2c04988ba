// Package caller runs the hooks on a loop.
package caller

import "example.com/fixtures/wiring/registry"

//loopcheck:callback
func Run() {
	registry.Hooks[0]() // strict block unknown
}

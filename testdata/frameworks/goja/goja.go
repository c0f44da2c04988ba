//go:build fixture

package goja

import (
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja_nodejs/eventloop"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func run(loop *eventloop.EventLoop) {
	loop.Run(func(*goja.Runtime) { slow.Nap() })                      // want sleep "inside RunOnLoop"
	loop.RunOnLoop(func(*goja.Runtime) { slow.Load() })               // want file
	loop.SetInterval(func(*goja.Runtime) { slow.Nap() }, time.Second) // want sleep
	loop.SetTimeout(func(vm *goja.Runtime) {
		vm.RunString("1 + 1")
		loop.RunOnLoop(func(*goja.Runtime) {})
		loop.ClearTimeout(nil)
		loop.StopNoWait()
		loop.Stop()      // want deadlock
		loop.Terminate() // want deadlock
	}, time.Second)
	loop.Stop()
}

func expose(vm *goja.Runtime) {
	vm.Set("nap", func() { slow.Nap() })             // configured sleep "settle a promise"
	vm.ToValue(func() { slow.Nap() })                // configured sleep
	vm.NewObject().Set("nap", func() { slow.Nap() }) // configured sleep
	vm.Set("later", func() { go slow.Nap() })
}

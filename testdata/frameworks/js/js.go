//go:build fixture && js

package js

import (
	"syscall/js"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func export(promise js.Value) {
	js.FuncOf(func(this js.Value, _ []js.Value) any {
		this.Set("a", this.Get("b").Call("c").Invoke().New())
		go slow.Nap()
		slow.Nap()  // want sleep "return a promise"
		slow.Load() // want file
		settled := make(chan struct{})
		promise.Call("then", js.FuncOf(func(js.Value, []js.Value) any { close(settled); return nil }))
		<-settled // want wait
		return nil
	})
	slow.Nap()
}

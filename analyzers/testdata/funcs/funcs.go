// Package funcs moves function values about.
package funcs

import (
	"container/list"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/fixtures/loop"
)

func fast() {}

func run(f func())              { f() }
func identity(f func()) func()  { return f }
func logged(next func()) func() { return func() { next() } }

func contexts() {
	offLoop := func() { time.Sleep(1) }
	go run(offLoop)
	go logged(identity(offLoop))()
	loop.Post(func() { run(fast); logged(identity(fast))() })
	loop.Post(logged(logged(identity(func() {
		time.Sleep(1) // want block
	}))))
}

type options struct{ onSave, onQuit func() }
type option func(*options)

func withSave(f func()) option { return func(o *options) { o.onSave = f } }
func withQuit(f func()) option { return func(o *options) { o.onQuit = f } }

func start(opts ...option) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	loop.Post(func() { o.onSave() })
	o.onQuit()
}

func functionalOptions() {
	start(withSave(func() {
		time.Sleep(1) // want block
	}), withQuit(func() { time.Sleep(1) }))
}

type registry map[string]func()

func (r registry) add(name string, f func()) { r[name] = f }

func namedMap() {
	onLoop, offLoop := registry{}, registry{}
	onLoop.add("a", func() {
		time.Sleep(1) // want block
	})
	offLoop.add("b", func() { time.Sleep(1) })
	loop.Post(func() {
		for f := range maps.Values(onLoop) {
			f()
		}
	})
	go offLoop["b"]()
}

type producer struct{ out chan<- func() }
type consumer struct{ in <-chan func() }

func sharedChannel() {
	ch := make(chan func(), 1)
	p, c := producer{ch}, consumer{ch}
	p.out <- func() {
		time.Sleep(1) // want block
	}
	loop.Post(func() {
		select {
		case f := <-c.in:
			f()
		default:
		}
	})
}

type holders struct {
	value   atomic.Value
	pointer atomic.Pointer[func()]
	table   sync.Map
	queue   *list.List
}

type key struct{}

func (h *holders) fill(ctx context.Context) context.Context {
	h.value.Store(func() {
		time.Sleep(1) // want block
	})
	f := func() {
		time.Sleep(1) // want block
	}
	h.pointer.Store(&f)
	h.table.Store("a", func(int) {
		time.Sleep(1) // want block
	})
	h.table.Store("b", func(string) { time.Sleep(1) })
	h.queue.PushBack(func() {
		time.Sleep(1) // want block
	})
	return context.WithValue(ctx, key{}, func() {
		time.Sleep(1) // want block
	})
}

func (h *holders) use(ctx context.Context) {
	loop.Post(func() {
		h.value.Load().(func())()
		(*h.pointer.Load())()
		h.table.Range(func(_, v any) bool { v.(func(int))(1); return true })
		h.queue.Front().Value.(func())()
		ctx.Value(key{}).(func())()
	})
}

func assignedInALiteral() {
	var later func()
	func() {
		later = func() {
			time.Sleep(1) // want block
		}
	}()
	loop.Post(func() { later() })
}

func mutuallyRecursive() {
	var ping, pong func(int)
	ping = func(n int) { pong(n) }
	pong = func(n int) {
		time.Sleep(1) // want block
		ping(n)
	}
	loop.Post(func() { ping(1) })
}

var hook = fast

func chainsAGlobal() {
	old := hook
	hook = func() {
		old()
		time.Sleep(1) // want block
	}
	loop.Post(func() { hook() })
}

func pages(yield func(int) bool) {
	time.Sleep(1) // want block
}

func iterators(unknown iter.Seq[int]) {
	loop.Post(func() {
		_ = slices.Collect(pages)
		for range unknown {
			time.Sleep(1) // want block
		}
		slices.SortFunc([]int{}, func(a, b int) int {
			time.Sleep(1) // want block
			return 0
		})
		time.AfterFunc(1, func() { time.Sleep(1) })
	})
}

func later(f func()) { go func() { loop.Post(func() { f() }) }() }

func wrappers(unknown func()) {
	later(func() {
		time.Sleep(1) // want block
		unknown()     // strict block unknown
	})
	_ = loop.Tick(func(int) {
		time.Sleep(1) // want block
	})
	var hooks loop.Hooks
	hooks.Before = append(hooks.Before, func() {
		time.Sleep(1) // want block
	})
	hooks.Other = func() { time.Sleep(1) }
	sleep := time.Sleep
	loop.Post(func() {
		sleep(1) // want block
	})
}

const (
	demo = false
	mode = "live"
)

//loopcheck:callback
func constantConditions() {
	f := fast
	if demo {
		f = func() { time.Sleep(1) }
		time.Sleep(1)
	}
	f()
	switch mode {
	case "replay":
		time.Sleep(1)
	case "live":
		time.Sleep(1) // want block
	}
}

type shell struct{ commands, jobs map[string]func() }

func (s *shell) Commands() map[string]func() { return s.commands }
func (s *shell) Jobs() map[string]func()     { return s.jobs }

func fillsThroughGetters(s *shell) {
	maps.Copy(s.Commands(), map[string]func(){"a": func() {
		time.Sleep(1) // want block
	}})
	s.Jobs()["b"] = func() { time.Sleep(1) }
	loop.Post(func() { s.commands["a"]() })
}

type settings struct{ onSave, onQuit func() }
type preferences struct{ onSave, onQuit func() }

func convertsStructs() {
	p := preferences(settings{onQuit: func() { time.Sleep(1) }, onSave: func() {
		time.Sleep(1) // want block
	}})
	loop.Post(p.onSave)
}

var pool = sync.Pool{New: func() any {
	time.Sleep(1) // want block
	return nil
}}

//loopcheck:callback
func takesFromAPool() { pool.Get() }

func (r registry) size() int { return len(r) }
func (r registry) run()      { r["a"]() }

//loopcheck:callback
func passesAMapTwice() {
	r := registry{}
	r.add("b", fast)
	r.add("a", func() {
		time.Sleep(1) // want block
	})
	r.size()
	r.run()
}

func entersACycleHalfway() {
	var ping, pong func()
	ping = func() {
		time.Sleep(1) // want block
		pong()
	}
	pong = func() { ping() }
	go run(ping)
	loop.Post(pong)
}

type either interface{ int | options }

func makesAnIntersection[T interface {
	either
	options
}]() T {
	return T{onQuit: fast}
}

type state func() state

func first() state  { return second }
func second() state { return third }
func third() state  { return last }
func last() state {
	time.Sleep(1) // want block
	return nil
}

//loopcheck:callback
func runsAStateMachine() {
	for s := state(first); s != nil; {
		s = s()
	}
}

type phase string

func advance(to phase, flush bool) {
	if flush {
		time.Sleep(1)
	}
	switch to {
	case "exited":
		time.Sleep(1)
	case "queued":
		time.Sleep(1) // want block
	}
}

func enqueue(flush bool) { advance("queued", flush) }

//loopcheck:callback
func constantArguments(checked bool) {
	go advance("exited", true)
	enqueue(false)
	if checked {
		time.Sleep(1) // want block
	}
}

func init() { constantArguments(false) }

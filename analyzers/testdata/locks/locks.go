// Package locks has mutexes that are held across a wait, and ones that are not.
package locks

import (
	"log"
	"sync"
	"time"
)

type guarded struct {
	brief, conditional, readers, writers, helped, viaFunc, logged, onLoop, relocked, waited sync.RWMutex

	shared *sync.Mutex
	cond   *sync.Cond
}

type other struct{ mu sync.Locker }

func build() (*guarded, *other) {
	mu := new(sync.Mutex)
	g := &guarded{shared: mu}
	g.cond = sync.NewCond(&g.waited)
	return g, &other{mu}
}

func (g *guarded) lock() func() {
	g.helped.Lock()
	return g.helped.Unlock
}

func (g *guarded) with(f func()) {
	g.viaFunc.Lock()
	defer g.viaFunc.Unlock()
	f()
}

func (g *guarded) pauseUnlocked() {
	g.relocked.Unlock()
	time.Sleep(1)
	g.relocked.Lock()
}

func (g *guarded) background(o *other, need bool) {
	g.brief.Lock()
	go time.Sleep(1)
	g.brief.Unlock()

	if need {
		g.conditional.Lock()
	}
	if need {
		g.conditional.Unlock()
	}

	g.readers.RLock()
	g.writers.RLock()
	time.Sleep(1)
	g.writers.RUnlock()
	g.readers.RUnlock()

	unlock := g.lock()
	time.Sleep(1)
	unlock()

	g.with(func() { time.Sleep(1) })

	g.logged.Lock()
	log.Print()
	g.logged.Unlock()

	g.relocked.Lock()
	g.pauseUnlocked()
	g.relocked.Unlock()

	g.waited.Lock()
	g.cond.Wait()
	g.waited.Unlock()

	o.mu.Lock()
	time.Sleep(1)
	o.mu.Unlock()
}

//loopcheck:callback
func (g *guarded) silent() {
	g.brief.Lock()
	g.conditional.Lock()
	g.readers.RLock()
	g.relocked.Lock()
	g.waited.Lock()
	g.logged.Lock() // strict lock
}

//loopcheck:callback
func (g *guarded) stalls() {
	g.writers.Lock() // want lock
	g.helped.RLock() // want lock
	g.viaFunc.Lock() // want lock
	g.shared.Lock()  // want lock
}

//loopcheck:callback
func (g *guarded) holdsItself() {
	g.onLoop.Lock()
	defer g.onLoop.Unlock()
	time.Sleep(1) // want block
}

var users struct {
	sync.Mutex
	all map[string]int
}

var pages struct {
	sync.Mutex
	all map[int]string
}

var early sync.Mutex

func refresh() {
	early.Lock()
	unlock := sync.OnceFunc(early.Unlock)
	unlock()
	pages.Lock()
	defer pages.Unlock()
	time.Sleep(1)
}

//loopcheck:callback
func reads() {
	early.Lock()
	users.Lock()
	pages.Lock() // want lock
}

var state, disk sync.Mutex

func with(mu *sync.Mutex, f func()) {
	mu.Lock()
	defer mu.Unlock()
	f()
}

func saves() { with(&disk, func() { time.Sleep(1) }) }

//loopcheck:callback
func updates() {
	with(&state, func() {})
	disk.Lock() // want lock
}

var (
	tried, once sync.Mutex
	viaLocker   sync.RWMutex
)

func polls(reader sync.Locker) {
	if !tried.TryLock() {
		return
	}
	defer tried.Unlock()
	once.Lock()
	release := sync.OnceFunc(once.Unlock)
	defer release()
	reader.Lock()
	defer reader.Unlock()
	time.Sleep(1)
}

//loopcheck:callback
func contends() {
	go polls(viaLocker.RLocker())
	tried.TryLock()
	tried.Lock()     // want lock
	once.Lock()      // want lock
	viaLocker.Lock() // want lock
}

type table[T any] struct{ mu sync.Mutex }

func (t *table[T]) update(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *table[T]) get() { t.mu.Lock(); t.mu.Unlock() }

func (t *table[T]) count() {
	t.mu.Lock() // want lock
	t.mu.Unlock()
}

//loopcheck:callback
func readsTables(names *table[string], jobs *table[int]) {
	go names.update(func() {})
	go jobs.update(func() { time.Sleep(1) })
	names.get()
	jobs.count()
}

// Package cpu has recursions and loops that take too long, and look-alikes that do not.
package cpu

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func choose(n, k int) int {
	if k == 0 || k == n {
		return 1
	}
	return choose(n-1, k-1) + choose(n-1, k) // want cpu
}

func change(coins []int, amount int) (ways int) {
	for _, coin := range coins {
		if coin <= amount {
			ways += change(coins, amount-coin) // want cpu
		}
	}
	return ways
}

func small(n int) int {
	if n < 2 {
		return n
	}
	return small(n-1) + small(n-2)
}

type level int

func viaWrapper(n level) int { return small(int(n)) }

type tree struct{ left, right *tree }

func count(t *tree, depth int) int {
	if t == nil || depth == 0 {
		return 0
	}
	return 1 + count(t.left, depth-1) + count(t.right, depth-1)
}

func power(x, n int) int {
	if n == 0 {
		return 1
	}
	if n%2 == 0 {
		return power(x, n-2) * x * x
	}
	return power(x, n-1) * x
}

func sum(xs []int, lo, hi int) int {
	if hi-lo < 2 {
		return xs[lo]
	}
	mid := (lo + hi) / 2
	return sum(xs, lo, mid-1) + sum(xs, mid, hi)
}

var cache sync.Map

func cached(n int) int {
	if v, ok := cache.Load(n); ok {
		return v.(int)
	}
	v := cached(n-1) + cached(n-2)
	cache.Store(n, v)
	return v
}

func fill(grid [][]bool, x, y int) {
	if grid[x][y] {
		return
	}
	grid[x][y] = true
	fill(grid, x-1, y)
	fill(grid, x, y-1)
}

//loopcheck:callback
func recursions(n int) {
	choose(n, 30)
	change(nil, n)
	viaWrapper(20)
	small(min(n, 10))
	rank := 12
	func() { small(rank) }()
	count(nil, n)
	power(2, n)
	sum(nil, 0, n)
	cached(n)
	fill(nil, n, n)

	var fib func(int) int
	fib = func(n int) int {
		if n < 2 {
			return n
		}
		return fib(n-1) + fib(n-2) // want cpu
	}
	fib(21)
}

type job struct {
	mu    sync.Mutex
	done  bool
	flag  atomic.Bool
	total atomic.Int64
	next  time.Time
	pos   int
}

func (j *job) isDone() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.done
}

func (j *job) advance() { j.pos++ }

//loopcheck:callback
func (j *job) spins(ctx context.Context, done chan int) {
	for start := time.Now(); time.Since(start) < time.Second; { // want cpu clock
		j.advance()
	}
	for !j.isDone() { // want cpu flag
		runtime.Gosched()
	}
	for !j.flag.CompareAndSwap(false, true) { // want cpu flag
	}
	for ctx.Err() == nil { // want cpu flag
	}
	for { // want cpu flag
		select {
		case <-done:
			return
		default:
		}
	}
}

//loopcheck:callback
func (j *job) progresses(queue []int, events chan int, text string) {
	for start := time.Now(); len(queue) > 0 && time.Since(start) < time.Millisecond; {
		queue = queue[1:]
	}
	for {
		if old := j.total.Load(); j.total.CompareAndSwap(old, old+1) {
			break
		}
	}
	for j.next.Before(time.Now()) {
		j.next = j.next.Add(time.Hour)
	}
	for i := 0; i < 100 && !j.flag.Load(); i++ {
	}
	for j.pos < len(text) {
		for text[j.pos] == ' ' {
			j.advance()
		}
	}
	for !j.flag.Load() {
		time.Sleep(1) // want block
	}
	for {
		select {
		case <-events:
		default:
			return
		}
	}
}

func wins(n int) bool {
	return n > 0 && (loses(n-1) || loses(n-2)) // want cpu
}

func loses(n int) bool { return !wins(n) }

var memo = map[int]int{}

func steps(n int) int { return remembered(n-1) + remembered(n-2) }

func remembered(n int) int {
	if _, ok := memo[n]; !ok && n > 0 {
		memo[n] = steps(n)
	}
	return memo[n]
}

//loopcheck:callback
func (j *job) roundabout(n int) {
	wins(n)
	steps(n)
again:
	if !j.flag.Load() { // want cpu flag
		goto again
	}
}

//loopcheck:callback
func initialises(shared *atomic.Pointer[job]) {
	for shared.Load() == nil && !shared.CompareAndSwap(nil, new(job)) {
	}
}

func descendants(children map[string][]string, id string, depth int) (n int) {
	for _, child := range children[id] {
		n += descendants(children, child, depth-1)
	}
	return n
}

//loopcheck:callback
func climbs(t tree, depth int) {
	for t.left != nil {
		t = *t.left
	}
	descendants(nil, "root", depth)
}

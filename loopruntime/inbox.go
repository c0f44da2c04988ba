package loopruntime

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// An inbox is all that a loop shares with other goroutines. They append under
// its lock, and the loop takes the whole queue at once.
//
// The loop decides to finish under the same lock, which is why a post is either
// run or refused.
type inbox struct {
	mu      sync.Mutex
	queue   queue
	posts   int // in the queue; its other tasks have bounds of their own
	limit   int // of posts
	closed  bool
	parked  bool // the loop sleeps, and the next post must wake it
	stamp   time.Duration
	epoch   time.Time
	remotes int           // referenced Remotes
	repaid  uint64        // jobs and workers that have delivered a result
	room    chan struct{} // closed when a full queue is taken; nil if nobody waits

	ready atomic.Bool // the queue is not empty
	wake  chan struct{}
	lent  uint64 // jobs and workers started; the loop's alone
}

func newInbox(limit int) *inbox {
	return &inbox{limit: limit, wake: make(chan struct{}, 1)}
}

// pushAndUnlock queues a task and wakes the loop.
func (in *inbox) pushAndUnlock(r runner, s *scope, kind Kind) {
	n := in.queue.len()
	if in.queue.noted && (n < 64 || n%16 == 0) {
		in.stamp = time.Since(in.epoch)
	}
	in.queue.push(r, s, in.stamp, kind)
	if n == 0 {
		in.ready.Store(true)
		in.wakeAndUnlock()
		return
	}
	in.mu.Unlock() // the first task has woken the loop
}

func (in *inbox) wakeAndUnlock() {
	parked := in.parked
	in.parked = false
	in.mu.Unlock()
	if parked {
		in.signal()
	}
}

// signal ends the loop's present or next sleep.
func (in *inbox) signal() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// deliver queues a task whatever the limit, for senders that have a bound of
// their own. It reports whether the loop was still open.
func (in *inbox) deliver(r runner, s *scope, kind Kind) bool {
	in.mu.Lock()
	if in.closed {
		in.mu.Unlock()
		return false
	}
	in.pushAndUnlock(r, s, kind)
	return true
}

// owe keeps the loop alive until a matching repay. Only the loop calls it.
func (in *inbox) owe() { in.lent++ }

// repay delivers the result of a job or worker.
func (in *inbox) repay(r runner, s *scope, kind Kind) {
	lock(&in.mu)
	in.repaid++
	if in.closed {
		in.mu.Unlock()
		in.signal() // shutdown is counting
		return
	}
	in.pushAndUnlock(r, s, kind)
}

func (in *inbox) owed() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.repaid < in.lent
}

func (in *inbox) alive() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.repaid < in.lent || in.remotes > 0 || !in.queue.empty()
}

// take exchanges the queue for an empty one.
func (in *inbox) take(empty *queue) {
	in.mu.Lock()
	in.queue, *empty = *empty, in.queue
	in.posts = 0
	in.ready.Store(false)
	in.makeRoom()
	in.mu.Unlock()
}

// makeRoom wakes those who wait in PostWait, to try again.
func (in *inbox) makeRoom() {
	if in.room != nil {
		close(in.room)
		in.room = nil
	}
}

type parkResult int

const (
	asleep   parkResult = iota // wait for a signal
	busy                       // run another turn
	finished                   // the inbox is now closed
)

// park decides what a loop with nothing queued does next. referenced says that
// something of its own keeps it alive, and maySleep that no timer is due.
func (in *inbox) park(referenced, maySleep bool) parkResult {
	if in.ready.Load() {
		return busy
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case !in.queue.empty():
		return busy
	case !referenced && in.remotes == 0 && in.repaid == in.lent:
		in.closed = true
		return finished
	case !maySleep:
		return busy
	}
	in.parked = true
	return asleep
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.queue = queue{}
	in.makeRoom()
}

func (in *inbox) isClosed() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.closed
}

// all yields a copy of the queue, so that yield runs without the lock.
func (in *inbox) all(yield func(task) bool) {
	in.mu.Lock()
	tasks := slices.Collect(in.queue.all)
	in.mu.Unlock()
	slices.Values(tasks)(yield)
}

package core

import (
	"sync/atomic"
	"time"
)

// An express lane times a callback of Do with two atomic operations, where taking
// Loop.mu at both ends costs four. It is open while the loop is watched and runs
// one callback at a time.
//
// All that it knows is in one word: when the callback began, its label, and how
// many lengths are waiting to be added to the totals. Whoever needs the truth
// takes Loop.mu and calls absorb, which closes the lane and turns a callback in
// progress into an ordinary one. That callback's end opens it again.
type express struct {
	word    atomic.Uint64
	lane    *lane // out of the free list while the express lane is open
	lengths [1 << countBits]time.Duration
	labels  [1 << labelBits]atomic.Pointer[string] // each set once
}

// The word is 0 when the lane is closed.
const (
	countBits = 6
	labelBits = 6

	countMask   = 1<<countBits - 1
	expressOpen = 1 << countBits
	expressBusy = expressOpen << 1
	labelShift  = countBits + 2
	startShift  = labelShift + labelBits // leaves the low 50 bits of the start: 13 days
)

// enter returns the word that it set, or 0 if the lane cannot take the callback.
func (x *express) enter(label string, now time.Duration) uint64 {
	old := x.word.Load()
	if old&(expressOpen|expressBusy) != expressOpen {
		return 0
	}
	slot := uint64(len(label))
	if slot > 0 {
		slot += uint64(label[slot-1])*7 + uint64(label[slot/2])*13
	}
	for end := slot + 4; slot < end; slot++ {
		i := slot % uint64(len(x.labels))
		switch known := x.labels[i].Load(); {
		case known == nil:
			kept := clip(label)
			x.labels[i].CompareAndSwap(nil, &kept)
			return 0
		case *known == label:
			if word := old | expressBusy | i<<labelShift | uint64(now)<<startShift; x.word.CompareAndSwap(old, word) {
				return word
			}
			return 0
		}
	}
	return 0
}

// leave reports whether the callback that entered with word could end here.
func (x *express) leave(word uint64, length time.Duration) bool {
	n := word & countMask
	x.lengths[n] = length
	return n < countMask && x.word.CompareAndSwap(word, expressOpen|(n+1))
}

// absorb closes the express lane and books what it held. It needs l.mu.
func (l *Loop) absorb() {
	x := &l.express
	if x.word.Load() == 0 {
		return
	}
	word := x.word.Swap(0)
	for _, length := range x.lengths[:word&countMask] {
		l.totals.run.add(length)
		l.totals.busy += length
	}
	l.totals.callbacks += int64(word & countMask)

	ln := x.lane
	if word&expressBusy == 0 {
		ln.next, l.free = l.free, ln
		return
	}
	now := l.probe.now()
	if now < 0 { // in a bubble; the watchdog looked not long ago
		now = l.scannedAt + 1<<(63-startShift)
	}
	age := time.Duration((uint64(now)<<startShift - word>>startShift<<startShift) >> startShift)
	ln.label = *x.labels[word>>labelShift%uint64(len(x.labels))].Load()
	l.startCallback(ln, now-age)
}

// vacate is done with a lane whose callback has ended. It needs l.mu.
func (l *Loop) vacate(ln *lane) {
	if ln.marker != 0 && l.running == 0 && l.watched && !l.closed {
		l.express.lane = ln
		l.express.word.Store(expressOpen)
	} else {
		ln.next, l.free = l.free, ln
	}
}

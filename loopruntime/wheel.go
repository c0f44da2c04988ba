package loopruntime

import (
	"iter"
	"math/bits"
	"time"
)

// A wheel orders timers by exact deadline, with constant-time add and remove.
//
// It is a hierarchical wheel whose finest slots are one nanosecond wide. Read a
// deadline as digits in base 64: a timer is filed under the highest digit in which
// it differs from the cursor. Slots are thus ordered by level and then by digit,
// and only the first one, once it is due, is ever sorted into finer levels. Most
// timers are stopped long before that.
type wheel struct {
	cursor   time.Duration // no deadline, present or future, is earlier
	levels   uint16        // bit n: occupied[n] is not zero
	occupied [wheelLevels]uint64
	slots    [wheelLevels << digitBits]wheelSlot
}

const (
	digitBits   = 6
	digitMask   = 1<<digitBits - 1
	wheelLevels = 11 // enough digits for 63 bits
)

// A wheelSlot is a circular list of timers, in the order added.
type wheelSlot struct {
	head *Timer
	// earliest is the least deadline added since the slot was empty. If that
	// timer has been removed, the loop wakes once for nothing.
	earliest time.Duration
}

func (w *wheel) empty() bool { return w == nil || w.levels == 0 }

func (w *wheel) add(t *Timer) {
	level := uint(bits.Len64(uint64(t.deadline^w.cursor)|1)-1) / digitBits
	digit := uint(t.deadline>>(level*digitBits)) & digitMask
	t.slot = uint16(level<<digitBits | digit)
	s := &w.slots[t.slot]
	if head := s.head; head != nil {
		t.next, t.prev = head, head.prev
		head.prev.next, head.prev = t, t
		s.earliest = min(s.earliest, t.deadline)
		return
	}
	t.next, t.prev = t, t
	s.head, s.earliest = t, t.deadline
	w.occupied[level] |= 1 << digit
	w.levels |= 1 << level
}

func (w *wheel) remove(t *Timer) {
	if t.next == t {
		w.vacate(t.slot)
	} else {
		t.prev.next, t.next.prev = t.next, t.prev
		if s := &w.slots[t.slot]; s.head == t {
			s.head = t.next
		}
	}
	t.next, t.prev = nil, nil
}

func (w *wheel) vacate(slot uint16) {
	w.slots[slot].head = nil
	level := slot >> digitBits
	if w.occupied[level] &^= 1 << (slot & digitMask); w.occupied[level] == 0 {
		w.levels &^= 1 << level
	}
}

// first returns the earliest slot of a wheel that is not empty.
func (w *wheel) first() uint16 {
	level := bits.TrailingZeros16(w.levels)
	return uint16(level<<digitBits | bits.TrailingZeros64(w.occupied[level]))
}

// next returns a time that no deadline precedes, and false if there are none.
func (w *wheel) next() (time.Duration, bool) {
	if w.empty() {
		return 0, false
	}
	return w.slots[w.first()].earliest, true
}

// due returns the earliest timer if its deadline is not after now, and how many
// timers it had to sort to find out. No later add may be for a time before now.
func (w *wheel) due(now time.Duration) (t *Timer, sorted int) {
	for !w.empty() {
		slot := w.first()
		s := w.slots[slot]
		if s.earliest > now {
			break
		}
		if s.head.deadline == s.earliest {
			return s.head, sorted
		}
		w.cursor = s.earliest
		w.vacate(slot)
		s.head.prev.next = nil
		for t := s.head; t != nil; sorted++ {
			next := t.next
			w.add(t)
			t = next
		}
	}
	return nil, sorted
}

// dueBy yields the timers whose deadline is not after now, in no exact order.
func (w *wheel) dueBy(now time.Duration) iter.Seq[*Timer] {
	return func(yield func(*Timer) bool) {
		if w.empty() {
			return
		}
		for _, s := range w.slots[w.first():] {
			if s.head == nil {
				continue
			}
			if s.earliest > now {
				return
			}
			for t, more := s.head, true; more; t, more = t.next, t.next != s.head {
				if t.deadline <= now && !yield(t) {
					return
				}
			}
		}
	}
}

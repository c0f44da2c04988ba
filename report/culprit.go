package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// detailedCulprits is how many culprits are shown with their source and stack.
const detailedCulprits = 50

// A culprit is the stalls that one fix would clear: those at one place in the
// user's code or, where none is to blame, those with one cause.
type culprit struct {
	rank   int              // from 1; 0 if all its stalls were excused
	frame  *recording.Frame // nil if no code of the user's is to blame
	cause  recording.Cause
	stalls []*stall
	lost   time.Duration
	worst  *stall // the longest of those on frame's line

	labels  []share[string]
	waiters []recording.Waiter // by total wait

	excerpt   excerpt
	predicted *prediction
	vouched   string   // the reason on a directive that kept the analyzer from predicting it
	lessons   []lesson // for the analyzer, if it could have predicted this and did not
}

type culpritKey struct {
	function, file string
	line           int
	cause          recording.Cause
	label          string
}

func keyOf(s *stall) culpritKey {
	f := s.Culprit
	switch {
	case f == nil && ownDoing(s.Cause):
		return culpritKey{cause: s.Cause, label: s.Label} // the label is the only lead
	case f == nil:
		return culpritKey{cause: s.Cause}
	}
	// The same file has different paths on the machines of a fleet.
	key := culpritKey{function: f.Function, file: baseName(f.File), line: f.Line}
	if recording.PackageOf(f.Function) == "main" {
		key.label = s.loop.process.Process.Program
	}
	if !ownDoing(s.Cause) {
		key.cause = s.Cause
	}
	// A function that computes is caught on a different line each time.
	if s.Cause == recording.CPU && calleeOf(s.Stack, f) == nil {
		key.line = 0
	}
	return key
}

func (r *Report) rankCulprits() {
	byKey := map[culpritKey]*culprit{}
	for _, s := range r.stalls {
		key := keyOf(s)
		c := byKey[key]
		if c == nil {
			c = &culprit{}
			byKey[key] = c
			r.culprits = append(r.culprits, c)
		}
		s.culprit = c
		c.stalls = append(c.stalls, s)
		c.lost += s.Duration
	}
	slices.SortStableFunc(r.culprits, func(a, b *culprit) int { return cmp.Compare(b.lost, a.lost) })
	for i, c := range r.culprits {
		c.rank = i + 1
		c.sum()
	}
	for _, s := range r.excused {
		key := keyOf(s)
		if byKey[key] == nil {
			byKey[key] = &culprit{frame: s.Culprit, cause: s.Cause, worst: s}
		}
		s.culprit = byKey[key]
	}
}

// sum works out what the culprit's stalls have in common.
func (c *culprit) sum() {
	lineOf := func(s *stall) int {
		if s.Culprit == nil {
			return 0
		}
		return s.Culprit.Line
	}
	line := shares(c.stalls, lineOf)[0].key
	for _, s := range c.stalls {
		if lineOf(s) == line && (c.worst == nil || s.Duration > c.worst.Duration) {
			c.worst = s
		}
	}
	c.frame = c.worst.Culprit
	c.cause = shares(c.stalls, func(s *stall) recording.Cause { return s.Cause })[0].key
	c.labels = shares(c.stalls, func(s *stall) string { return s.Label })

	index := map[string]int{}
	for _, s := range c.stalls {
		for _, w := range s.Waiters {
			i, ok := index[w.Label]
			if !ok {
				i, index[w.Label] = len(c.waiters), len(c.waiters)
				c.waiters = append(c.waiters, recording.Waiter{Label: w.Label})
			}
			addWaiter(&c.waiters[i], w)
		}
	}
	slices.SortStableFunc(c.waiters, func(a, b recording.Waiter) int { return cmp.Compare(b.Total, a.Total) })
}

func addWaiter(sum *recording.Waiter, w recording.Waiter) {
	sum.Count += w.Count
	sum.Total += w.Total
	sum.Longest = max(sum.Longest, w.Longest)
}

func allWaiters(list []recording.Waiter) recording.Waiter {
	var sum recording.Waiter
	for _, w := range list {
		addWaiter(&sum, w)
	}
	return sum
}

// A share is the time lost to the stalls that have one key.
type share[K comparable] struct {
	key  K
	lost time.Duration
}

// shares groups stalls by key, the greatest loss first.
func shares[K comparable](stalls []*stall, key func(*stall) K) []share[K] {
	var list []share[K]
	index := map[K]int{}
	for _, s := range stalls {
		k := key(s)
		i, ok := index[k]
		if !ok {
			i, index[k] = len(list), len(list)
			list = append(list, share[K]{key: k})
		}
		list[i].lost += s.Duration
	}
	slices.SortStableFunc(list, func(a, b share[K]) int { return cmp.Compare(b.lost, a.lost) })
	return list
}

// longestOf returns the longest of some stalls.
func longestOf(stalls []*stall) *stall {
	return slices.MaxFunc(stalls, func(a, b *stall) int { return cmp.Compare(a.Duration, b.Duration) })
}

// longestFirst returns a sorted copy of stalls.
func longestFirst(stalls []*stall) []*stall {
	// Sorting the lengths in a slice of their own spares a cache miss for each comparison.
	type item struct {
		length time.Duration
		index  int
	}
	items := make([]item, len(stalls))
	for i, s := range stalls {
		items[i] = item{s.Duration, i}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(b.length, a.length), a.index-b.index) })
	sorted := make([]*stall, len(stalls))
	for i, it := range items {
		sorted[i] = stalls[it.index]
	}
	return sorted
}

// head returns at most the first n of a list.
func head[T any](list []T, n int) []T { return list[:min(n, len(list))] }

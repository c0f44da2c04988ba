package rules

import (
	"slices"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/flow"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
	"github.com/loopcheck/loopcheck/internal/finding"
)

// circumstances are what the way to an operation says in its defence.
type circumstances struct {
	logging     bool
	once        bool
	foreignOnce bool // one-time set-up in another module, which is not the user's to fix
}

func (c *checker) after(in circumstances, step flow.Step, fn *summary.Func) circumstances {
	in.logging = in.logging || step.Logging
	in.once = in.once || step.Once
	in.foreignOnce = in.foreignOnce || step.Once && fn != nil && fn.Unit.Module != c.Own.Module
	return in
}

func tolerance(p contracts.Profile) int {
	return slices.Index([]contracts.Profile{contracts.Server, contracts.Frame, contracts.UI, contracts.DeadlocksOnly}, p)
}

// gravity orders the rules: a line gets the lowest of those that apply to it.
func gravity(r finding.Rule) int {
	return slices.Index([]finding.Rule{finding.Deadlock, finding.Block, finding.Lock, finding.CPU}, r)
}

// waitsOnTheWorld reports whether a kind waits for something outside the process, or for time to pass.
func waitsOnTheWorld(kind contracts.Kind) bool {
	switch kind {
	case contracts.Network, contracts.Process, contracts.Sleep, contracts.Input, contracts.Disk, contracts.File, contracts.Declared:
		return true
	}
	return false
}

// A verdict is the rule that a leaf breaks.
type verdict struct {
	rule   finding.Rule
	kind   contracts.Kind
	holder *witness // for the lock rule: the way from a holder to its slow call
}

// judge returns the verdict on a leaf, whose rule is empty if it is no finding.
func (l *loop) judge(leaf *flow.Leaf, in circumstances) verdict {
	if l.deadlocks(leaf) {
		return verdict{rule: finding.Deadlock, kind: contracts.Self}
	}
	if l.group.Profile == contracts.DeadlocksOnly || !l.strict && (in.logging || in.foreignOnce) {
		return verdict{}
	}
	switch kind := leaf.Kind; kind {
	case contracts.CPU, contracts.Recurse, contracts.Spin:
		return verdict{rule: finding.CPU, kind: kind}
	case contracts.Compression:
		if l.strict {
			return verdict{rule: finding.CPU, kind: kind}
		}
	case contracts.Mutex:
		if holder := l.slowHolder(leaf); holder != nil {
			return verdict{rule: finding.Lock, kind: kind, holder: holder}
		}
	default:
		if l.blocks(leaf, in, l.group.Profile) {
			if in.logging {
				kind = contracts.Logging
			} else if kind == contracts.Self {
				kind = contracts.Wait
			}
			return verdict{rule: finding.Block, kind: kind}
		}
	}
	return verdict{}
}

func (l *loop) deadlocks(leaf *flow.Leaf) bool {
	switch {
	case leaf.Hang:
		return leaf.Loop == l.group.ID
	case leaf.Kind == contracts.Self:
		return leaf.Loop == l.group.Loop
	}
	return leaf.Kind == contracts.Wait && slices.ContainsFunc(leaf.Sends, func(ch string) bool { return slices.Contains(l.inbox, ch) })
}

// blocks is the table of the block rule.
func (c *checker) blocks(leaf *flow.Leaf, in circumstances, profile contracts.Profile) bool {
	var byDefault bool
	switch leaf.Kind {
	case contracts.Network, contracts.Process, contracts.Sleep, contracts.Input, contracts.Disk, contracts.Declared:
		byDefault = true
	case contracts.Self:
		if leaf.Hang {
			return false
		}
		byDefault = true
	case contracts.Wait:
		byDefault = !c.joinsComputation(leaf)
	case contracts.Buffered:
		byDefault = profile == contracts.Server && !c.joinsComputation(leaf)
	case contracts.File:
		byDefault = profile != contracts.UI && !in.once
	case contracts.Stat, contracts.Print, contracts.Unknown:
	default:
		return false
	}
	return c.strict || byDefault && !in.logging && !in.foreignOnce
}

// joinsComputation reports whether leaf is another module's wait for its own goroutines, and they only compute.
func (c *checker) joinsComputation(leaf *flow.Leaf) bool {
	return len(leaf.Workers) > 0 && !slices.ContainsFunc(leaf.Workers, func(n *flow.Node) bool { return c.workers.from(n) != nil })
}

// slowHolder returns the way from some holder of the mutex that leaf takes to a call that blocks, or nil.
func (l *loop) slowHolder(leaf *flow.Leaf) *witness {
	profile := l.group.Profile
	s := l.holders[profile]
	if s == nil {
		// Cond.Wait nearly always lets go of the very mutex in question, and that a target is unknown is no ground for blame.
		s = l.newSearch(func(slow *flow.Leaf, in circumstances) bool {
			return !slow.IsCond && slow.Kind != contracts.Unknown && l.blocks(slow, in, profile)
		})
		l.holders[profile] = s
	}
	for _, holder := range leaf.Holders {
		// If the loop itself makes that call, the finding is there.
		if w := s.from(holder); w != nil && !(l.runs[holder.Func] && l.performs[w.last().leaf.Op]) {
			return w
		}
		if i := slices.IndexFunc(holder.Leaves, func(wait *flow.Leaf) bool { return keepsOther(wait, leaf) }); i >= 0 && !l.runs[holder.Func] {
			return &witness{fn: holder.Func, step: holder.Leaves[i].Step, leaf: holder.Leaves[i]}
		}
	}
	return nil
}

// keepsOther reports whether wait is a Cond.Wait whose own mutex is known not to be the one that lock takes.
func keepsOther(wait, lock *flow.Leaf) bool {
	return wait.IsCond && len(wait.Mutexes) > 0 &&
		!slices.ContainsFunc(wait.Mutexes, func(name string) bool { return slices.Contains(lock.Mutexes, name) })
}

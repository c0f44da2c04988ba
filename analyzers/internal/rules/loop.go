package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/flow"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
	"github.com/loopcheck/loopcheck/internal/finding"
)

// A loop is a set of roots that are judged alike, and all that they reach.
type loop struct {
	*checker
	group contracts.Group
	tops  []*flow.Node

	// Of a declared loop:
	turn  *flow.Node
	idle  *summary.Op
	inbox []string

	visits    []*visit // nearest to the callbacks first
	runs      map[*summary.Func]bool
	performs  map[*summary.Op]bool
	contended map[contention]*witness
}

// A visit is a place that the loop reaches.
type visit struct {
	place
	reached link // the shortest way here
	depth   int  // its length
	callers []link
	callees []link
	slow    []*witness // its own leaves that are findings
	witness *witness   // the gravest finding that lies ahead, by way of other packages only
}

// A link is a call, and the visit at its other end.
type link struct {
	*visit
	step flow.Step
}

// isOwn reports whether findings can be placed in v's function.
func (l *loop) isOwn(v *visit) bool {
	fn := v.node.Func
	return fn != nil && fn.Unit == l.Own && fn.Flags&summary.IsGenerated == 0 && !v.in.filled
}

func (l *loop) isIdle(v *visit, step flow.Step) bool { return v.node == l.turn && step.Op == l.idle }

func (l *loop) explore() {
	l.runs, l.performs, l.contended = map[*summary.Func]bool{}, map[*summary.Op]bool{}, map[contention]*witness{}
	seen := map[place]*visit{}
	for _, top := range l.tops {
		l.visits = append(l.visits, &visit{place: place{node: top}})
	}
	for i := 0; i < len(l.visits); i++ {
		v := l.visits[i]
		l.runs[v.node.Func] = true
		for _, leaf := range v.node.Leaves {
			l.performs[leaf.Op] = l.performs[leaf.Op] || !l.isIdle(v, leaf.Step)
		}
		for _, edge := range v.node.Edges {
			if l.isIdle(v, edge.Step) {
				continue
			}
			p := place{edge.To, l.after(v.in, edge.Step, v.node.Func)}
			p.in.covered = p.in.covered || l.isCovered(v, edge)
			p.in.entered = p.in.entered || l.isOwn(v)
			p.in.filled = p.in.filled || edge.Filled && v.depth > 0 && !p.in.entered
			next := seen[p]
			if next == nil {
				next = &visit{place: p, reached: link{v, edge.Step}, depth: v.depth + 1}
				seen[p], l.visits = next, append(l.visits, next)
			}
			v.callees, next.callers = append(v.callees, link{next, edge.Step}), append(next.callers, link{v, edge.Step})
		}
	}
}

// isCovered reports whether edge leads to a callback that a peer has checked, as
// when one Update calls another. What that peer can see beyond it is reported only there.
func (l *loop) isCovered(from *visit, edge flow.Edge) bool {
	profile, ok := l.covered[coverKey{l.group.Loop, edge.To.Func, edge.To.Captures}]
	isRegistration := from.depth == 0 && edge.Binding.Op == nil
	return ok && !isRegistration && tolerance(profile) <= tolerance(l.group.Profile)
}

// findWitnesses judges the leaves, and carries each finding back to where this package's code ends.
func (l *loop) findWitnesses() {
	for _, v := range l.visits {
		for _, leaf := range v.node.Leaves {
			if l.isIdle(v, leaf.Step) {
				continue
			}
			if verdict := l.judge(leaf, l.after(v.in, leaf.Step, v.node.Func)); verdict.rule != "" {
				w := &witness{fn: v.node.Func, step: leaf.Step, leaf: leaf, verdict: verdict}
				if v.in.covered && l.isKnown(w) {
					continue
				}
				v.slow = append(v.slow, w)
				l.reached = append(l.reached, l.key(w))
			}
		}
	}
	for rank := range 2 * len(rulesByGravity) {
		var queue []*visit
		for _, v := range l.visits {
			if i := slices.IndexFunc(v.slow, func(w *witness) bool { return w.rank() == rank }); i >= 0 && v.witness == nil && !l.isOwn(v) {
				v.witness, queue = v.slow[i], append(queue, v)
			}
		}
		for i := 0; i < len(queue); i++ {
			for _, caller := range queue[i].callers {
				if caller.witness == nil && !l.isOwn(caller.visit) {
					caller.witness = through(caller.visit, link{queue[i], caller.step})
					queue = append(queue, caller.visit)
				}
			}
		}
	}
}

func through(v *visit, callee link) *witness {
	return &witness{fn: v.node.Func, step: callee.step, next: callee.witness, verdict: callee.witness.verdict}
}

// key names a leaf's finding in a way that other packages can match.
func (l *loop) key(w *witness) string {
	if w.step.Op == nil {
		return ""
	}
	kind, p := w.kind, w.step.Op.Pos
	if kind == contracts.Buffered {
		kind = contracts.Wait // learning a channel's size does not make a new finding of it
	}
	return fmt.Sprintf("%s %s %s:%d:%d", l.group.Loop, kind, p.File, p.Line, p.Column)
}

func (l *loop) isKnown(w *witness) bool { return l.hasReached(l.key(w)) }

func (l *loop) hasReached(key string) bool {
	return slices.ContainsFunc(l.Peers, func(peer *summary.Part) bool { return peer.HasReached(key) })
}

// maxAlso bounds the search for the other slow calls behind one line.
const maxAlso = 20

// reportCall reports a call that leaves this package. The finding has one chain, which must not hide the
// others: it also lists each line at which the rest of the user's module goes on to something slow.
func (l *loop) reportCall(site summary.Site, from *visit, reached func(*visit) link, callee link) {
	l.report(site, from, reached, through(from, callee))
	queue := []*visit{callee.visit}
	for i := 0; i < len(queue) && len(l.also[lineOf(site)]) < maxAlso; i++ {
		v := queue[i]
		if l.isForeign(v.node.Func) {
			continue
		}
		for _, w := range v.slow {
			l.noteAlso(site, w)
		}
		for _, next := range v.callees {
			switch {
			case next.witness == nil:
			case l.isForeign(next.node.Func):
				l.noteAlso(site, through(v, next))
			case len(queue) < 10*maxAlso && !slices.Contains(queue, next.visit):
				queue = append(queue, next.visit)
			}
		}
	}
}

func (l *loop) noteAlso(site summary.Site, w *witness) {
	if w.fn == nil {
		return
	}
	hop := finding.Hop{Function: w.fn.Name.Label(), Target: w.last().leaf.Name, Position: position(w.step.Op.Pos)}
	also := l.also[lineOf(site)]
	if len(also) < maxAlso && !slices.ContainsFunc(also, func(h finding.Hop) bool { return h.Position == hop.Position }) {
		l.also[lineOf(site)] = append(also, hop)
	}
}

// reportCalls places findings on the last step that a chain takes in this package.
func (l *loop) reportCalls() {
	for _, v := range l.visits {
		if !l.isOwn(v) {
			continue
		}
		reached := func(v *visit) link { return v.reached }
		for _, w := range v.slow {
			l.report(summary.Site{Func: v.node.Func, Op: w.step.Op}, v, reached, w)
		}
		for _, callee := range v.callees {
			if callee.witness != nil && !resumes(v.reached, callee.witness) {
				l.reportCall(summary.Site{Func: v.node.Func, Op: callee.step.Op}, v, reached, callee)
			}
		}
	}
}

// resumes reports whether w only goes back to a dispatch that lies on the way to it, and on from there to a value
// that this package bound, as when middleware calls the next handler. That dispatch has its finding already.
func resumes(way link, w *witness) bool {
	for ; w != nil; w = w.next {
		for at := way; w.step.Binding.Op != nil && w.step.Op != nil && at.visit != nil; at = at.reached {
			if at.step.Op == w.step.Op {
				return true
			}
		}
	}
	return false
}

// reportBindings places the findings of other packages' callbacks on the line that hands them the slow value.
func (l *loop) reportBindings() {
	queue := slices.Clone(l.visits[:len(l.tops)])
	ways := map[*visit]link{}
	reached := func(v *visit) link { return ways[v] }
	for i := 0; i < len(queue); i++ {
		v := queue[i]
		for _, w := range v.slow {
			if site := l.bindingOf(w); !l.isKnown(w) && site.Op != nil {
				l.report(site, v, reached, w)
			} else if !l.isKnown(w) && l.isOrphan(v, reached) {
				// Two imports that know nothing of each other meet only here.
				l.report(summary.Site{Op: &summary.Op{Pos: l.Import(w.last().fn.Unit.Path)}}, v, reached, w)
			}
		}
		for _, callee := range v.callees {
			switch _, seen := ways[callee.visit]; {
			case callee.witness == nil:
				// Registering a callback is to blame only if nothing that it is given is.
			case callee.step.Binding.Op != nil && (v.depth > 0 || !callee.witness.isBound()):
				if !l.isKnown(through(v, callee)) && !resumes(link{v, callee.step}, callee.witness) {
					l.reportCall(cmp.Or(l.reportedOn(callee.witness), callee.step.Binding), v, reached, callee)
				}
			case !seen:
				ways[callee.visit], queue = link{v, callee.step}, append(queue, callee.visit)
			}
		}
	}
}

// reportedOn returns the step of w that has a finding already, because a callback of this package gets there too.
func (l *loop) reportedOn(w *witness) summary.Site {
	for ; w != nil; w = w.next {
		if site := (summary.Site{Func: w.fn, Op: w.step.Op}); w.fn != nil && w.fn.Unit == l.Own && l.called[lineOf(site)] {
			return site
		}
	}
	return summary.Site{}
}

// bindingOf returns this package's part in a leaf's being slow: the value that it
// supplied or, for a lock, its last step on the holder's way to the slow call.
func (l *loop) bindingOf(w *witness) summary.Site {
	site := w.step.Binding
	for h := w.holder; h != nil; h = h.next {
		if h.fn != nil && h.fn.Unit == l.Own && !h.fn.Name.IsStub() {
			site = summary.Site{Func: h.fn, Op: h.step.Op}
		} else if site.Op == nil {
			site = h.step.Binding
		}
	}
	return site
}

// isOrphan reports whether the way to v starts in another package of the
// user's module, and passes no line on which a peer has a finding already.
func (l *loop) isOrphan(v *visit, reached func(*visit) link) bool {
	var callback *summary.Func
	for ; v.depth > 0; v = reached(v).visit {
		callback = v.node.Func
		if op := reached(v).step.Op; op != nil && l.hasReached(lineOf(summary.Site{Op: op}).key()) {
			return false
		}
	}
	return callback != nil && callback.Unit != l.Own && callback.Unit.Module == l.Own.Module
}

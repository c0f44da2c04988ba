package flow

import (
	"slices"
	"strings"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
)

// maxStubDepth ends a cycle of stubs, such as that of a wrapper which embeds the interface that it is stored in.
const maxStubDepth = 6

// A walker fills in one node.
type walker struct {
	*solver
	node *Node
}

// op adds what an operation does on this goroutine. Its step is that of the
// real operation, which for one inside a stub is the call of that stub.
func (w walker) op(f *frame, op *summary.Op, step Step, depth int) {
	switch {
	case op.Flags&summary.Spawned != 0:
		w.node.spawns = append(w.node.spawns, func() *Node {
			goroutine := walker{solver: w.solver, node: &Node{Func: w.node.Func}}
			goroutine.perform(f, op, step, depth)
			return goroutine.node
		})
	case op.Flags&summary.Quiet == 0:
		w.perform(f, op, step, depth)
	}
}

func (w walker) perform(f *frame, op *summary.Op, step Step, depth int) {
	switch op.Kind {
	case summary.Call, summary.CallValue, summary.Invoke:
		w.call(f, op, step, depth)
	case summary.Slow:
		w.slow(f, op, step)
	case summary.Comm:
		w.comm(f, op, step)
	case summary.Lock:
		leaf := w.leaf(step, op.Name, contracts.Mutex)
		leaf.Mutexes, leaf.shared = mutexesIn(w.eval(f, op.Value)), op.Flags&summary.Shared != 0
		w.waits = append(w.waits, leaf)
	}
}

func (w walker) leaf(step Step, name string, kind contracts.Kind) *Leaf {
	leaf := &Leaf{Step: step, Func: w.node.Func, Name: name, Kind: kind}
	w.node.Leaves = append(w.node.Leaves, leaf)
	return leaf
}

// boundAt returns step with a binding, unless one nearer to the callback is known.
func (w walker) boundAt(step Step, binding int32) Step {
	if step.Binding.Op == nil {
		step.Binding = w.bindings[binding]
	}
	return step
}

func (w walker) call(f *frame, op *summary.Op, step Step, depth int) {
	step.Once = step.Once || op.Flags&summary.Once != 0
	r := w.resolve(f, op)
	for _, t := range r.targets {
		w.enter(t, step, depth)
	}
	name := "a call of a function value"
	if op.Kind == summary.Invoke {
		name = "a call of " + op.Name
	}
	if !r.known && op.Flags&summary.Guessed == 0 {
		w.leaf(step, name, contracts.Unknown)
	}
	if step.Op != nil && step.Op.Kind == summary.Call {
		name = summary.Name(step.Op.Name).Label()
	} else if f.fn.Name.IsStub() {
		name = f.fn.Name.Label()
	}
	for _, stream := range r.streams {
		w.stream(stream, op.Name, step, name)
	}
}

func (w walker) enter(t target, step Step, depth int) {
	step = w.boundAt(step, t.binding)
	step.Logging = step.Logging || t.fn.Flags&summary.IsLogger != 0
	if !t.fn.Name.IsStub() {
		w.node.Edges = append(w.node.Edges, Edge{step, w.nodeOf(aboutEffects, t)})
		return
	}
	if depth < maxStubDepth {
		f := &frame{target: t, need: new(need)}
		for i := range t.fn.Ops {
			w.op(f, &t.fn.Ops[i], step, depth+1)
		}
	}
}

func (w walker) stream(m member, method string, step Step, name string) {
	step = w.boundAt(step, m.binding)
	switch kind := contracts.Kind(m.name); {
	case m.kind == summary.Pending:
		w.leaf(step, name, contracts.Self).Loop = m.name
	case kind == contracts.File && (method == "Sync" || method == "Walk"):
		w.leaf(step, name, contracts.Disk)
	case kind == contracts.Input && strings.HasPrefix(method, "Write"):
		w.leaf(step, name, contracts.Print)
	case kind == contracts.Wait && method == "Sync", kind == contracts.Memory:
	default:
		w.leaf(step, name, kind)
	}
}

func (w walker) slow(f *frame, op *summary.Op, step Step) {
	if op.Slow == contracts.Recurse {
		sizes := w.eval(f, op.Value).all()
		if sizes != nil && !slices.ContainsFunc(sizes, func(m member) bool { return m.kind != summary.Small }) {
			return
		}
	}
	leaf := w.leaf(step, op.Name, op.Slow)
	leaf.Loop, leaf.Hang = op.Loop, op.Flags&summary.Hang != 0
	if op.Slow == contracts.Wait {
		leaf.IsCond, leaf.Mutexes = op.Value != 0, mutexesIn(w.eval(f, op.Value))
		w.mayJoin(leaf)
	}
}

func (w walker) comm(f *frame, op *summary.Op, step Step) {
	leaf := w.leaf(step, op.Name, contracts.Wait)
	// A wait on a channel of the user's, or on a timer alone, is no library's private affair.
	private, timers := true, len(op.Args) == 0
	note := func(m member) {
		leaf.Step = w.boundAt(leaf.Step, m.binding)
		private = private && (m.unit == nil || m.unit.Module != w.own.Module)
	}
	for _, arg := range op.Args {
		known, buffered := false, true
		for _, m := range w.eval(f, arg).all() {
			if m.kind == summary.Chan && m.sig.Fits(op.Sig) {
				known, buffered = true, buffered && m.n > 0
				if note(m); m.n == 0 {
					leaf.Sends = append(leaf.Sends, m.name)
				}
			}
		}
		if known && buffered {
			leaf.Kind = contracts.Buffered
		}
	}
	received := w.eval(f, op.Value).all()
	for _, m := range received {
		switch m.kind {
		case summary.Pending:
			leaf.Kind, leaf.Loop = contracts.Self, m.name
		case summary.Chan:
			note(m)
			leaf.Receives = append(leaf.Receives, m.name)
		}
		timers = timers && isTimerOrFuture(m)
	}
	if timers && received != nil && leaf.Kind == contracts.Wait {
		leaf.Kind = contracts.Sleep
	} else if private && leaf.Kind != contracts.Self {
		w.mayJoin(leaf)
	}
}

// mayJoin notes a wait that may be another module's wait for its own goroutines.
func (w walker) mayJoin(leaf *Leaf) {
	if leaf.Func != nil && leaf.Func.Unit.Module != w.own.Module {
		leaf.node = w.node
		w.waits = append(w.waits, leaf)
	}
}

func mutexesIn(value *set) (names []string) {
	for _, m := range value.all() {
		if m.kind == summary.Mutex {
			names = append(names, m.name)
		} else if m.kind == summary.Box {
			names = append(names, mutexesIn(m.content())...)
		}
	}
	return names
}

package summarize

import (
	"go/types"
	"slices"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
)

// A builder assembles one summary.Func, for a function or for a stub.
type builder struct {
	*summarizer
	out    *summary.Func
	leaves map[leafKey]summary.Ref
}

type leafKey struct {
	kind summary.NodeKind
	name string
	n    int32
	sig  summary.Sig
	args [2]summary.Ref
}

func (s *summarizer) newBuilder(name summary.Name) builder {
	return builder{summarizer: s, out: &summary.Func{Name: name, Unit: s.unit}}
}

// node adds n, unless there is one like it already.
func (b *builder) node(n summary.Node) summary.Ref {
	key := leafKey{kind: n.Kind, name: n.Name, n: n.N, sig: n.Sig}
	shareable := copy(key.args[:], n.Args) == len(n.Args)
	if ref := b.leaves[key]; ref != 0 && shareable {
		return ref
	}
	b.out.Nodes = append(b.out.Nodes, n)
	ref := summary.Ref(len(b.out.Nodes))
	if shareable {
		if b.leaves == nil {
			b.leaves = map[leafKey]summary.Ref{}
		}
		b.leaves[key] = ref
	}
	return ref
}

func (b *builder) param(i int) summary.Ref {
	return b.node(summary.Node{Kind: summary.Param, N: int32(i)})
}

func (b *builder) named(kind summary.NodeKind, name string) summary.Ref {
	return b.node(summary.Node{Kind: kind, Name: name})
}

func (b *builder) result(op, i int) summary.Ref {
	return b.node(summary.Node{Kind: summary.Result, Sig: summary.Sig(op), N: int32(i)})
}

// stored returns what a call stores through its argument i.
func (b *builder) stored(op, i int) summary.Ref {
	return b.node(summary.Node{Kind: summary.Out, Sig: summary.Sig(op), N: int32(i)})
}

// union joins refs, which it may reorder, into a node with no union among its arguments.
func (b *builder) union(refs ...summary.Ref) summary.Ref {
	for i := 0; i < len(refs); i++ {
		if refs[i] != 0 && b.out.Nodes[refs[i]-1].Kind == summary.Union {
			refs = append(refs, b.out.Nodes[refs[i]-1].Args...)
			refs[i] = 0
		}
	}
	slices.Sort(refs)
	refs = slices.DeleteFunc(slices.Compact(refs), func(r summary.Ref) bool { return r == 0 })
	switch len(refs) {
	case 0:
		return 0
	case 1:
		return refs[0]
	}
	return b.node(summary.Node{Kind: summary.Union, Args: slices.Clone(refs)})
}

// besides returns value less the content of slot. With "all = append(all, x)" in
// many places, each would otherwise store all that the others do.
func (b *builder) besides(value summary.Ref, slot string) summary.Ref {
	if value == 0 {
		return 0
	}
	refs := []summary.Ref{value}
	if n := b.out.Nodes[value-1]; n.Kind == summary.Union {
		refs = slices.Clone(n.Args)
	}
	return b.union(slices.DeleteFunc(refs, func(r summary.Ref) bool {
		return b.out.Nodes[r-1].Kind == summary.Slot && b.out.Nodes[r-1].Name == slot
	})...)
}

func (b *builder) orElse(value, fallback summary.Ref) summary.Ref {
	if value == 0 {
		return fallback
	}
	return b.node(summary.Node{Kind: summary.OrElse, Args: []summary.Ref{value, fallback}})
}

// typed lets a value's declared type speak for it when its origin is unknown.
func (b *builder) typed(value summary.Ref, t types.Type) summary.Ref {
	if kind := b.streamKind(t); kind != "" {
		return b.orElse(value, b.named(summary.Stream, string(kind)))
	}
	return value
}

// load returns the content of a slot of type t. A channel or mutex of unknown
// origin is known by its slot, so that two uses of it can still be matched.
func (b *builder) load(slot string, t types.Type, claims []contracts.Claim) summary.Ref {
	value := b.named(summary.Slot, slot)
	if stream, ok := find(claims, contracts.RoleStream); ok && stream.Operand == contracts.Whole {
		return b.named(summary.Stream, string(stream.Kind))
	}
	held := element(t)
	if _, ok := held.Underlying().(*types.Chan); ok {
		return b.orElse(value, b.node(summary.Node{Kind: summary.Chan, Name: slot, N: summary.UnknownSize, Sig: b.chanSig(held)}))
	}
	if b.isMutex(held) {
		return b.orElse(value, b.named(summary.Mutex, slot))
	}
	return value
}

// emit adds op and returns its index.
func (b *builder) emit(op summary.Op) int {
	op.Args = trim(op.Args)
	b.out.Ops = append(b.out.Ops, op)
	return len(b.out.Ops) - 1
}

// register says that value runs on the loop of a callback claim or, if the claim
// is about its results, that they do.
func (b *builder) register(value summary.Ref, claim contracts.Claim, why string, pos summary.Pos, flags summary.OpFlags) {
	if value == 0 {
		return
	}
	if claim.Operand == contracts.Result {
		call := b.emit(summary.Op{Kind: summary.CallValue, Flags: summary.Quiet, Value: value, Sig: summary.AnySig})
		value, why = b.result(call, 0), "returned by a function that is "+why
	}
	b.emit(summary.Op{Kind: summary.Register, Flags: flags, Value: value, Loop: claim.Group.ID, Name: why, Pos: pos})
	if !slices.Contains(b.unit.Groups, *claim.Group) {
		b.unit.Groups = append(b.unit.Groups, *claim.Group)
	}
}

func trim(refs []summary.Ref) []summary.Ref {
	for len(refs) > 0 && refs[len(refs)-1] == 0 {
		refs = refs[:len(refs)-1]
	}
	if len(refs) == 0 {
		return nil
	}
	return refs
}

// grow returns refs, long enough to have an element i.
func grow(refs []summary.Ref, i int) []summary.Ref {
	return append(refs, make([]summary.Ref, max(0, i+1-len(refs)))...)
}

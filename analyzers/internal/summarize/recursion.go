package summarize

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
)

// smallSize is the largest argument for which a doubling recursion stays within a few milliseconds.
const smallSize = 20

// size returns what an integer argument says about the depth of a recursion that it may start.
func (b *funcBuilder) size(v ssa.Value, depth int) summary.Ref {
	small := func(v ssa.Value) bool { n, ok := intConstant(v); return ok && n <= smallSize }
	switch v := v.(type) {
	case *ssa.Parameter:
		return b.param(slices.Index(b.fn.Params, v))
	case *ssa.Convert:
		if isInteger(v.X.Type()) {
			return b.size(v.X, depth)
		}
	case *ssa.BinOp:
		if v.Op == token.SUB {
			return b.size(v.X, depth)
		}
		if (v.Op == token.REM || v.Op == token.AND) && small(v.Y) {
			return b.size(v.Y, depth)
		}
	case *ssa.Call:
		if builtin, ok := v.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "min" && slices.ContainsFunc(v.Call.Args, small) {
			return b.node(summary.Node{Kind: summary.Small})
		}
	case *ssa.Phi:
		if depth < 2 {
			var refs []summary.Ref
			for _, edge := range v.Edges {
				refs = append(refs, b.size(edge, depth+1))
			}
			return b.union(refs...)
		}
	}
	if small(v) {
		return b.node(summary.Node{Kind: summary.Small})
	}
	return b.node(summary.Node{Kind: summary.Inert})
}

// recursion notes a function that calls itself more than once for a number that only shrinks by steps.
func (b *funcBuilder) recursion() {
	var calls []*ssa.Call
	for _, block := range b.fn.Blocks {
		for _, instr := range block.Instrs {
			if call, ok := instr.(*ssa.Call); ok && b.callsItself(&call.Call) {
				calls = append(calls, call)
			}
		}
	}
	if len(calls) == 0 || len(calls) > 32 {
		return
	}
	var sizes []summary.Ref
	for _, call := range calls {
		shrinks, ok := b.shrinking(call)
		if !ok {
			return
		}
		for _, i := range shrinks {
			sizes = append(sizes, b.param(i))
		}
	}
	branch := slices.IndexFunc(calls, func(call *ssa.Call) bool {
		return repeats(call.Block(), nil) || slices.ContainsFunc(calls, func(other *ssa.Call) bool { return precedes(call, other) })
	})
	if branch >= 0 && !b.isMemoized(calls) {
		b.emit(summary.Op{
			Kind: summary.Slow, Slow: contracts.Recurse, Name: "a recursion that branches",
			Value: b.union(sizes...), Pos: b.position(calls[branch].Pos()),
		})
	}
}

func (b *funcBuilder) callsItself(common *ssa.CallCommon) bool {
	if fn := common.StaticCallee(); fn != nil {
		return fn == b.fn || fn.Origin() == b.fn
	}
	return b.fn.Parent() != nil && !common.IsInvoke() && localCallee(common) == b.fn
}

// shrinking returns the parameters that call lessens by subtraction. It fails if there is none, or if
// the call also moves through some data, whose size then bounds the work, as in a tree walk.
func (b *funcBuilder) shrinking(call *ssa.Call) (params []int, ok bool) {
	for i, arg := range call.Call.Args {
		param := b.fn.Params[i]
		step, isStep := arg.(*ssa.BinOp)
		_, isScalar := core(arg.Type()).(*types.Basic)
		switch {
		case isStep && step.Op == token.SUB && resolveLocal(step.X) == param && isInteger(core(arg.Type())):
			params = append(params, i)
		case !isScalar && resolveLocal(arg) != param && !isAppend(arg):
			return nil, false
		}
	}
	return params, len(params) > 0
}

func isAppend(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && call.Call.Value.Name() == "append"
}

// isMemoized reports whether the function records results, or the places that it has been, in a table.
func (b *funcBuilder) isMemoized(calls []*ssa.Call) bool {
	keyed := func(v ssa.Value) bool {
		return dependsOn(v, func(v ssa.Value) bool { p, ok := v.(*ssa.Parameter); return ok && isInteger(core(p.Type())) })
	}
	computed := func(v ssa.Value) bool {
		return dependsOn(v, func(v ssa.Value) bool { c, ok := v.(*ssa.Call); return ok && slices.Contains(calls, c) })
	}
	for _, block := range b.fn.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.MapUpdate:
				if keyed(instr.Key) {
					return true
				}
			case *ssa.Store:
				if element, ok := instr.Addr.(*ssa.IndexAddr); ok && keyed(element.Index) {
					return true
				}
			case *ssa.Call: // cache.Put(n, result)
				args := instr.Call.Args
				isKey := func(v ssa.Value) bool { return keyed(v) && !computed(v) }
				if _, builtin := instr.Call.Value.(*ssa.Builtin); !builtin && !slices.Contains(calls, instr) &&
					slices.ContainsFunc(args, isKey) && slices.ContainsFunc(args, computed) {
					return true
				}
			}
		}
	}
	return false
}

// dependsOn reports whether v is computed from a value that satisfies match.
func dependsOn(v ssa.Value, match func(ssa.Value) bool) bool {
	seen := map[ssa.Value]bool{}
	for work := []ssa.Value{v}; len(work) > 0; work = work[1:] {
		v := work[0]
		if v == nil || seen[v] {
			continue
		}
		seen[v] = true
		if match(v) {
			return true
		}
		if variable, ok := v.(*ssa.Alloc); ok {
			work = append(work, storedIn(variable)...)
		} else if instr, ok := v.(ssa.Instruction); ok {
			for _, operand := range instr.Operands(nil) {
				work = append(work, *operand)
			}
		}
	}
	return false
}

// storedIn returns the values stored in a variable, or in its fields and elements.
func storedIn(addr ssa.Value) (values []ssa.Value) {
	for _, referrer := range *addr.Referrers() {
		switch referrer := referrer.(type) {
		case *ssa.Store:
			values = append(values, referrer.Val)
		case *ssa.FieldAddr:
			values = append(values, storedIn(referrer)...)
		case *ssa.IndexAddr:
			values = append(values, storedIn(referrer)...)
		}
	}
	return values
}

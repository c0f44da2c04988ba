package summarize

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
)

// call returns the index of the operation for instr, or -1 if the call can do nothing of interest.
func (b *funcBuilder) call(instr ssa.CallInstruction) int {
	if i, ok := b.ops[instr]; ok {
		return i
	}
	b.ops[instr] = -1
	common := instr.Common()
	if mutex, method := b.mutexCall(common); mutex != nil {
		b.lock(instr, mutex, method)
		return -1
	}
	op, args, c := b.target(common)
	if has(c.claims, contracts.RoleFormats) {
		b.formats(instr)
	}
	if _, inline := instr.(*ssa.Call); inline && has(c.claims, contracts.RoleSuspends) {
		b.suspends = append(b.suspends, instr)
	}
	if op.Kind == summary.Nop {
		return -1
	}
	if _, ok := instr.(*ssa.Go); ok {
		op.Flags |= summary.Spawned
	}
	// The operation needs its place first: in a loop, its arguments may be its own result.
	b.emitFor(instr, op)
	i := b.ops[instr]

	passes := false
	refs := make([]summary.Ref, len(args))
	for j, arg := range args {
		if isInteger(arg.Type()) {
			if op.Kind == summary.Call && c.stub == nil || op.Kind == summary.CallValue && localCallee(common) != nil {
				refs[j] = b.size(arg, 0)
			}
		} else if c.stub == nil || usesParam(c.stub, j) {
			refs[j] = b.narrowed(b.argument(common, j, arg), arg, instr)
			passes = passes || refs[j] != 0
		}
	}
	if typeArgs := b.typeArgsOf(common); len(typeArgs) > 0 && c.stub == nil {
		refs, passes = append(refs, typeArgs...), true
	}
	b.out.Ops[i].Args = trim(refs)
	switch op.Kind {
	case summary.Call:
		if !passes {
			b.idle = append(b.idle, i)
		}
	case summary.Invoke:
		receiver := b.narrowed(b.receiver(common.Value), common.Value, instr)
		b.out.Ops[i].Value = receiver
	case summary.CallValue:
		callee := b.value(common.Value)
		b.out.Ops[i].Value = callee
		b.rangeOverFunc(i, common)
	}
	return i
}

// target returns the operation for a call, less its values, and the arguments that go with it.
func (b *funcBuilder) target(common *ssa.CallCommon) (summary.Op, []ssa.Value, callee) {
	if common.IsInvoke() {
		c, _ := b.calleeOf(common.Method, common.Value.Type())
		b.switches(c.claims, common.Args)
		if c.stub != nil {
			return summary.Op{Kind: summary.Call, Name: string(c.name)}, append([]ssa.Value{common.Value}, common.Args...), c
		}
		if !b.followed(common.Value.Type()) {
			return summary.Op{}, nil, c
		}
		op := summary.Op{Kind: summary.Invoke, Name: common.Method.Name(), Sig: b.funcSig(common.Signature())}
		// What a framework hands to its callbacks is of unknown origin, but its contract covers it.
		if owner := contracts.Owner(common.Value.Type()); owner != nil && b.packageOf(owner.Pkg()).contract.Trusted() {
			op.Flags = summary.Guessed
		}
		return op, common.Args, c
	}
	switch fn := common.Value.(type) {
	case *ssa.Builtin:
		return summary.Op{}, nil, callee{}
	case *ssa.Function:
		// The function of a method expression takes its receiver differently, and goes as a value.
		if obj, ok := fn.Object().(*types.Func); ok && !strings.HasPrefix(fn.Synthetic, "thunk") {
			c, args := callee{}, common.Args
			if obj.Signature().Recv() == nil {
				c, _ = b.calleeOf(obj)
			} else {
				args = slices.Clone(args)
				c, args[0] = b.methodCallee(obj, args[0])
			}
			b.switches(c.claims, args)
			if c.name == "" {
				return summary.Op{}, nil, c
			}
			return summary.Op{Kind: summary.Call, Name: string(c.name)}, args, c
		}
		if fn.Parent() == nil && fn.Object() == nil { // the initializer of an import, or a declared init
			return summary.Op{}, nil, callee{}
		}
	}
	return summary.Op{Kind: summary.CallValue, Sig: b.funcSig(common.Signature())}, common.Args, callee{}
}

// methodCallee resolves a method of recv, and returns the receiver to pass: SSA has
// by now selected the embedded fields, which a contract may need to see past.
func (b *funcBuilder) methodCallee(fn *types.Func, recv ssa.Value) (callee, ssa.Value) {
	values := []ssa.Value{recv}
	for v := recv; ; {
		if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
			v = load.X
		}
		base, field, ok := fieldOf(v)
		if !ok || !field.Embedded() {
			break
		}
		// An explicit x.Embedded.M() gets past an M of x's own, and with it past that method's contract.
		if found, _, _ := types.LookupFieldOrMethod(base.Type(), true, fn.Pkg(), fn.Name()); found == nil || found.Pos() != fn.Pos() {
			break
		}
		v = base
		values = append(values, base)
	}
	slices.Reverse(values)
	through := make([]types.Type, len(values))
	for i, v := range values {
		through[i] = v.Type()
	}
	c, depth := b.calleeOf(fn, through...)
	if depth < len(values) && b.packageOf(fn.Pkg()).trusted {
		recv = values[depth]
	}
	return c, recv
}

func usesParam(stub *summary.Func, i int) bool {
	return slices.ContainsFunc(stub.Nodes, func(n summary.Node) bool { return n.Kind == summary.Param && int(n.N) == i })
}

func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// rangeOverFunc makes sure that the body of such a loop counts even when nothing is known of
// the iterator. A standard iterator stands for its elements, so those are the body's arguments.
func (b *funcBuilder) rangeOverFunc(i int, common *ssa.CallCommon) {
	if len(common.Args) != 1 {
		return
	}
	closure, ok := common.Args[0].(*ssa.MakeClosure)
	if !ok || !isLoopBody(closure.Fn.(*ssa.Function)) {
		return
	}
	op := &b.out.Ops[i]
	op.Pos = b.position(closure.Fn.Pos())
	op.Flags |= summary.Guessed
	body := summary.Op{Kind: summary.CallValue, Pos: op.Pos, Sig: summary.AnySig, Value: op.Args[0], Args: []summary.Ref{op.Value, op.Value}}
	b.ops[closure] = b.emit(body)
}

// switches notes the settings that turn a contract's loop on or off.
func (b *funcBuilder) switches(claims []contracts.Claim, args []ssa.Value) {
	for _, claim := range claims {
		list := &b.unit.On
		if claim.Role == contracts.RoleUnless {
			list = &b.unit.Off
		} else if claim.Role != contracts.RoleIf {
			continue
		}
		if claim.Text == "" || slices.ContainsFunc(args, func(arg ssa.Value) bool { return mentions(arg, claim.Text) }) {
			*list = append(*list, claim.Group.ID)
		}
	}
}

// mentions reports whether v is a constant that contains text, or is put together from one.
func mentions(v ssa.Value, text string) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return v.Value != nil && v.Value.Kind() != constant.Unknown && strings.Contains(v.Value.ExactString(), text)
	case *ssa.BinOp:
		return mentions(v.X, text) || mentions(v.Y, text)
	case *ssa.Call:
		return slices.ContainsFunc(v.Call.Args, func(arg ssa.Value) bool { _, ok := arg.(*ssa.Const); return ok && mentions(arg, text) })
	}
	return slices.ContainsFunc(variadic(v), func(arg ssa.Value) bool { return mentions(arg, text) })
}

// variadic returns the arguments that a call site packed into v, if it did.
func variadic(v ssa.Value) []ssa.Value {
	if slice, ok := v.(*ssa.Slice); ok {
		if array, ok := slice.X.(*ssa.Alloc); ok {
			return storedIn(array)
		}
	}
	return nil
}

// formats adds the calls that a function like fmt.Sprintf makes of its arguments' methods. Going by
// their static types spares the summary a boxed value for everything that is ever printed.
func (b *funcBuilder) formats(instr ssa.CallInstruction) {
	args := instr.Common().Args
	if _, spawned := instr.(*ssa.Go); spawned || len(args) == 0 {
		return
	}
	if len(args) > 1 {
		if format, ok := args[len(args)-2].(*ssa.Const); ok && format.Value != nil && !textVerb.MatchString(format.Value.ExactString()) {
			return
		}
	}
	for _, arg := range variadic(args[len(args)-1]) {
		box, ok := arg.(*ssa.MakeInterface)
		if !ok {
			continue
		}
		if owner := contracts.Owner(box.X.Type()); owner == nil || b.packageOf(owner.Pkg()).trusted {
			continue
		}
		for _, name := range []string{"Error", "String"} {
			obj, path, _ := types.LookupFieldOrMethod(box.X.Type(), false, nil, name)
			if fn, ok := obj.(*types.Func); ok && fn.Signature().Params().Len() == 0 {
				if m := b.method(box.X.Type(), fn, path); m.Func != "" {
					b.idle = append(b.idle, b.emit(summary.Op{Kind: summary.Call, Name: string(m.Func), Pos: b.position(b.posOf(instr))}))
				}
				break
			}
		}
	}
}

// textVerb matches the verbs that print a value by its String or Error method.
var textVerb = regexp.MustCompile(`%[-+ 0-9.*\[\]]*[svqxXw]`)

// suspended quiets all that follows a call which hands the terminal over.
func (b *funcBuilder) suspended() {
	for _, suspend := range b.suspends {
		for instr, i := range b.ops {
			if i >= 0 && suspend.Block().Dominates(instr.Block()) && precedes(suspend, instr) {
				b.out.Ops[i].Flags |= summary.Quiet
			}
		}
	}
}

// onlyStore returns the value stored at addr, if exactly one is stored there directly.
func onlyStore(addr ssa.Value) ssa.Value {
	var value ssa.Value
	for _, referrer := range *addr.Referrers() {
		if store, ok := referrer.(*ssa.Store); ok && store.Addr == addr {
			if value != nil {
				return nil
			}
			value = store.Val
		}
	}
	return value
}

// localCallee returns the function literal that a call reaches through a variable assigned only once.
func localCallee(common *ssa.CallCommon) *ssa.Function {
	v := resolveLocal(common.Value)
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	if fn, ok := v.(*ssa.Function); ok && fn.Parent() != nil {
		return fn
	}
	return nil
}

// resolveLocal sees through conversions, and through loads of a variable, or of a
// field of a new struct, that this function assigns only once.
func resolveLocal(v ssa.Value) ssa.Value {
	for range 8 {
		var next ssa.Value
		switch v := v.(type) {
		case *ssa.ChangeType:
			next = v.X
		case *ssa.UnOp:
			if v.Op == token.MUL {
				next = loaded(v.X)
			}
		}
		if next == nil {
			break
		}
		v = next
	}
	return v
}

func loaded(addr ssa.Value) ssa.Value {
	switch addr := addr.(type) {
	case *ssa.Alloc:
		return onlyStore(addr)
	case *ssa.FreeVar:
		if variable := captured(addr); variable != nil {
			return onlyStore(variable)
		}
	case *ssa.FieldAddr:
		base := resolveLocal(addr.X)
		if base.Referrers() == nil {
			return nil
		}
		for _, referrer := range *base.Referrers() {
			if twin, ok := referrer.(*ssa.FieldAddr); ok && twin.Field == addr.Field && twin.Block().Dominates(addr.Block()) {
				if value := onlyStore(twin); value != nil {
					return value
				}
			}
		}
	}
	return nil
}

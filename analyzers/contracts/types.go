package contracts

import "go/types"

// NameOf returns the name by which a contract knows fn: "Name" or "Type.Method".
func NameOf(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if owner := Owner(recv.Type()); owner != nil {
			return owner.Name() + "." + fn.Name()
		}
	}
	return fn.Name()
}

// Owner returns the declaration of the named type that t is or points to, or nil.
func Owner(t types.Type) *types.TypeName {
	t = types.Unalias(t)
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// HoldsFunc reports whether t is a function type, or a slice, map or channel of them.
func HoldsFunc(t types.Type) bool {
	for range 4 { // a recursive type has no end
		switch u := t.Underlying().(type) {
		case *types.Signature:
			return true
		case interface{ Elem() types.Type }:
			t = u.Elem()
		default:
			return false
		}
	}
	return false
}

package flow

import (
	"slices"
	"strings"

	"github.com/loopcheck/loopcheck/analyzers/contracts"
	"github.com/loopcheck/loopcheck/analyzers/internal/summary"
)

// A resolution is all that a call can lead to.
type resolution struct {
	targets []target
	streams []member // on which the call does I/O
	known   bool     // false if nothing at all is known of the callee
}

func (s *solver) resolve(f *frame, op *summary.Op) (r resolution) {
	arg := func(i int) *set {
		if i >= len(op.Args) {
			return nil
		}
		return s.eval(f, op.Args[i])
	}
	switch op.Kind {
	case summary.Call:
		r.known = true
		if fn := s.lookup(f.fn.Unit, summary.Name(op.Name)); fn != nil {
			r.targets = []target{{fn: fn, arg: arg}}
		}
	case summary.CallValue:
		s.resolveValue(&r, s.eval(f, op.Value).all(), op.Sig, arg)
	case summary.Invoke:
		for _, m := range s.eval(f, op.Value).all() {
			r.known = r.known || m.kind != summary.Chan
			if m.kind == summary.Box {
				s.resolveMethod(&r, m, op, arg)
			} else if (m.kind == summary.Stream || m.kind == summary.Pending) && doesIO(op.Name) {
				r.streams = append(r.streams, m)
			}
		}
	}
	return r
}

func (s *solver) resolveValue(r *resolution, members []member, sig summary.Sig, arg func(int) *set) {
	for _, m := range members {
		r.known = r.known || m.kind != summary.Chan
		switch {
		case m.kind == summary.Box: // a func type with methods, on its way through generic code
			s.resolveValue(r, m.inside(), sig, arg)
		case m.kind == summary.Stream && m.name == string(contracts.Sleep) && sig.Generic() == 0:
			r.streams = append(r.streams, m) // a timer in the form of a function
		case m.kind == summary.Closure && (m.n == summary.Unbound || sig.Fits(m.fn.Sig)):
			t := target{fn: m.fn, closure: m.object, arg: arg, binding: m.binding}
			if m.n == summary.Bound {
				t.closure, t.arg = nil, withReceiver(m.content, arg)
			}
			r.targets = append(r.targets, t)
		}
	}
}

func (s *solver) resolveMethod(r *resolution, box member, op *summary.Op, arg func(int) *set) {
	methods := box.table().Methods
	if i := slices.IndexFunc(methods, func(m summary.Method) bool { return m.Name == op.Name }); i >= 0 {
		if t := s.methodTarget(box, methods[i], arg); t.fn != nil && op.Sig.Fits(t.fn.Sig) {
			r.targets = append(r.targets, t)
		}
	}
}

func (s *solver) methodTarget(box member, m summary.Method, arg func(int) *set) target {
	receiver := box.content
	if m.Field != "" {
		receiver = func() *set { return s.stored(m.Field) }
	}
	return target{fn: s.lookup(box.unit, m.Func), arg: withReceiver(receiver, arg), binding: box.binding}
}

func withReceiver(receiver func() *set, arg func(int) *set) func(int) *set {
	return func(i int) *set {
		if i == 0 {
			return receiver()
		}
		return arg(i - 1)
	}
}

// ioMethods are the beginnings of the names of the methods that make a stream wait.
// Walk and Wait belong to no real stream: contracts use them for whole trees and for futures.
var ioMethods = []string{"Read", "Write", "Flush", "Sync", "Accept", "Open", "Handshake", "RoundTrip", "Walk", "Wait"}

func doesIO(method string) bool {
	return slices.ContainsFunc(ioMethods, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

// isTimerOrFuture reports whether m is one of the streams that take the form of a channel.
func isTimerOrFuture(m member) bool {
	return m.kind == summary.Pending || m.kind == summary.Stream && m.name == string(contracts.Sleep)
}

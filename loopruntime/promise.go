package loopruntime

import "errors"

// A Promise is a value, or an error, that a loop will have later. Its handlers
// run as microtasks, in the order in which Node would run them. Only the loop's
// callbacks may use it, but for [Promise.Await].
//
// A handler that panics rejects its promise with a [PanicError]. A rejected
// promise that has no handler when the ticks and microtasks run out is a
// [RejectionError].
type Promise[T any] struct {
	promise
	value T
}

// promise is the part of a Promise that does not depend on its type.
type promise struct {
	loop      *Loop
	scope     *scope     // that made it, and answers for its rejection
	rejection *rejection // nil if fulfilled
	last      *reaction  // of a circular list
	settled   bool
	handled   bool
}

// A reaction is a microtask that waits for a promise to settle.
type reaction struct {
	runner runner
	scope  *scope
	next   *reaction
}

// A rejection is an error and its source. It is shared down a chain.
type rejection struct {
	err error
	pcs []uintptr
}

const rejectionDepth = 32

var errNilRejection = errors.New("loopruntime: promise rejected with a nil error")

// rejectHere blames the present stack.
func rejectHere(err error) *rejection {
	if err == nil {
		err = errNilRejection
	}
	return &rejection{err, callers(rejectionDepth)}
}

// rejectFrom blames the function that has returned err.
func rejectFrom(r runner, err error) *rejection {
	return &rejection{err, []uintptr{r.entry() + 1}} // as a return address, which points past its instruction
}

func (r *rejection) error() error {
	if r == nil {
		return nil
	}
	return r.err
}

func (p *promise) init(l *Loop) { p.loop, p.scope = l, l.traced(l.scope) }

func newPromise[T any](l *Loop) *Promise[T] {
	p := new(Promise[T])
	p.init(l)
	return p
}

// settle rejects p, or fulfils it if r is nil. Only the first call counts.
func (p *promise) settle(r *rejection) {
	if p.settled {
		return
	}
	p.settled, p.rejection = true, r
	l := p.loop
	if r != nil && !p.handled {
		l.rejections = append(l.rejections, p)
	}
	last := p.last
	if last == nil {
		return
	}
	p.last = nil
	re := last.next
	last.next = nil
	for re != nil {
		l.microtasks.push(re.runner, re.scope, l.now, KindMicrotask)
		re.next, re = nil, re.next
	}
}

func (p *Promise[T]) fulfil(v T) {
	if !p.settled {
		p.value = v
		p.settle(nil)
	}
}

// follow settles p as from has settled.
func (p *Promise[T]) follow(from *Promise[T]) {
	if from.rejection != nil {
		p.settle(from.rejection)
	} else {
		p.fulfil(from.value)
	}
}

// subscribe runs r as a microtask once p has settled, using re to wait.
func (p *promise) subscribe(re *reaction, r runner, s *scope) {
	p.handled = true
	if p.settled {
		p.loop.microtasks.push(r, s, p.loop.now, KindMicrotask)
		return
	}
	re.runner, re.scope, re.next = r, s, re
	if p.last != nil {
		re.next, p.last.next = p.last.next, re
	}
	p.last = re
}

// rescue, when deferred, turns a handler's panic into p's rejection.
func (p *promise) rescue() {
	if v := recover(); v != nil {
		p.settle(&rejection{err: newPanicError(v)})
	}
}

// reportRejections fails the scope of each promise that still has no handler.
func (l *Loop) reportRejections() {
	for _, p := range l.rejections {
		if !p.handled && l.running() { // a cancelled job is not why the loop ends
			l.fail(p.scope, &RejectionError{Err: p.rejection.err, Stack: formatStack(p.rejection.pcs)})
		}
	}
	l.rejections = nil
}

// NewPromise returns a pending promise and the functions that settle it. They
// must be called on the loop, and only the first call counts.
//
//loopcheck:nonblocking it only allocates
func NewPromise[T any](l *Loop) (p *Promise[T], resolve func(T), reject func(error)) {
	p = newPromise[T](l)
	return p, p.fulfil, func(err error) { p.settle(rejectHere(err)) }
}

// Resolve returns a promise that is fulfilled with v.
//
//loopcheck:nonblocking it only allocates
func Resolve[T any](l *Loop, v T) *Promise[T] {
	p := newPromise[T](l)
	p.value, p.settled = v, true
	return p
}

// Reject returns a promise that is rejected with err.
//
//loopcheck:nonblocking it only allocates
func Reject[T any](l *Loop, err error) *Promise[T] {
	p := newPromise[T](l)
	p.settle(rejectHere(err))
	return p
}

// A link is a promise that a handler of type F derives from another. It is its
// own reaction, so that a step of a chain is one allocation.
type link[T, U, F any] struct {
	Promise[U]
	reaction reaction
	source   *Promise[T]
	handler  F
}

func (k *link[T, U, F]) attach(source *Promise[T], handler F, r runner) *Promise[U] {
	k.init(source.loop)
	k.source, k.handler = source, handler
	source.subscribe(&k.reaction, r, k.scope)
	return &k.Promise
}

// detach lets go of the source, so that a chain's end does not keep all of it.
func (k *link[T, U, F]) detach() *Promise[T] {
	source := k.source
	k.source = nil
	return source
}

func (k *link[T, U, F]) entry() uintptr { return entryOf(k.handler) }

// conclude settles the link with what its handler r returned.
func (k *link[T, U, F]) conclude(r runner, v U, err error) {
	if err != nil {
		k.settle(rejectFrom(r, err))
	} else {
		k.fulfil(v)
	}
}

// Then calls f with p's value, and returns a promise of f's result. If p is
// rejected, so is the result, and f is not called.
//
//loopcheck:callback f
//loopcheck:nonblocking it only queues f
func Then[T, U any](p *Promise[T], f func(T) (U, error)) *Promise[U] {
	k := new(thenLink[T, U])
	return k.attach(p, f, k)
}

type thenLink[T, U any] struct {
	link[T, U, func(T) (U, error)]
}

func (k *thenLink[T, U]) run(*Loop) {
	source := k.detach()
	if source.rejection != nil {
		k.settle(source.rejection)
		return
	}
	defer k.rescue()
	v, err := k.handler(source.value)
	k.conclude(k, v, err)
}

// Catch calls f with p's error, and returns a promise of f's result. If p is
// fulfilled, so is the result, and f is not called.
//
//loopcheck:callback f
//loopcheck:nonblocking it only queues f
func Catch[T any](p *Promise[T], f func(error) (T, error)) *Promise[T] {
	k := new(catchLink[T])
	return k.attach(p, f, k)
}

type catchLink[T any] struct {
	link[T, T, func(error) (T, error)]
}

func (k *catchLink[T]) run(*Loop) {
	source := k.detach()
	if source.rejection == nil {
		k.fulfil(source.value)
		return
	}
	defer k.rescue()
	v, err := k.handler(source.rejection.err)
	k.conclude(k, v, err)
}

// Chain is [Then] for an f that returns a promise: the result settles as that
// promise does.
//
//loopcheck:callback f
//loopcheck:nonblocking it only queues f
func Chain[T, U any](p *Promise[T], f func(T) *Promise[U]) *Promise[U] {
	k := new(chainLink[T, U])
	return k.attach(p, f, k)
}

// A chainLink runs three times, as adopting a promise does in JavaScript: to
// call the handler, to subscribe to its promise, and to follow that.
type chainLink[T, U any] struct {
	link[T, U, func(T) *Promise[U]]
	inner      *Promise[U]
	subscribed bool
}

var (
	errNilPromise     = errors.New("loopruntime: handler returned a nil promise")
	errChainCycle     = errors.New("loopruntime: handler returned the promise that waits for it")
	errForeignPromise = errors.New("loopruntime: promise belongs to another loop")
)

func (k *chainLink[T, U]) run(l *Loop) {
	switch {
	case k.inner == nil:
		k.call(l)
	case !k.subscribed:
		k.subscribed = true
		k.inner.subscribe(&k.reaction, k, k.scope)
	default:
		k.follow(k.inner)
		k.inner = nil
	}
}

func (k *chainLink[T, U]) call(l *Loop) {
	source := k.detach()
	if source.rejection != nil {
		k.settle(source.rejection)
		return
	}
	defer k.rescue()
	switch inner := k.handler(source.value); {
	case inner == nil:
		k.settle(rejectFrom(k, errNilPromise))
	case inner == &k.Promise:
		k.settle(rejectFrom(k, errChainCycle))
	case inner.loop != l:
		k.settle(rejectFrom(k, errForeignPromise))
	default:
		k.inner = inner
		l.microtasks.push(k, k.scope, l.now, KindMicrotask)
	}
}

// Finally calls f once p has settled, and returns a promise that settles as p did.
//
//loopcheck:callback f
//loopcheck:nonblocking it only queues f
func Finally[T any](p *Promise[T], f func()) *Promise[T] {
	k := new(finallyLink[T])
	return k.attach(p, f, k)
}

// A finallyLink settles two microtasks after its handler, as in JavaScript.
type finallyLink[T any] struct {
	link[T, T, func()]
	runs uint8
}

func (k *finallyLink[T]) run(l *Loop) {
	switch k.runs++; k.runs {
	case 1:
		defer k.rescue()
		k.handler()
	case 3:
		k.follow(k.detach())
		return
	}
	l.microtasks.push(k, k.scope, l.now, KindMicrotask)
}

// OnSettled ends a chain: it calls f with p's value or error, which counts as
// handling a rejection. A panic in f is that of an ordinary callback.
//
//loopcheck:callback f
//loopcheck:nonblocking it only queues f
func (p *Promise[T]) OnSettled(f func(T, error)) {
	e := &chainEnd[T]{source: p, handler: f}
	p.subscribe(&e.reaction, e, p.loop.traced(p.loop.scope))
}

type chainEnd[T any] struct {
	reaction reaction
	source   *Promise[T]
	handler  func(T, error)
}

func (e *chainEnd[T]) run(*Loop)      { e.handler(e.source.value, e.source.rejection.error()) }
func (e *chainEnd[T]) entry() uintptr { return entryOf(e.handler) }

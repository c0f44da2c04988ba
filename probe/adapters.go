package probe

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// The adapters describe each framework by its methods, so that they import none.
// Every type argument is inferred.

// A TeaModel is a tea.Model of Bubble Tea v1 or v2.
type TeaModel[Model, Msg, Cmd, View any] interface {
	Init() Cmd
	Update(Msg) (Model, Cmd)
	View() View
}

// BubbleTea returns a model that runs the Init, Update and View of m, and of the
// models that follow from it, as callbacks of l. An update is labelled with its
// message's type. [Unwrap] gets the final model back.
//
//	tea.NewProgram(probe.BubbleTea(p.Loop("ui"), model{}))
func BubbleTea[Model, Msg, Cmd, View any](l *Loop, m TeaModel[Model, Msg, Cmd, View]) TeaModel[Model, Msg, Cmd, View] {
	return &teaModel[Model, Msg, Cmd, View]{loop: l, inner: m, labels: map[reflect.Type]string{}}
}

// Unwrap returns the model inside one from [BubbleTea], such as the result of
// tea.Program.Run. It returns any other model as it is.
func Unwrap[Model any](m Model) Model {
	if w, ok := any(m).(interface{ unwrap() Model }); ok {
		return w.unwrap()
	}
	return m
}

type teaModel[Model, Msg, Cmd, View any] struct {
	loop   *Loop
	inner  TeaModel[Model, Msg, Cmd, View]
	labels map[reflect.Type]string
}

func (m *teaModel[Model, Msg, Cmd, View]) Init() (cmd Cmd) {
	m.loop.Do("Init", func() { cmd = m.inner.Init() })
	return cmd
}

func (m *teaModel[Model, Msg, Cmd, View]) Update(msg Msg) (next Model, cmd Cmd) {
	t := reflect.TypeOf(msg)
	label, ok := m.labels[t]
	if !ok {
		label = fmt.Sprintf("Update(%v)", t)
		m.labels[t] = label
	}
	m.loop.Do(label, func() { next, cmd = m.inner.Update(msg) })
	inner, ok := any(next).(TeaModel[Model, Msg, Cmd, View])
	if !ok { // nil, which is for Bubble Tea to deal with
		return next, cmd
	}
	m.inner = inner
	return any(m).(Model), cmd
}

func (m *teaModel[Model, Msg, Cmd, View]) View() (view View) {
	m.loop.Do("View", func() { view = m.inner.View() })
	return view
}

func (m *teaModel[Model, Msg, Cmd, View]) unwrap() Model { return any(m.inner).(Model) }

// Tview watches a tview application with a [Loop.Heartbeat], as no hook surrounds
// its callbacks. Call it before or during Run.
//
//	defer probe.Tview(p.Loop("ui"), app)()
func Tview[App interface{ QueueUpdate(func()) App }](l *Loop, app App) (stop func()) {
	return l.Heartbeat(func(beat func()) { app.QueueUpdate(beat) })
}

// A GnetHandler is a gnet.EventHandler of gnet v2.
type GnetHandler[Engine, Conn, Action any] interface {
	OnBoot(Engine) Action
	OnShutdown(Engine)
	OnOpen(Conn) ([]byte, Action)
	OnClose(Conn, error) Action
	OnTraffic(Conn) Action
	OnTick() (time.Duration, Action)
}

// A GnetLoop is a gnet.EventLoop.
type GnetLoop[Runnable any] interface {
	Execute(context.Context, Runnable) error
}

// Gnet returns a handler that runs the OnOpen, OnTraffic and OnClose of h as
// callbacks. Each of gnet's event loops becomes a loop of p, "name/1" and so on,
// at its first connection. It also gets a [Loop.Heartbeat] until shutdown, since a
// Runnable or an AsyncCallback does not pass through the handler.
//
//	gnet.Run(probe.Gnet(p, "echo", server), addr)
func Gnet[Engine any, Conn interface{ EventLoop() EventLoop }, Action any, EventLoop GnetLoop[Runnable], Runnable any](
	p *Probe, name string, h GnetHandler[Engine, Conn, Action],
) GnetHandler[Engine, Conn, Action] {
	loops := &gnetLoops[Runnable]{probe: p, name: name}
	return &gnetHandler[Engine, Conn, Action]{
		GnetHandler: h,
		loopOf:      func(c Conn) *Loop { return loops.get(c.EventLoop()) },
		setRunning:  loops.setRunning,
	}
}

type gnetHandler[Engine, Conn, Action any] struct {
	GnetHandler[Engine, Conn, Action]
	loopOf     func(Conn) *Loop
	setRunning func(bool)
}

func (h *gnetHandler[Engine, Conn, Action]) OnBoot(e Engine) Action {
	h.setRunning(true)
	return h.GnetHandler.OnBoot(e)
}

func (h *gnetHandler[Engine, Conn, Action]) OnShutdown(e Engine) {
	h.setRunning(false)
	h.GnetHandler.OnShutdown(e)
}

func (h *gnetHandler[Engine, Conn, Action]) OnOpen(c Conn) (out []byte, action Action) {
	h.loopOf(c).Do("OnOpen", func() { out, action = h.GnetHandler.OnOpen(c) })
	return out, action
}

func (h *gnetHandler[Engine, Conn, Action]) OnTraffic(c Conn) (action Action) {
	h.loopOf(c).Do("OnTraffic", func() { action = h.GnetHandler.OnTraffic(c) })
	return action
}

func (h *gnetHandler[Engine, Conn, Action]) OnClose(c Conn, err error) (action Action) {
	h.loopOf(c).Do("OnClose", func() { action = h.GnetHandler.OnClose(c, err) })
	return action
}

// gnetLoops learns of gnet's event loops from their connections; gnet lists none.
type gnetLoops[Runnable any] struct {
	probe *Probe
	name  string
	known sync.Map // GnetLoop to *Loop

	// Held while posting too: after shutdown, gnet closes the descriptor that a
	// post writes to.
	mu      sync.Mutex
	running bool
	count   int
	stops   []func()
}

//loopcheck:nonblocking the lock is held only to queue a task
func (g *gnetLoops[Runnable]) get(el GnetLoop[Runnable]) *Loop {
	if l, ok := g.known.Load(el); ok {
		return l.(*Loop)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.count++
	l := g.probe.Loop(fmt.Sprintf("%s/%d", g.name, g.count))
	g.known.Store(el, l)
	if g.running {
		g.stops = append(g.stops, l.Heartbeat(func(beat func()) { g.post(el, beat) }))
	}
	return l
}

func (g *gnetLoops[Runnable]) post(el GnetLoop[Runnable], beat func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if task, ok := any(gnetBeat(beat)).(Runnable); ok && g.running {
		_ = el.Execute(context.Background(), task) // fails only once shutdown has begun
	}
}

func (g *gnetLoops[Runnable]) setRunning(running bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running = running
	for _, stop := range g.stops {
		stop()
	}
	g.stops = nil
}

type gnetBeat func()

func (b gnetBeat) Run(context.Context) error {
	b()
	return nil
}

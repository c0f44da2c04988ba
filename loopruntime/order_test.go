package loopruntime_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

// A node is a statement or promise of a recorded program; see testdata/README.md.
type node struct {
	Op            string
	ID, Ms, N, Of int
	Body, Ps      []*node
}

func TestNodeOrder(t *testing.T) {
	f, err := os.Open("testdata/node-order.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	lines, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for dec := json.NewDecoder(lines); dec.More(); count++ {
		var c struct {
			Program *node
			Order   string
		}
		if err := dec.Decode(&c); err != nil {
			t.Fatal(err)
		}
		// An observed loop takes other paths, and must keep the same order.
		for mode, option := range map[string]loopruntime.Option{"plain": nil, "observed": new(recorder).option()} {
			synctest.Test(t, func(t *testing.T) {
				if got := replay(t, c.Program, option); got != c.Order {
					t.Errorf("line %d, %s:\n got %s\nwant %s", count+1, mode, got, c.Order)
				}
			})
		}
	}
	if count != 400 {
		t.Errorf("replayed %d programs, want 400", count)
	}
}

func replay(t *testing.T, program *node, option loopruntime.Option) string {
	p := &player{stops: map[int]func() bool{}}
	run(t, func(l *loopruntime.Loop) {
		p.loop = l
		l.Immediate(func() { p.fire(program) })
	}, option, loopruntime.OnError(func(err error) {
		if !errors.Is(err, errBoom) {
			t.Error(err)
		}
	}))
	return strings.Join(p.order, " ")
}

type player struct {
	loop  *loopruntime.Loop
	order []string
	stops map[int]func() bool
}

func (p *player) fire(n *node) {
	p.order = append(p.order, strconv.Itoa(n.ID))
	for _, s := range n.Body {
		p.execute(s)
	}
}

func (p *player) execute(n *node) {
	l, delay := p.loop, time.Duration(n.Ms)*time.Millisecond
	fire := func() { p.fire(n) }
	switch n.Op {
	case "tick":
		l.NextTick(fire)
	case "micro":
		l.Microtask(fire)
	case "immediate":
		p.stops[n.ID] = l.Immediate(fire).Stop
	case "timeout":
		p.stops[n.ID] = l.After(delay, fire).Stop
	case "interval":
		var timer *loopruntime.Timer
		left := n.N
		timer = l.Every(delay, func() {
			if left--; left == 0 {
				timer.Stop()
			}
			fire()
		})
		p.stops[n.ID] = timer.Stop
	case "cancel":
		if stop := p.stops[n.Of]; stop != nil {
			stop()
		}
	case "promise":
		p.promise(n.Ps[0]).OnSettled(func(value, error) { fire() })
	default:
		panic("unknown statement " + n.Op)
	}
}

// A value is what the programs' promises hold. It is a list of itself, so that the
// result of All can be combined again without a Then, which would cost a microtask.
type value []value

func (p *player) promise(n *node) *loopruntime.Promise[value] {
	l := p.loop
	switch n.Op {
	case "ok":
		return loopruntime.Resolve(l, value{})
	case "fail":
		return loopruntime.Reject[value](l, errBoom)
	case "later":
		later, resolve, _ := loopruntime.NewPromise[value](l)
		l.Immediate(func() { resolve(nil) })
		return later
	case "then":
		return loopruntime.Then(p.promise(n.Ps[0]), func(value) (value, error) { p.fire(n); return nil, nil })
	case "catch":
		return loopruntime.Catch(p.promise(n.Ps[0]), func(error) (value, error) { p.fire(n); return nil, nil })
	case "adopt":
		return loopruntime.Chain(p.promise(n.Ps[0]), func(value) *loopruntime.Promise[value] {
			p.fire(n)
			return p.promise(n.Ps[1])
		})
	}
	var ps []*loopruntime.Promise[value]
	for _, q := range n.Ps {
		ps = append(ps, p.promise(q))
	}
	switch n.Op {
	case "race":
		return loopruntime.Race(l, ps...)
	case "all":
		return loopruntime.AllAs[value](l, ps)
	}
	panic("unknown promise " + n.Op)
}

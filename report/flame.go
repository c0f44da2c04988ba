package report

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// labelsPerTree bounds the callbacks that a tree tells apart, as each repeats the stacks below it.
const labelsPerTree = 12

// A forest holds the flame graphs: a tree for each culprit on the page, one for
// the other culprits, one for excused stalls and one for each wider profile.
// Their roots are its first nodes, in that order.
//
// It is grown widest frame first, so frames too narrow for the page cost nothing.
type forest struct {
	culprits []*culprit
	wholes   []float64 // for each tree, the weight of the graph that it is part of
	shoots   numbering[shootKey, *shoot]
	frames   numbering[flameFrame, flameFrame]
	frameOf  map[*recording.Frame]int32
	nodes    []flameNode // each after its parent
}

type flameNode struct {
	parent int // -1 for a root
	frame  int32
}

type flameFrame struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

type shootKey struct {
	tree  int
	label string
	stack *recording.Stack
}

// A shoot is a stack on its way down a tree.
type shoot struct {
	weight float64
	node   int     // the deepest that it has reached
	ahead  []int32 // its frames below that
}

func (f *forest) excusedTree() int      { return len(f.culprits) + 1 }
func (f *forest) profileTree(i int) int { return f.excusedTree() + 1 + i }

func (r *Report) plantForest(culprits []*culprit, listed []*stall, profiles []*profile) *forest {
	f := &forest{culprits: culprits, frameOf: map[*recording.Frame]int32{}}
	f.wholes = slices.Repeat([]float64{max(milliseconds(r.lost), 1)}, f.profileTree(0))
	plant := func(s *stall) {
		for sample := range s.samples {
			f.plant(f.keyOf(s, sample.Stack), callbackFrames, milliseconds(sample.Time))
		}
	}
	for _, s := range r.stalls {
		plant(s)
	}
	for _, s := range listed {
		if s.Excused != "" {
			plant(s)
		}
	}
	for i, p := range profiles {
		unit := 1.0
		if p.unit == nanoseconds {
			unit = float64(time.Millisecond)
		}
		f.wholes = append(f.wholes, float64(p.total)/unit)
		for _, e := range p.entries {
			f.plant(shootKey{tree: f.profileTree(i), stack: e.stack}, p.framesOf, float64(p.weights[e])/unit)
		}
	}
	return f
}

func (f *forest) keyOf(s *stall, stack *recording.Stack) shootKey {
	key := shootKey{min(s.culprit.rank-1, len(f.culprits)), "other callbacks", stack}
	if s.Excused != "" {
		key.tree = f.excusedTree()
	}
	chief := func(l share[string]) bool { return l.key == s.Label }
	if s.Excused != "" || slices.ContainsFunc(head(s.culprit.labels, labelsPerTree), chief) {
		key.label = labelOf(s.Label)
	}
	return key
}

func (f *forest) plant(key shootKey, framesOf func(*recording.Stack) []*recording.Frame, weight float64) {
	i := f.shoots.of(key, func() *shoot {
		calls := fold(framesOf(key.stack))
		s := &shoot{node: key.tree, ahead: make([]int32, 0, len(calls)+1)}
		if key.label != "" {
			s.ahead = append(s.ahead, f.frame(flameFrame{key.label, "label"}))
		}
		for _, c := range slices.Backward(calls) {
			frame, ok := f.frameOf[c.Frame]
			if !ok {
				kind := "library"
				if c.Origin == recording.User {
					kind = "user"
				}
				frame = f.frame(flameFrame{shortName(c.Function), kind})
				f.frameOf[c.Frame] = frame
			}
			s.ahead = append(s.ahead, frame)
		}
		return s
	})
	f.shoots.values[i].weight += weight
}

func (f *forest) frame(frame flameFrame) int32 {
	return int32(f.frames.of(frame, func() flameFrame { return frame }))
}

// A bud is a node that could be grown next, with the shoots that would pass through it.
type bud struct {
	flameNode
	tree   int
	share  float64 // of its graph; graphs differ in their units
	shoots []*shoot
}

// buds is a heap, the widest first.
type buds []*bud

func (b buds) Len() int           { return len(b) }
func (b buds) Less(i, j int) bool { return b[i].share > b[j].share }
func (b buds) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }
func (b *buds) Push(x any)        { *b = append(*b, x.(*bud)) }
func (b *buds) Pop() any {
	last := (*b)[len(*b)-1]
	*b = (*b)[:len(*b)-1]
	return last
}

// grow adds at most n nodes below the roots, and reports whether that was all of them.
func (f *forest) grow(n int) (complete bool) {
	var waiting buds
	branch := func(tree, node int, shoots []*shoot) {
		var next numbering[int32, *bud]
		for _, s := range shoots {
			if s.node = node; len(s.ahead) == 0 {
				continue
			}
			frame := s.ahead[0]
			s.ahead = s.ahead[1:]
			i := next.of(frame, func() *bud { return &bud{flameNode: flameNode{node, frame}, tree: tree} })
			next.values[i].share += s.weight / f.wholes[tree]
			next.values[i].shoots = append(next.values[i].shoots, s)
		}
		for _, b := range next.values {
			heap.Push(&waiting, b)
		}
	}

	byTree := make([][]*shoot, len(f.wholes))
	for _, s := range f.shoots.values {
		byTree[s.node] = append(byTree[s.node], s)
	}
	for tree, shoots := range byTree {
		f.nodes = append(f.nodes, flameNode{parent: -1})
		branch(tree, tree, shoots)
	}
	for ; n > 0 && len(waiting) > 0; n-- {
		b := heap.Pop(&waiting).(*bud)
		f.nodes = append(f.nodes, b.flameNode)
		branch(b.tree, len(f.nodes)-1, b.shoots)
	}
	return len(waiting) == 0
}

// flatten returns the grown forest as page/flame.js reads it.
func (f *forest) flatten() ([]flameFrame, [][3]float64) {
	own := make([]float64, len(f.nodes))
	for _, s := range f.shoots.values {
		own[s.node] += s.weight
	}
	var used numbering[int32, flameFrame]
	nodes := make([][3]float64, len(f.nodes))
	for i, node := range f.nodes {
		nodes[i] = [3]float64{float64(node.parent), 0, math.Round(own[i]*1000) / 1000}
		if node.parent >= 0 {
			nodes[i][1] = float64(used.of(node.frame, func() flameFrame { return f.frames.values[node.frame] }))
		}
	}
	return used.values, nodes
}

// samplesOf returns a listed stall's time in each node of the grown forest.
func (f *forest) samplesOf(s *stall) [][2]float64 {
	var times numbering[int, time.Duration]
	for sample := range s.samples {
		reached := f.shoots.values[f.shoots.index[f.keyOf(s, sample.Stack)]].node
		i := times.of(reached, func() time.Duration { return 0 })
		times.values[i] += sample.Time
	}
	samples := make([][2]float64, len(times.values))
	for node, i := range times.index {
		samples[i] = [2]float64{float64(node), milliseconds(times.values[i])}
	}
	return samples
}

package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// labelsPerTree bounds the callbacks that a tree tells apart, as each repeats the stacks below it.
const labelsPerTree = 12

// A forest holds the flame graphs: a tree for each culprit on the page, one for
// the other culprits, one for excused stalls and one for each wider profile.
type forest struct {
	nodes    []flameNode // each after its parent
	children map[flameEdge]int
	leaves   map[flameStack]int
	frames   numbering[flameFrame, flameFrame]

	stallRoots, profileRoots []int
	excusedRoot              int
	labels                   map[flameEdge]bool // those that each root tells apart

	kept []int // after prune, the new index of each node, or of the ancestor that took its time
}

type flameNode struct {
	flameEdge
	own float64
}

type flameEdge struct{ parent, frame int }

type flameStack struct {
	parent int
	stack  *recording.Stack
}

type flameFrame struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

func (r *Report) plantForest(culprits []*culprit, listed []*stall, profiles []*profile) *forest {
	f := &forest{children: map[flameEdge]int{}, leaves: map[flameStack]int{}, labels: map[flameEdge]bool{}}
	for range len(culprits) + 1 {
		f.stallRoots = append(f.stallRoots, f.root())
	}
	f.excusedRoot = f.root()
	for i, c := range culprits {
		for _, label := range head(c.labels, labelsPerTree) {
			f.labels[flameEdge{f.stallRoots[i], f.label(label.key)}] = true
		}
	}
	grow := func(s *stall) {
		top := f.top(s)
		for sample := range s.samples {
			leaf := f.leaf(top, sample.Stack, callbackFrames)
			f.nodes[leaf].own += milliseconds(sample.Time)
		}
	}
	for _, s := range r.stalls {
		grow(s)
	}
	for _, s := range listed {
		if s.Excused != "" {
			grow(s)
		}
	}

	for _, p := range profiles {
		root := f.root()
		f.profileRoots = append(f.profileRoots, root)
		for _, e := range p.entries {
			weight := float64(p.weights[e])
			if p.unit == nanoseconds {
				weight /= float64(time.Millisecond)
			}
			leaf := f.leaf(root, e.stack, p.framesOf)
			f.nodes[leaf].own += weight
		}
	}
	return f
}

func (f *forest) root() int {
	f.nodes = append(f.nodes, flameNode{flameEdge: flameEdge{parent: -1}})
	return len(f.nodes) - 1
}

func (f *forest) frame(name, kind string) int {
	frame := flameFrame{name, kind}
	return f.frames.of(frame, func() flameFrame { return frame })
}

func (f *forest) label(label string) int { return f.frame(labelOf(label), "label") }

func (f *forest) child(parent, frame int) int {
	edge := flameEdge{parent, frame}
	i, ok := f.children[edge]
	if !ok {
		i, f.children[edge] = len(f.nodes), len(f.nodes)
		f.nodes = append(f.nodes, flameNode{flameEdge: edge})
	}
	return i
}

// top returns the node that a stall's stacks hang from, which is that of its label.
func (f *forest) top(s *stall) int {
	root := f.excusedRoot
	if s.Excused == "" {
		root = f.stallRoots[min(s.culprit.rank, len(f.stallRoots))-1]
	}
	if frame, ok := f.frames.index[flameFrame{labelOf(s.Label), "label"}]; ok && f.labels[flameEdge{root, frame}] {
		return f.child(root, frame)
	}
	return f.child(root, f.label("other callbacks"))
}

func (f *forest) leaf(parent int, stack *recording.Stack, framesOf func(*recording.Stack) []*recording.Frame) int {
	key := flameStack{parent, stack}
	if leaf, ok := f.leaves[key]; ok {
		return leaf
	}
	for _, c := range slices.Backward(fold(framesOf(stack))) {
		kind := "library"
		if c.Origin == recording.User {
			kind = "user"
		}
		parent = f.child(parent, f.frame(shortName(c.Function), kind))
	}
	f.leaves[key] = parent
	return parent
}

// prune keeps the roots and the n nodes that take the greatest share of their
// graphs, and returns how many it merged into their ancestors.
func (f *forest) prune(n int) (merged int) {
	totals := make([]float64, len(f.nodes))
	for i, node := range slices.Backward(f.nodes) {
		if totals[i] += node.own; node.parent >= 0 {
			totals[node.parent] += totals[i]
		}
	}
	var stalled float64
	for _, root := range f.stallRoots {
		stalled += totals[root]
	}
	// Profiles differ in their units, so only shares can be compared.
	whole := make([]float64, len(f.nodes))
	var order []int
	for i, node := range f.nodes {
		switch {
		case node.parent >= 0:
			whole[i] = whole[node.parent]
			order = append(order, i)
		case i < f.excusedRoot:
			whole[i] = stalled
		default:
			whole[i] = totals[i]
		}
	}
	// A parent weighs at least as much as its child and comes before it, so it is never cut first.
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(totals[b]/whole[b], totals[a]/whole[a]), a-b) })
	cut := make([]bool, len(f.nodes))
	for _, i := range order[min(n, len(order)):] {
		cut[i] = true
	}

	var nodes []flameNode
	f.kept = make([]int, len(f.nodes))
	for i, node := range f.nodes {
		if node.parent >= 0 {
			node.parent = f.kept[node.parent]
		}
		if cut[i] {
			f.kept[i] = node.parent
			nodes[node.parent].own += node.own
			merged++
		} else {
			f.kept[i], nodes = len(nodes), append(nodes, node)
		}
	}
	f.nodes = nodes
	return merged
}

// flatten returns the pruned forest as page/flame.js reads it.
func (f *forest) flatten() ([]flameFrame, [][3]float64) {
	var used numbering[int, flameFrame]
	nodes := make([][3]float64, len(f.nodes))
	for i, node := range f.nodes {
		nodes[i] = [3]float64{float64(node.parent), 0, math.Round(node.own*1000) / 1000}
		if node.parent >= 0 {
			nodes[i][1] = float64(used.of(node.frame, func() flameFrame { return f.frames.values[node.frame] }))
		}
	}
	return used.values, nodes
}

// samplesOf returns a listed stall's time in each node of the pruned forest.
func (f *forest) samplesOf(s *stall) [][2]float64 {
	top := f.top(s)
	var times numbering[int, time.Duration]
	for sample := range s.samples {
		node := f.kept[f.leaves[flameStack{top, sample.Stack}]]
		i := times.of(node, func() time.Duration { return 0 })
		times.values[i] += sample.Time
	}
	samples := make([][2]float64, len(times.values))
	for node, i := range times.index {
		samples[i] = [2]float64{float64(node), milliseconds(times.values[i])}
	}
	return samples
}

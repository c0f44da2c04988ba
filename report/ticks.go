package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/loopcheck/loopcheck/report/recording"
)

// The rules of node --prof-process for its bottom-up profile.
const (
	callerDepth  = 5
	callerCutOff = 1.0 // percent of the row above
)

// A category is a section of the flat profile, and a row of the summary.
type category string

const (
	standardLibrary category = "Standard library"
	application     category = "Application"
	dependencies    category = "Dependencies"
	waitingLines    category = "Waiting"
	notRunning      category = "Not running"
	unaccounted     category = "Unaccounted"
)

// A row is a line of a profile, with the rows of its callers.
type row struct {
	rowKey
	weight  int64
	frame   *recording.Frame // of its heaviest line
	lines   map[int]int64
	folded  bool
	callers map[rowKey]*row
}

type rowKey struct {
	category category // of a site; empty for a caller
	function string
	line     int             // 0 where the row stands for the whole function
	cause    recording.Cause // of a wait
	callee   string          // what a waiting line called
	label    bool            // function is a callback's label
}

func (r *row) child(key rowKey, c call, weight int64) *row {
	next := r.callers[key]
	if next == nil {
		if r.callers == nil {
			r.callers = map[rowKey]*row{}
		}
		next = &row{rowKey: key, frame: c.Frame}
		r.callers[key] = next
	}
	next.weight += weight
	next.folded = next.folded || c.recursive
	if key.line == 0 && c.Frame != nil {
		if next.lines == nil {
			next.lines = map[int]int64{}
		}
		if next.lines[c.Line] += weight; next.lines[c.Line] > next.lines[next.frame.Line] {
			next.frame = c.Frame
		}
	}
	return next
}

// ranked returns the callers by weight and then name, both descending, as Node does.
func (r *row) ranked() []*row {
	return slices.SortedFunc(maps.Values(r.callers), func(a, b *row) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Or(cmp.Compare(b.function, a.function), b.line-a.line, cmp.Compare(b.category, a.category),
			cmp.Compare(b.cause, a.cause), cmp.Compare(b.callee, a.callee))
	})
}

// tables are a profile arranged as node --prof-process arranges one.
type tables struct {
	sites       []*row // where time was spent, each with its callers
	entryPoints []*row // the library functions that the user's code called
	categories  map[category]int64
	gc          int64 // overlaps the categories
}

func tabulate(p *profile) tables {
	t := tables{categories: map[category]int64{}}
	var sites, entryPoints row
	folded := map[*recording.Stack][]call{}
	for _, e := range p.entries {
		calls, ok := folded[e.stack]
		if !ok {
			calls = fold(p.framesOf(e.stack))
			folded[e.stack] = calls
		}
		weight := p.weights[e]
		user := slices.IndexFunc(calls, func(c call) bool { return c.Origin == recording.User })
		key, at := siteOf(e.stack, calls, user)
		t.categories[key.category] += weight
		if e.stack.Cause == recording.GC {
			t.gc += weight
		}
		if user > 0 {
			entryPoints.child(rowKey{function: calls[user-1].Function}, calls[user-1], weight)
		}

		r := sites.child(key, calls[at], weight)
		callers := calls[at+1:]
		for _, c := range head(callers, callerDepth) {
			r = r.child(rowKey{function: c.Function}, c, weight)
		}
		if e.label != "" && len(callers) < callerDepth {
			r.child(rowKey{function: e.label, label: true}, call{}, weight)
		}
	}
	t.sites, t.entryPoints = sites.ranked(), entryPoints.ranked()
	return t
}

// siteOf returns the row that a stack's time is charged to, and which of its
// calls that is. Computing is charged to the innermost function. Waiting always
// ends in the same few lines of the runtime, so it is charged to the line that
// asked for it: the user's, or else the first outside the standard library.
func siteOf(stack *recording.Stack, calls []call, user int) (rowKey, int) {
	leaf := calls[0]
	switch {
	case stack == unsampled || leaf.Function == unsampled.Frames[0].Function:
		return rowKey{category: unaccounted, function: leaf.Function}, 0
	case stack.Cause == recording.Starved || stack.Cause == recording.Suspended:
		return rowKey{category: notRunning, function: leaf.Function}, 0
	case infoOf(stack.Cause).family == waiting:
		at := user
		if at < 0 {
			at = slices.IndexFunc(calls, func(c call) bool { return c.Origin != recording.Standard })
		}
		if at < 0 {
			at = max(0, slices.IndexFunc(calls, func(c call) bool { return !isRuntimeHelper(c.Frame) }))
		}
		key := rowKey{category: waitingLines, function: calls[at].Function, line: calls[at].Line, cause: stack.Cause}
		if at > 0 && !isRuntimeHelper(calls[at-1].Frame) {
			key.callee = calls[at-1].Function
		}
		return key, at
	case leaf.Origin == recording.User:
		return rowKey{category: application, function: leaf.Function}, 0
	case leaf.Origin == recording.Standard:
		return rowKey{category: standardLibrary, function: leaf.Function}, 0
	}
	return rowKey{category: dependencies, function: leaf.Function}, 0
}

func (r *row) name(place func(*recording.Frame) string) string {
	if r.label {
		return "callback: " + plain(r.function)
	}
	name := strings.TrimSpace(shortName(r.function) + " " + place(r.frame))
	if r.cause != "" {
		name = string(r.cause) + ": " + name
	}
	return name + when(r.callee != "", " in "+shortName(r.callee)) + when(r.folded, " (recursive)")
}

// writeTicks writes a profile in the layout of node --prof-process, with at most
// limit rows in each section. Errors are left for w to keep.
func writeTicks(w io.Writer, p *profile, place func(*recording.Frame) string, limit int) {
	t := tabulate(p)
	fmt.Fprintf(w, "Statistical profiling result from %s (%s), (%d ticks, %d unaccounted, %d excluded).\n",
		p.name, p.about, p.ticks(p.total), p.ticks(t.categories[unaccounted]), p.ticks(p.excluded))
	if p.total == 0 {
		return
	}

	const columns = "   ticks  total  nonlib   name\n"
	nonlib := p.total - t.categories[standardLibrary]
	flat := func(weight int64, library bool, name string) {
		if library {
			fmt.Fprintf(w, "  %5d  %5.1f%%          %s\n", p.ticks(weight), ratio(weight, p.total), name)
		} else {
			fmt.Fprintf(w, "  %5d  %5.1f%%  %5.1f%%  %s\n", p.ticks(weight), ratio(weight, p.total), min(ratio(weight, nonlib), 100), name)
		}
	}
	cutShort := func(rows int) {
		if rows > limit {
			fmt.Fprintln(w, "  … the text report has the rest.")
		}
	}
	for _, c := range []category{standardLibrary, application, dependencies, waitingLines} {
		fmt.Fprintf(w, "\n [%s]:\n%s", c, columns)
		sites := slices.DeleteFunc(slices.Clone(t.sites), func(site *row) bool { return site.category != c })
		for _, site := range head(sites, limit) {
			flat(site.weight, c == standardLibrary, site.name(place))
		}
		cutShort(len(sites))
	}

	fmt.Fprintf(w, "\n [Summary]:\n%s", columns)
	for _, c := range []category{application, dependencies, waitingLines} {
		flat(t.categories[c], false, string(c))
	}
	flat(t.gc, false, "GC")
	for _, c := range []category{standardLibrary, notRunning, unaccounted} {
		if c == standardLibrary || t.categories[c] > 0 {
			flat(t.categories[c], true, string(c))
		}
	}

	fmt.Fprint(w, "\n [Library entry points]:\n   ticks    lib   total   name\n")
	var inLibraries int64
	for _, e := range t.entryPoints {
		inLibraries += e.weight
	}
	for _, e := range head(t.entryPoints, limit) {
		fmt.Fprintf(w, "  %5d  %5.1f%%  %5.1f%%  %s\n", p.ticks(e.weight), ratio(e.weight, inLibraries), ratio(e.weight, p.total), shortName(e.function))
	}
	cutShort(len(t.entryPoints))

	fmt.Fprintf(w, `
 [Bottom up (heavy) profile]:
  Note: percentage shows a share of a particular caller in the total
  amount of its parent calls.
  Callers occupying less than %.1f%% are not shown.

   ticks parent  name
`, callerCutOff)
	rowCount := 0
	var tree func(rows []*row, parent int64, depth int)
	tree = func(rows []*row, parent int64, depth int) {
		for _, r := range rows {
			if ratio(r.weight, parent) < callerCutOff {
				break
			}
			if rowCount++; rowCount > limit {
				break
			}
			fmt.Fprintf(w, "  %5d  %5.1f%%  %*s%s\n", p.ticks(r.weight), ratio(r.weight, parent), 2*depth, "", r.name(place))
			tree(r.ranked(), r.weight, depth+1)
			if depth == 0 {
				fmt.Fprintln(w)
			}
		}
	}
	tree(t.sites, p.total, 0)
	cutShort(rowCount)
}

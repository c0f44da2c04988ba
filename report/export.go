package report

import (
	"bufio"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/loopcheck/loopcheck/report/recording"
)

// measures returns what the profiles measure. The first is the loops' time, if
// there is a recording.
func (r *Report) measures() []measure {
	var list []measure
	for _, p := range r.profiles {
		if !slices.Contains(list, p.measure) {
			list = append(list, p.measure)
		}
	}
	if list == nil {
		return []measure{loopTime}
	}
	return list
}

// writePprof writes the profiles of the text report with their stacks whole,
// and a sample type for each measure so that unlike weights are never added.
func (r *Report) writePprof(w *bufio.Writer) error {
	measures := r.measures()
	out := &pprof.Profile{
		DefaultSampleType: measures[0].name,
		PeriodType:        &pprof.ValueType{Type: measures[0].name, Unit: measures[0].unit},
		Period:            1,
		DurationNanos:     int64(r.span),
		Comments:          append([]string{r.verdict().String()}, r.notices...),
		// Saying that the names are known keeps pprof from looking for the binary.
		Mapping: []*pprof.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}},
	}
	for _, m := range measures {
		out.SampleType = append(out.SampleType, &pprof.ValueType{Type: m.name, Unit: m.unit})
	}
	if len(r.processes) > 0 {
		first := r.processes[0]
		out.Mapping[0].File = plain(first.Process.Program)
		out.TimeNanos = max(0, first.Process.Start.Add(-first.offset).UnixNano())
	}

	table := locationTable{out, map[recording.Frame]*pprof.Location{}, map[[2]string]*pprof.Function{}, map[*recording.Stack][]*pprof.Location{}}
	for _, p := range r.profiles {
		column := slices.Index(measures, p.measure)
		for _, e := range p.entries {
			s := &pprof.Sample{Location: table.stack(e.stack), Value: make([]int64, len(measures)), Label: map[string][]string{}}
			s.Value[column] = p.weights[e]
			label := func(key, value string) {
				if value != "" {
					s.Label[key] = []string{plain(value)}
				}
			}
			label("loop", e.loop)
			label("label", e.label)
			label("cause", string(e.cause))
			if p.loop != nil {
				label("stalled", strconv.FormatBool(e.stalled))
				label("process", when(len(r.processes) > 1, p.loop.process.name))
			}
			out.Sample = append(out.Sample, s)
		}
	}
	return out.Write(w)
}

// A locationTable adds frames to a pprof profile, each once.
type locationTable struct {
	out       *pprof.Profile
	locations map[recording.Frame]*pprof.Location
	functions map[[2]string]*pprof.Function
	stacks    map[*recording.Stack][]*pprof.Location
}

func (t locationTable) stack(s *recording.Stack) []*pprof.Location {
	list, ok := t.stacks[s]
	if !ok {
		for _, f := range s.Frames {
			list = append(list, t.location(f))
		}
		t.stacks[s] = list
	}
	return list
}

func (t locationTable) location(f *recording.Frame) *pprof.Location {
	if l := t.locations[*f]; l != nil {
		return l
	}
	key := [2]string{f.Function, f.File}
	if t.functions[key] == nil {
		t.functions[key] = &pprof.Function{ID: uint64(len(t.out.Function) + 1), Name: escape(f.Function, longText), Filename: escape(f.File, longText)}
		t.out.Function = append(t.out.Function, t.functions[key])
	}
	l := &pprof.Location{
		ID:      uint64(len(t.out.Location) + 1),
		Mapping: t.out.Mapping[0],
		Line:    []pprof.Line{{Function: t.functions[key], Line: int64(f.Line)}},
	}
	t.locations[*f], t.out.Location = l, append(t.out.Location, l)
	return l
}

// writeFolded writes "loop;label;outer;inner weight", with times in
// microseconds. The format has one weight, so it takes the first measure alone.
func (r *Report) writeFolded(w *bufio.Writer) error {
	measure := r.measures()[0]
	element := func(name string) string { return strings.ReplaceAll(escape(name, longText), ";", ",") }
	paths := map[*recording.Stack]string{}
	weights := map[string]int64{}
	for _, p := range r.profiles {
		if p.measure != measure {
			continue
		}
		for _, e := range p.entries {
			path, ok := paths[e.stack]
			if !ok {
				var b strings.Builder
				for _, c := range slices.Backward(fold(p.framesOf(e.stack))) {
					b.WriteString(";" + element(c.Function))
				}
				path = b.String()
				paths[e.stack] = path
			}
			weights[element(p.name)+when(e.label != "", ";"+element(e.label))+path] += p.weights[e]
		}
	}
	for _, line := range slices.Sorted(maps.Keys(weights)) {
		weight := weights[line]
		if measure.unit == nanoseconds {
			weight = (weight + 500) / 1000
		}
		fmt.Fprintln(w, line, weight)
	}
	return nil
}

package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// A process is one recording among the inputs.
type process struct {
	*recording.Recording
	file   string
	name   string
	offset time.Duration // of its start, on the report's time axis
}

// A loop is a recorded loop or worker, with what the report works out about it.
type loop struct {
	*recording.Loop
	process *process
	title   string   // unlike Name, tells it from the report's other loops
	all     []*stall // in order of start, with those excused
	stalls  int
	lost    time.Duration
	pool    *pool // nil if it ran no job
}

// A stall is a recorded stall in its place among those of all the inputs.
type stall struct {
	*recording.Stall
	number  int // from 1, in order of start
	loop    *loop
	culprit *culprit
}

func (s *stall) start() time.Duration { return s.loop.process.offset + s.Start }

// A pool sums the windows of one loop's pool.
type pool struct {
	recording.PoolWindow
	windows []recording.PoolWindow
}

func (p *pool) add(w recording.PoolWindow) {
	p.windows = append(p.windows, w)
	p.Size = max(p.Size, w.Size)
	p.Started += w.Started
	p.Busy += w.Busy
	p.Saturated += w.Saturated
	p.Wait += w.Wait
	p.MaxQueued = max(p.MaxQueued, w.MaxQueued)
	p.MaxWait = max(p.MaxWait, w.MaxWait)
	if w.Slowest > p.Slowest {
		p.Slowest, p.SlowestLabel = w.Slowest, w.SlowestLabel
	}
}

// gather puts the loops and stalls of all the recordings on one time axis.
func (r *Report) gather(inputs []Input) {
	r.addProcesses(inputs)
	r.align()
	var all []*stall
	for _, p := range r.processes {
		loops := r.addLoops(p)
		stalls := make([]stall, len(p.Stalls))
		var unkept int64
		for i, s := range p.Stalls {
			stalls[i] = stall{Stall: s, loop: loops[s.Loop]}
			all = append(all, &stalls[i])
			if !s.Unfinished {
				unkept--
			}
		}
		for _, l := range p.Loops {
			unkept += l.Stats.Stalls
		}
		unkept = max(unkept, p.Status.Dropped.Stalls, 0)
		r.unkept += unkept
		r.addNotices(p, unkept)
	}

	slices.SortStableFunc(all, func(a, b *stall) int { return cmp.Compare(a.start(), b.start()) })
	for i, s := range all {
		s.number = i + 1
		s.loop.all = append(s.loop.all, s)
		if s.Excused != "" {
			r.excused = append(r.excused, s)
			continue
		}
		r.stalls = append(r.stalls, s)
		r.lost += s.Duration
		s.loop.stalls++
		s.loop.lost += s.Duration
	}
}

// addProcesses keeps only the longest recording of each run, so that a file
// named twice, or one beside a live copy of it, is not counted twice.
func (r *Report) addProcesses(inputs []Input) {
	type run struct {
		pid   int
		start int64
	}
	seen := map[run]*process{}
	for _, in := range inputs {
		rec := in.Recording
		if rec == nil {
			continue
		}
		p := &process{Recording: rec, file: in.Name, name: fmt.Sprintf("%s[%d]", plain(rec.Process.Program), rec.Process.PID)}
		key := run{rec.Process.PID, rec.Process.Start.UnixNano()}
		earlier := seen[key]
		if earlier == nil || rec.Process.Start.IsZero() {
			seen[key] = p
			r.processes = append(r.processes, p)
			continue
		}
		r.notices = append(r.notices, fmt.Sprintf("%s and %s record the same run, which is counted once.", earlier.source(), p.source()))
		if rec.Status.Elapsed > earlier.Status.Elapsed {
			*earlier = *p
		}
	}
	// Containers in a fleet often have the same program and process ID.
	numberNamesakes(r.processes, func(p *process) *string { return &p.name })
}

// source names the recording for a reader.
func (p *process) source() string {
	if p.file == "" {
		return "the recording of " + p.name
	}
	return plain(filepath.Base(p.file))
}

// align puts processes on the wall clock, unless they ran so far apart that the
// axis would be mostly gaps.
func (r *Report) align() {
	if len(r.processes) == 0 {
		return
	}
	first := slices.MinFunc(r.processes, func(a, b *process) int { return a.Process.Start.Compare(b.Process.Start) })
	var sum, longest time.Duration
	for _, p := range r.processes {
		p.offset = p.Process.Start.Sub(first.Process.Start)
		sum += p.Status.Elapsed
		longest = max(longest, p.Status.Elapsed)
		r.span = max(r.span, p.offset, p.offset+p.Status.Elapsed)
	}
	if r.aligned = r.span <= 2*sum; !r.aligned {
		r.span = longest
		for _, p := range r.processes {
			p.offset = 0
		}
	}
}

func (r *Report) addLoops(p *process) map[*recording.Loop]*loop {
	loops := make(map[*recording.Loop]*loop, len(p.Loops))
	first := len(r.loops)
	for _, recorded := range p.Loops {
		l := &loop{Loop: recorded, process: p, title: cmp.Or(plain(recorded.Name), "loop")}
		if len(r.processes) > 1 {
			l.title += " in " + p.name
		}
		loops[recorded] = l
		r.loops = append(r.loops, l)
	}
	numberNamesakes(r.loops[first:], func(l *loop) *string { return &l.title })
	for _, w := range p.Pool {
		l := loops[w.Loop]
		if l.pool == nil {
			l.pool = &pool{}
		}
		l.pool.add(w)
	}
	return loops
}

// numberNamesakes appends #1, #2 and so on to names that occur more than once.
func numberNamesakes[T any](list []T, name func(T) *string) {
	total, seen := map[string]int{}, map[string]int{}
	for _, x := range list {
		total[*name(x)]++
	}
	for _, x := range list {
		if n := name(x); total[*n] > 1 {
			seen[*n]++
			*n = fmt.Sprintf("%s #%d", *n, seen[*n])
		}
	}
}

// addNotices says what a reader must know before trusting the numbers.
func (r *Report) addNotices(p *process, unkept int64) {
	notice := func(format string, args ...any) {
		text := fmt.Sprintf(format, args...)
		if len(r.processes) > 1 {
			text = p.source() + ": " + text
		}
		r.notices = append(r.notices, text)
	}
	switch {
	case p.Cut:
		notice("The recording is cut off in the middle of a line, and was read up to the cut at %s.", duration(p.Status.Elapsed))
	case !p.Status.Stopped && !r.live:
		notice("The recording ends at %s with the probe still running, so its last moments may be missing.", duration(p.Status.Elapsed))
	}
	if n := p.Status.Dropped.Records; n > 0 {
		notice("The recording reached its size limit and lost its oldest %s.", plural(n, "record"))
	}
	if unkept > 0 {
		notice("The probe counted %s that the recording does not hold; culprits and time lost leave them out.", plural(unkept, "stall"))
	}
	if n := p.Status.Dropped.Callbacks; n > 0 {
		notice("%s ran without being timed.", plural(n, "callback"))
	}
	for _, note := range p.Notes {
		notice("%s", escape(note, longText))
	}
}

// totals are the sums over all loops.
type totals struct {
	callbacks, beats int64
	watched, busy    time.Duration
	timed            time.Duration // the part of watched in which busy time was measured
	run, wait        recording.Histogram
}

func (r *Report) totals() totals {
	var t totals
	var runs, waits []recording.Histogram
	for _, l := range r.loops {
		t.callbacks += l.Stats.Callbacks
		t.beats += l.Stats.Beats
		t.watched += l.watched()
		if l.Stats.Callbacks > 0 {
			t.busy += l.busy()
			t.timed += l.watched()
		}
		runs, waits = append(runs, l.Stats.Run), append(waits, l.Stats.Wait)
	}
	t.run, t.wait = mergeHistograms(runs), mergeHistograms(waits)
	return t
}

func (l *loop) watched() time.Duration {
	end := l.process.Status.Elapsed
	if l.Stats.Ended {
		end = l.Stats.At
	}
	return max(end-l.Stats.Start, l.busy())
}

// busy allows for the loop's totals being older than its last stall.
func (l *loop) busy() time.Duration { return max(l.Stats.Busy, l.lost) }

func mergeHistograms(list []recording.Histogram) recording.Histogram {
	var sum recording.Histogram
	counts := map[recording.Bucket]int64{}
	for _, h := range list {
		sum.Sum += h.Sum
		sum.Max = max(sum.Max, h.Max)
		for _, b := range h.Buckets {
			counts[recording.Bucket{Low: b.Low, High: b.High}] += b.Count
		}
	}
	for b, n := range counts {
		b.Count = n
		sum.Buckets = append(sum.Buckets, b)
	}
	slices.SortFunc(sum.Buckets, func(a, b recording.Bucket) int {
		return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(a.High, b.High))
	})
	return sum
}

// threshold returns the highest of the recordings' thresholds, and whether they differ.
func (r *Report) threshold() (highest time.Duration, mixed bool) {
	for _, p := range r.processes {
		highest = max(highest, p.Process.Settings.Threshold)
		mixed = mixed || p.Process.Settings.Threshold != r.processes[0].Process.Settings.Threshold
	}
	return highest, mixed
}

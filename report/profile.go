package report

import (
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

const nanoseconds = "nanoseconds"

// A measure is what a profile's weights are, in pprof's terms.
type measure struct{ name, unit string }

var (
	loopTime = measure{"time", nanoseconds}
	wallTime = measure{"wall", nanoseconds}
)

// ticks converts a weight to the unit of the text report. Samples are not
// evenly spaced, so a tick is a millisecond and not a sample.
func (m measure) ticks(weight int64) int64 {
	if m.unit != nanoseconds {
		return weight
	}
	return time.Duration(weight).Round(time.Millisecond).Milliseconds()
}

func (m measure) amount(weight int64) string {
	if m.unit == nanoseconds {
		return duration(time.Duration(weight))
	}
	if m.unit == "count" {
		return count(weight)
	}
	return count(weight) + " " + plain(m.unit)
}

// A profile is where one loop's time went, or a profile of a whole process.
type profile struct {
	measure
	name     string
	about    string // what was sampled
	loop     *loop  // nil unless it is one loop's
	whole    bool   // it has the loop's busy time outside stalls too
	entries  []entry
	weights  map[entry]int64
	total    int64
	excluded int64 // the time of excused stalls
}

// An entry is a stack with its labels.
type entry struct {
	stack       *recording.Stack
	loop, label string
	cause       recording.Cause
	stalled     bool
}

func (p *profile) add(e entry, weight int64) {
	if weight <= 0 {
		return
	}
	if p.weights == nil {
		p.weights = map[entry]int64{}
	}
	before := len(p.weights)
	p.weights[e] += weight
	if len(p.weights) > before {
		p.entries = append(p.entries, e)
	}
	p.total += weight
}

// framesOf returns the frames of one of p's stacks that are worth showing.
func (p *profile) framesOf(s *recording.Stack) []*recording.Frame {
	if p.loop != nil {
		return callbackFrames(s)
	}
	return s.Frames
}

type loopStack struct {
	loop  *loop
	stack *recording.Stack
}

func (r *Report) buildProfiles(inputs []Input) {
	byLoop := map[*loop]*profile{}
	for _, l := range r.loops {
		p := &profile{measure: loopTime, name: l.title, about: "stalls", loop: l, whole: l.process.Process.Settings.Profile}
		byLoop[l] = p
		r.profiles = append(r.profiles, p)
	}
	// A whole-run profile repeats the samples of the stalls, which have labels.
	repeated := map[loopStack]time.Duration{}
	noteRepeats := func(s *stall) {
		for _, sample := range s.Samples {
			repeated[loopStack{s.loop, sample.Stack}] += sample.Time
		}
	}
	for _, s := range r.stalls {
		p := byLoop[s.loop]
		for sample := range s.samples {
			p.add(entry{sample.Stack, s.loop.Name, s.Label, s.Cause, true}, int64(sample.Time))
		}
		if p.whole {
			noteRepeats(s)
		}
	}
	for _, s := range r.excused {
		byLoop[s.loop].excluded += int64(s.Duration)
		noteRepeats(s)
	}
	for _, p := range r.profiles {
		if p.whole {
			p.addBusyTime(repeated)
		}
	}

	for _, proc := range r.processes {
		if len(proc.Wall) == 0 {
			continue
		}
		p := &profile{measure: wallTime, name: "all goroutines of " + proc.name, about: "wall clock"}
		for _, s := range proc.Wall {
			p.addSample(s.Stack, "", s.Time)
		}
		r.profiles = append(r.profiles, p)
	}
	for _, in := range inputs {
		if in.profile != nil {
			r.profiles = append(r.profiles, in.profile)
		}
	}
}

// addBusyTime adds the loop's time outside its stalls.
func (p *profile) addBusyTime(repeated map[loopStack]time.Duration) {
	l := p.loop
	p.about = "all busy time"
	rest := func(s recording.Sample) time.Duration { return max(s.Time-repeated[loopStack{l, s.Stack}], 0) }
	var sampled time.Duration
	for _, s := range l.Profile {
		sampled += rest(s)
	}
	// Samples only estimate a time that was measured, though the totals of a
	// probe that was never stopped may be out of date.
	measured, scale := l.Stats.Busy-time.Duration(p.total+p.excluded), 1.0
	if l.process.Status.Stopped && sampled > max(measured, 0) {
		scale = float64(measured) / float64(sampled)
	}
	for _, s := range l.Profile {
		p.addSample(s.Stack, l.Name, time.Duration(float64(rest(s))*scale))
	}
	p.addSample(unsampled, l.Name, measured-sampled)
}

func (p *profile) addSample(s *recording.Stack, loop string, d time.Duration) {
	if len(s.Frames) == 0 {
		s = unsampled
	}
	p.add(entry{stack: s, loop: loop, cause: s.Cause}, int64(d))
}

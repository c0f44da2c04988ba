package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// An outcome is the kind of a verdict.
type outcome string

const (
	stalled     outcome = "stalled"
	clean       outcome = "clean"
	unwatched   outcome = "unwatched"
	profileOnly outcome = "profile" // there was no recording, so nothing is known of stalls
)

// A verdict is the report in one sentence, in parts so that a page can set them apart.
type verdict struct {
	Outcome  outcome
	Lead     string // what happened
	Middle   string
	Function string // the chief culprit, if it is code
	Place    string
}

func (v verdict) String() string {
	text := v.Lead + v.Middle + v.Function
	if v.Place != "" {
		text += " at " + v.Place
	}
	return text + "."
}

func (r *Report) verdict() verdict {
	switch {
	case len(r.stalls) > 0:
		return r.stalledVerdict()
	case r.unkept > 0:
		return verdict{Outcome: stalled, Lead: plural(r.unkept, "stall"), Middle: " took place, but the recording holds no details"}
	case r.Watched():
		return r.cleanVerdict()
	case len(r.processes) == 0 && len(r.profiles) > 0:
		return r.profileVerdict()
	case len(r.loops) > 0:
		return verdict{Outcome: unwatched, Lead: "Nothing was watched", Middle: ": no callback was seen on " + loopsNamed(r.loops) + ", so this says nothing about stalls"}
	}
	return verdict{Outcome: unwatched, Lead: "Nothing was watched", Middle: ": no loop was attached to the probe, so this says nothing about stalls"}
}

func (r *Report) stalledVerdict() verdict {
	frozen := slices.DeleteFunc(slices.Clone(r.loops), func(l *loop) bool { return l.stalls == 0 })
	worst, chief := longestOf(r.stalls), r.culprits[0]
	v := verdict{Outcome: stalled, Lead: fmt.Sprintf("%s froze %s for ", plural(r.Stalls(), "stall"), loopsNamed(frozen))}
	switch {
	case r.unkept > 0 || slices.ContainsFunc(r.stalls, func(s *stall) bool { return s.Unfinished }):
		v.Lead += "at least "
	case slices.ContainsFunc(r.stalls, func(s *stall) bool { return s.Approximate }):
		v.Lead += "about "
	}
	v.Lead += duration(r.lost)
	if len(r.stalls) > 1 {
		v.Middle = ", the worst for " + worst.length()
	}
	if worst.Unfinished {
		v.Middle += " without finishing"
	}
	part := "all"
	if len(r.culprits) > 1 {
		part = percent(chief.lost, r.lost)
	}
	v.Middle += "; " + part + " of that time went to "
	switch {
	case chief.frame != nil:
		v.Function, v.Place = chief.name(), shortPlace(chief.frame)
	case ownDoing(chief.cause):
		v.Middle += "the callback "
		v.Function = chief.name()
	default:
		v.Middle += chief.name()
	}
	return v
}

func (r *Report) cleanVerdict() verdict {
	t := r.totals()
	var seen []string
	if t.callbacks > 0 {
		seen = append(seen, plural(t.callbacks, "callback"))
	}
	if t.beats > 0 {
		seen = append(seen, plural(t.beats, "heartbeat"))
	}
	v := verdict{Outcome: clean, Lead: "No stalls"}
	if len(r.excused) > 0 {
		v.Middle = " but " + count(len(r.excused)) + " excused"
	}
	if len(seen) > 0 {
		v.Middle += " in " + strings.Join(seen, " and ")
	}
	v.Middle += fmt.Sprintf(" on %s over %s", loopsNamed(r.loops), duration(r.span))
	if t.run.Count() > 0 && len(r.excused) == 0 {
		v.Middle += "; the longest callback took " + duration(t.run.Max)
	}
	if threshold, mixed := r.threshold(); !mixed {
		v.Middle += ", against a threshold of " + duration(threshold)
	}
	return v
}

func (r *Report) profileVerdict() verdict {
	p := r.profiles[0]
	v := verdict{Outcome: profileOnly, Lead: fmt.Sprintf("%s holds %s of %s", p.name, p.amount(p.total), p.about)}
	// As with a stall, the blame goes to the user's own frame nearest the work.
	var own, innermost row
	for _, e := range p.entries {
		if f := e.stack.UserFrame(); f != nil {
			own.child(rowKey{function: f.Function}, call{Frame: f}, p.weights[e])
		}
		f := e.stack.Frames[0]
		innermost.child(rowKey{function: f.Function}, call{Frame: f}, p.weights[e])
	}
	if rows := append(own.ranked(), innermost.ranked()...); len(rows) > 0 {
		v.Middle = "; " + percent(rows[0].weight, p.total) + " of it went to "
		v.Function, v.Place = shortName(rows[0].function), shortPlace(rows[0].frame)
	}
	return v
}

func loopsNamed(loops []*loop) string {
	if len(loops) == 1 && loops[0].Name != "" {
		return "the " + plain(loops[0].Name) + " loop"
	}
	return plural(len(loops), "loop")
}

// A fact is a named value, with a remark that may be empty.
type fact struct{ Name, Value, Remark string }

// numbers returns the few figures that go with the verdict.
func (r *Report) numbers() []fact {
	if !r.Watched() {
		return nil
	}
	t := r.totals()
	threshold, mixed := r.threshold()
	over := "over " + duration(threshold)
	if mixed {
		over = "over each recording's threshold"
	}
	facts := []fact{{"Stalls", count(r.Stalls()), over}}
	if t.callbacks > 0 {
		facts[0].Remark = "of " + plural(t.callbacks, "callback")
	}
	if len(r.stalls) > 0 {
		worst := longestOf(r.stalls)
		facts = append(facts,
			fact{"Time lost", duration(r.lost), percent(r.lost, t.watched) + " of the time watched"},
			fact{"Worst stall", worst.length(), labelOf(worst.Label)})
	} else if t.run.Count() > 0 {
		facts = append(facts, fact{"Run time, p99", duration(t.run.Quantile(0.99)), spread(t.run)})
	}
	if t.wait.Count() > 0 {
		facts = append(facts, fact{"Queue wait, p99", duration(t.wait.Quantile(0.99)), spread(t.wait)})
	}
	if t.timed > 0 {
		facts = append(facts, fact{"Utilization", percent(t.busy, t.timed), "busy for " + duration(t.busy)})
	}
	return facts
}

func spread(h recording.Histogram) string {
	return "p50 " + duration(h.Quantile(0.5)) + ", max " + duration(h.Max)
}

// trust returns what a reader needs to judge one recording by.
func (p *process) trust() []fact {
	proc, settings, cost, dropped := p.Process, p.Process.Settings, p.Status.Cost, p.Status.Dropped
	program := p.name
	if proc.Revision != "" {
		program += ", revision " + escape(proc.Revision, 12)
	}
	build := plain(fmt.Sprintf("%s %s/%s, GOMAXPROCS %d", proc.GoVersion, proc.GOOS, proc.GOARCH, proc.GOMAXPROCS))
	if proc.Race {
		build += ", slowed by the race detector"
	}
	sampling := fmt.Sprintf("every %s in a stall, within %.3g%% of a core", duration(settings.Interval), 100*settings.Budget)
	if settings.TimingOnly {
		sampling = "off: timing only"
	}
	var stalled, sampled time.Duration
	var samples int64
	for _, s := range p.Stalls {
		stalled += s.Duration
		for _, sample := range s.Samples {
			sampled += sample.Time
			samples += sample.Count
		}
	}

	facts := []fact{
		{Name: "Program", Value: program},
		{Name: "Run", Value: duration(p.Status.Elapsed) + " from " + proc.Start.Format("2006-01-02 15:04:05 MST")},
		{Name: "Build", Value: build},
		{Name: "Threshold", Value: duration(settings.Threshold)},
		{Name: "Sampling", Value: sampling},
		{Name: "Options", Value: joinOrNone(
			when(settings.Profile, "whole-run profile"),
			when(settings.WallClock, "wall-clock profile"),
			when(settings.ScheduledFrom, "where callbacks were scheduled"))},
		{Name: "Probe's cost", Value: fmt.Sprintf("%s for %s, %s of the run", duration(cost.Time), plural(cost.Snapshots, "snapshot"), percent(cost.Time, p.Status.Elapsed)) +
			when(cost.Longest > 0, "; the longest "+duration(cost.Longest))},
		{Name: "Dropped", Value: joinOrNone(
			when(dropped.Records > 0, plural(dropped.Records, "record")),
			when(dropped.Stalls > 0, plural(dropped.Stalls, "stall")),
			when(dropped.Samples > 0, plural(dropped.Samples, "sample")+" over the budget"),
			when(dropped.Callbacks > 0, plural(dropped.Callbacks, "untimed callback")),
			when(dropped.Notices > 0, plural(dropped.Notices, "notice")+" to the hook or log"))},
	}
	if samples > 0 {
		facts = append(facts, fact{Name: "Stacks", Value: fmt.Sprintf("%s, one in %s, cover %s of stalled time",
			plural(samples, "sample"), duration(sampled/time.Duration(samples)), percent(min(sampled, stalled), stalled))})
	}
	return facts
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func joinOrNone(parts ...string) string {
	if parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" }); len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// describe sums up what the pool did.
func (p *pool) describe() string {
	text := fmt.Sprintf("%s on %s", plural(p.Started, "job"), plural(p.Size, "worker"))
	if p.Saturated > 0 {
		text += fmt.Sprintf("; full for %s, with up to %s queued", duration(p.Saturated), count(p.MaxQueued))
	}
	text += "; the longest wait was " + duration(p.MaxWait)
	if p.Slowest > 0 {
		text += ", the slowest job " + duration(p.Slowest) + when(p.SlowestLabel != "", " ("+plain(p.SlowestLabel)+")")
	}
	return text
}

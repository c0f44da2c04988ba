package report

import (
	"bufio"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/loopcheck/loopcheck/report/recording"
)

// How many of each the text lists. JSON has them all.
const (
	textCulprits  = 10
	textStalls    = 10
	textFindings  = 20
	textProcesses = 20
	textIdleLoops = 10
)

func (r *Report) writeBrief(w *bufio.Writer) error {
	fmt.Fprintln(w, r.verdict())
	for _, notice := range r.notices {
		fmt.Fprintln(w, "Note:", notice)
	}
	for _, c := range head(r.culprits, textCulprits) {
		r.writeCulprit(w, c)
	}
	writeRest(w, len(r.culprits), textCulprits, "culprit")
	return nil
}

func (r *Report) writeText(w *bufio.Writer) error {
	if err := r.writeBrief(w); err != nil {
		return err
	}
	r.writeStalls(w)
	r.writeFindings(w)
	r.writeTotals(w)

	idle := 0
	for _, p := range r.profiles {
		if p.total+p.excluded == 0 {
			if idle++; idle > textIdleLoops {
				continue
			}
		}
		fmt.Fprintln(w)
		writeTicks(w, p, r.place, math.MaxInt)
	}
	if idle > textIdleLoops {
		fmt.Fprintf(w, "\nNo ticks either in %s.\n", plural(idle-textIdleLoops, "more loop"))
	}
	return nil
}

func writeRest(w *bufio.Writer, total, shown int, noun string) {
	if total > shown {
		fmt.Fprintf(w, "\n  … and %s; the JSON format lists all.\n", plural(total-shown, "more "+noun))
	}
}

func (r *Report) writeCulprit(w *bufio.Writer, c *culprit) {
	const indent = "     "
	title := c.name()
	if c.frame != nil {
		title += " " + r.place(c.frame)
	}
	fmt.Fprintf(w, "\n %2d. %s\n", c.rank, title)
	fmt.Fprintf(w, "%s%s: %s\n", indent, c.toll(), c.doing())
	if lines := c.excerpt.near(1); len(lines) > 0 {
		fmt.Fprintln(w)
		for _, l := range lines {
			mark := " "
			if l.Culprit {
				mark = ">"
			}
			fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("%s%s %4d | %s", indent, mark, l.Number, l.Text), " "))
		}
		fmt.Fprintln(w)
	}

	item := func(name, text string) {
		if text != "" {
			fmt.Fprintf(w, "%s%-11s%s\n", indent, name, text)
		}
	}
	item("Source:", c.excerpt.Missing)
	if c.frame == nil {
		item("No line:", escape(c.worst.NoStack, longText))
	}
	item("Called by:", r.callersOf(c))
	if from := c.worst.ScheduledFrom; from != nil && from.UserFrame() != nil {
		item("Scheduled:", shortName(from.UserFrame().Function)+" "+r.place(from.UserFrame()))
	}
	item("Waited:", listOf(len(c.waiters), 3, func(i int) string {
		return labelOf(c.waiters[i].Label) + " (" + waitOf(c.waiters[i]) + ")"
	}))
	if c.predicted != nil {
		item("Analyzer:", fmt.Sprintf("predicted it at %s (%s)", r.findingPlace(c.predicted), plain(string(c.predicted.Rule))))
	} else if c.vouched != "" {
		item("Analyzer:", "was told to pass over it: "+c.vouched)
	} else if r.missed(c) {
		item("Analyzer:", "missed it")
		for _, l := range c.lessons {
			item("", l.How)
			item("", "  "+l.Directive)
		}
	}
	item("Remedy:", c.remedy())
}

// toll says what the culprit cost.
func (c *culprit) toll() string {
	longest := longestOf(c.stalls)
	if len(c.stalls) == 1 {
		return longest.length() + " in 1 stall"
	}
	return fmt.Sprintf("%s in %s, the worst %s", duration(c.lost), plural(len(c.stalls), "stall"), longest.length())
}

// callersOf names the user's functions that led to the culprit.
func (r *Report) callersOf(c *culprit) string {
	if c.frame == nil || c.worst.Stack == nil {
		return ""
	}
	calls := slices.DeleteFunc(fold(callbackFrames(c.worst.Stack)), func(c call) bool { return c.Origin != recording.User })
	if len(calls) < 2 {
		return ""
	}
	return listOf(len(calls)-1, 3, func(i int) string { return shortName(calls[i+1].Function) + " " + r.place(calls[i+1].Frame) })
}

func (r *Report) writeStalls(w *bufio.Writer) {
	if len(r.stalls) > 0 {
		fmt.Fprint(w, "\n [Stalls]:\n")
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "  %9s\t%10s\tcause\tloop\tcallback\tculprit\n", "length", "start")
		for _, s := range head(longestFirst(r.stalls), textStalls) {
			blamed := "-"
			if s.Culprit != nil {
				blamed = shortName(s.Culprit.Function) + " " + shortPlace(s.Culprit)
			}
			fmt.Fprintf(table, "  %9s\t%8.3f s\t%s\t%s\t%s\t%s\n", s.length(), s.start().Seconds(), plain(string(s.Cause)),
				s.loop.title, labelOf(s.Label), blamed+when(s.Unfinished, " (unfinished)"))
		}
		table.Flush()
		writeRest(w, len(r.stalls), textStalls, "stall")
	}
	if len(r.excused) > 0 {
		fmt.Fprint(w, "\n [Excused]:\n")
		reasons := shares(r.excused, func(s *stall) string { return s.Excused })
		for _, reason := range head(reasons, textStalls) {
			fmt.Fprintf(w, "  %9s  %s\n", duration(reason.lost), escape(reason.key, longText))
		}
		writeRest(w, len(reasons), textStalls, "reason")
	}
}

func (r *Report) writeFindings(w *bufio.Writer) {
	if len(r.findings) == 0 {
		return
	}
	fmt.Fprint(w, "\n [Findings]:\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, p := range head(r.findings, textFindings) {
		fmt.Fprintf(table, "   %s\t%s: %s\n", p.outcome(), r.findingPlace(p), p.text())
	}
	table.Flush()
	writeRest(w, len(r.findings), textFindings, "finding")
}

func (r *Report) writeTotals(w *bufio.Writer) {
	section := func(title string, facts []fact) {
		if len(facts) > 0 {
			fmt.Fprintf(w, "\n [%s]:\n", title)
		}
		for _, f := range facts {
			fmt.Fprintf(w, "   %-16s %s%s\n", f.Name, f.Value, when(f.Remark != "", " ("+f.Remark+")"))
		}
	}
	section("Totals", r.numbers())
	pools := r.pools()
	section("Pool", head(pools, textProcesses))
	writeRest(w, len(pools), textProcesses, "pool")
	for _, p := range head(r.processes, textProcesses) {
		section("Recording", p.trust())
	}
	writeRest(w, len(r.processes), textProcesses, "recording")
}

// pools describes each loop's pool.
func (r *Report) pools() []fact {
	var facts []fact
	for _, l := range r.loops {
		if l.pool != nil {
			facts = append(facts, fact{Name: l.title, Value: l.pool.describe()})
		}
	}
	return facts
}

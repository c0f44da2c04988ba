package report

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/loopcheck/loopcheck/report/recording"
)

// maxPageSize bounds the page, whatever the size of the input.
const maxPageSize = 5_000_000

// pageLimits say how many of each thing the page holds. It names what it leaves out.
type pageLimits struct{ stalls, nodes, culprits, rows, profiles int }

var fullPage = pageLimits{stalls: 10_000, nodes: 10_000, culprits: detailedCulprits, rows: 100, profiles: 8}

func (l pageLimits) halved() pageLimits {
	half := func(n int) int { return (n + 1) / 2 }
	return pageLimits{half(l.stalls), half(l.nodes), half(l.culprits), half(l.rows), half(l.profiles)}
}

//go:embed page
var pageFiles embed.FS

type pageAssets struct {
	template *template.Template
	Style    template.CSS
	Script   template.JS
	Policy   string
}

var assets = sync.OnceValue(func() pageAssets {
	read := func(names ...string) string {
		var text strings.Builder
		for _, name := range names {
			data, err := pageFiles.ReadFile("page/" + name)
			if err != nil {
				panic(err)
			}
			// A browser drops carriage returns before it checks the script's hash.
			text.Write(bytes.ReplaceAll(data, []byte("\r"), nil))
		}
		return text.String()
	}
	script := `"use strict";` + read("state.js", "timeline.js", "flame.js", "table.js") + "start();"
	hash := sha256.Sum256([]byte(script))
	return pageAssets{
		template: template.Must(template.New("page").Parse(read("page.html"))),
		Style:    template.CSS(read("style.css")),
		Script:   template.JS(script),
		Policy: "default-src 'none'; base-uri 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
			base64.StdEncoding.EncodeToString(hash[:]) + "'",
	}
})

// A page is what page.html shows.
type page struct {
	Assets     pageAssets
	Title      string
	Date       string
	Verdict    verdict
	Numbers    []fact
	Notices    []string
	Culprits   []culpritCard
	Findings   []findingRow
	Checked    bool
	Live       bool
	Pools      []fact
	Histograms []histogram
	Ticks      []ticksCard
	Trust      [][]fact
	Excused    int
	Unaligned  bool
	Omitted    omissions
	Chart      *chartData
	Data       template.JS
}

// omissions are the sentences that say what each section summarised.
type omissions struct{ Notices, Culprits, Findings, Pools, Lanes, Frames, Stalls, Ticks, Trust string }

type culpritCard struct {
	Rank               int
	Name, Place, Doing string
	Cause              string
	Family             family
	Lost, Toll         string
	Share              float64
	Excerpt            excerpt
	Stack, Scheduled   []stackRow
	Waiters            []fact
	Remedy             string
	Finding            *findingRow
	Missed             bool
	Vouched            string
	Lessons            []lesson
}

type stackRow struct{ Class, Name, Place, Title string }

type findingRow struct {
	Outcome, Place, Text string
	Seen                 bool
	Culprit              int // the rank of one that is on the page
}

type ticksCard struct{ Name, About, Total, Text string }

func (r *Report) writeHTML(w *bufio.Writer) error {
	// The limits count things, whose names vary a hundredfold in length, so a
	// page that still comes out too large is made again with fewer.
	var out bytes.Buffer
	for limits := fullPage; ; limits = limits.halved() {
		p, err := r.page(limits)
		if err != nil {
			return err
		}
		out.Reset()
		if err := p.Assets.template.Execute(&out, p); err != nil {
			return err
		}
		if out.Len() <= maxPageSize || limits == limits.halved() {
			_, err := out.WriteTo(w)
			return err
		}
	}
}

func (r *Report) page(limits pageLimits) (*page, error) {
	p := &page{
		Assets: assets(), Verdict: r.verdict(), Numbers: r.numbers(), Checked: r.checked, Live: r.live,
		Excused: len(r.excused), Unaligned: !r.aligned, Histograms: r.histograms(),
	}
	p.Title, p.Date = r.title()
	p.Notices, p.Omitted.Notices = firstOf(r.notices, min(limits.rows, 10), "notice")
	p.Pools, p.Omitted.Pools = firstOf(r.pools(), min(limits.rows, 12), "pool")

	culprits := head(r.culprits, limits.culprits)
	for _, c := range culprits {
		p.Culprits = append(p.Culprits, r.culpritCard(c, limits))
	}
	if rest := r.culprits[len(culprits):]; len(rest) > 0 {
		var lost time.Duration
		for _, c := range rest {
			lost += c.lost
		}
		p.Omitted.Culprits = fmt.Sprintf("Not shown: %s, with %s of the time lost.", plural(len(rest), "smaller culprit"), percent(lost, r.lost))
	}

	var findings []*prediction
	findings, p.Omitted.Findings = firstOf(r.findings, limits.rows, "finding")
	for _, f := range findings {
		p.Findings = append(p.Findings, *r.findingRow(f, limits))
	}
	var processes []*process
	processes, p.Omitted.Trust = firstOf(r.processes, min(limits.rows, 12), "recording")
	for _, proc := range processes {
		p.Trust = append(p.Trust, proc.trust())
	}
	var profiles []*profile
	profiles, p.Omitted.Ticks = firstOf(r.widerProfiles(), limits.profiles, "profile")
	for _, profile := range profiles {
		p.Ticks = append(p.Ticks, r.ticksCard(profile, limits))
	}

	p.Chart = r.chart(limits, profiles, &p.Omitted)
	data, err := json.Marshal(p.Chart) // which escapes <, > and &
	p.Data = template.JS(data)
	return p, err
}

// firstOf returns the first n of a list, and a sentence about the rest.
func firstOf[T any](list []T, n int, noun string) ([]T, string) {
	return head(list, n), when(len(list) > n, "Not shown: "+plural(len(list)-n, "more "+noun)+".")
}

func (r *Report) title() (title, date string) {
	var names []string
	for _, p := range r.processes {
		names = append(names, plain(p.Process.Program))
	}
	if names == nil {
		for _, p := range r.profiles {
			names = append(names, p.name)
		}
	} else {
		date = r.processes[0].Process.Start.Format("2 Jan 2006, 15:04 MST")
	}
	slices.Sort(names)
	names = slices.Compact(names)
	title = listOf(len(names), 2, func(i int) string { return names[i] })
	return title + when(len(r.processes) > 1, " · "+plural(len(r.processes), "recording")), date
}

// widerProfiles returns those that hold more than the stalls.
func (r *Report) widerProfiles() []*profile {
	sampled := func(e entry) bool { return e.stack != unsampled }
	return slices.DeleteFunc(slices.Clone(r.profiles), func(p *profile) bool {
		return p.loop != nil && !p.whole || !slices.ContainsFunc(p.entries, sampled)
	})
}

// pagePlace is like place but, as pages get shared, names no home directory.
func (r *Report) pagePlace(f *recording.Frame) string { return withoutRoot(r.place(f)) }

func withoutRoot(place string) string {
	if dir, file := path.Split(place); path.IsAbs(place) || filepath.IsAbs(place) {
		return strings.TrimPrefix(path.Join(path.Base(dir), file), "/")
	}
	return place
}

func (r *Report) culpritCard(c *culprit, limits pageLimits) culpritCard {
	card := culpritCard{
		Rank: c.rank, Name: c.name(), Doing: capital(c.doing()), Cause: plain(string(c.cause)), Family: infoOf(c.cause).family,
		Lost: duration(c.lost), Toll: plural(len(c.stalls), "stall"), Share: math.Round(ratio(c.lost, r.lost)*10) / 10,
		Excerpt: c.excerpt, Remedy: c.remedy(), Missed: r.missed(c), Vouched: c.vouched, Lessons: c.lessons,
	}
	if longest := longestOf(c.stalls); len(c.stalls) > 1 {
		card.Toll += ", worst " + longest.length()
	} else {
		card.Lost = longest.length()
	}
	switch {
	case c.frame == nil:
		card.Excerpt.Missing = "No line is blamed" + when(c.worst.NoStack != "", ": "+escape(strings.TrimSuffix(c.worst.NoStack, "."), longText)) + "."
	case !r.quotes:
		card.Excerpt.Missing = "Source lines were left out of this report."
	}
	if c.frame != nil {
		card.Place = r.pagePlace(c.frame)
	}
	if c.predicted != nil {
		card.Finding = r.findingRow(c.predicted, limits)
	}
	if s := c.worst.Stack; s != nil {
		card.Stack = r.stackRows(s, true)
	}
	if s := c.worst.ScheduledFrom; s != nil {
		card.Scheduled = r.stackRows(s, false)
	}
	const few = 5
	for _, w := range head(c.waiters, few) {
		card.Waiters = append(card.Waiters, fact{Name: labelOf(w.Label), Value: waitOf(w)})
	}
	if len(c.waiters) > few {
		card.Waiters = append(card.Waiters, fact{Name: plural(len(c.waiters)-few, "other callback"), Value: waitOf(allWaiters(c.waiters[few:]))})
	}
	return card
}

// stackRows shows each of the user's frames, and of a run of library frames only
// the one that the user called.
func (r *Report) stackRows(s *recording.Stack, blame bool) []stackRow {
	const most = 16
	var rows []stackRow
	calls := fold(callbackFrames(s))
	for len(calls) > 0 && len(rows) < most {
		n := slices.IndexFunc(calls, func(c call) bool { return c.Origin == recording.User })
		if n == 0 {
			c := calls[0]
			rows = append(rows, stackRow{Class: when(blame, "blamed"), Name: shortName(c.Function), Place: when(c.recursive, "recursive · ") + shortPlace(c.Frame)})
			calls, blame = calls[1:], false
			continue
		}
		if n < 0 {
			n = len(calls)
		}
		rows = append(rows, stackRow{
			Class: "library", Name: shortName(calls[n-1].Function), Place: when(n > 1, "and "+plural(n-1, "frame")+" within"),
			Title: listOf(n, most, func(i int) string { return shortName(calls[n-1-i].Function) }),
		})
		calls = calls[n:]
	}
	if len(calls) > 0 || s.Truncated {
		rows = append(rows, stackRow{Class: "library", Name: "…", Place: "the stack is deeper than this"})
	}
	return rows
}

func (r *Report) findingRow(p *prediction, limits pageLimits) *findingRow {
	row := &findingRow{Outcome: p.outcome(), Place: withoutRoot(r.findingPlace(p)), Text: p.text(), Seen: p.stalls > 0}
	if p.culprit != nil && p.culprit.rank <= limits.culprits {
		row.Culprit = p.culprit.rank
	}
	return row
}

func (r *Report) ticksCard(p *profile, limits pageLimits) ticksCard {
	var text strings.Builder
	writeTicks(&text, p, r.pagePlace, limits.rows)
	return ticksCard{p.name, p.about, p.amount(p.total), text.String()}
}

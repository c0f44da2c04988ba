package report_test

import (
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/loopcheck/loopcheck/report"
)

// sumOf adds the numbers that the pattern's group matches.
func sumOf(t *testing.T, pattern, text string) (sum float64) {
	t.Helper()
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if matches == nil {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	for _, m := range matches {
		n, err := strconv.ParseFloat(m[1], 64)
		if err != nil {
			t.Fatal(err)
		}
		sum += n
	}
	return sum
}

func TestGoToolPprofAgreesWithText(t *testing.T) {
	r := analyse(read(t, "shop", shopFile(t, 200)), mixedRun(t))
	name := filepath.Join(t.TempDir(), "stalls.pprof")
	if err := r.WriteFile(name, report.Pprof); err != nil {
		t.Fatal(err)
	}
	top := func(flags ...string) string {
		cmd := exec.Command("go", append(append([]string{"tool", "pprof", "-top", "-unit=ms", "-nodefraction=0"}, flags...), name)...)
		var complaints strings.Builder
		cmd.Stderr = &complaints
		out, err := cmd.Output()
		if err != nil || complaints.Len() > 0 {
			t.Fatalf("go tool pprof: %v\n%s", err, &complaints)
		}
		return string(out)
	}
	text, all := render(t, r, report.Text), top()
	const shown = `accounting for ([\d.]+)ms`
	for _, test := range []struct{ name, inText, inPprof, top string }{
		{"total", `\(stalls\), \((\d+) ticks`, `of ([\d.]+)ms total`, all},
		{"unaccounted", `\(stalls\), \(\d+ ticks, (\d+) unaccounted`, `([\d.]+)ms .* \(unsampled\)`, all},
		{"a function", `(?m)^ +(\d+) +[\d.]+% +[\d.]+%  catalog.score `, `([\d.]+)ms .*/catalog.score`, all},
		{"a loop", `from admin in \S+ \(stalls\), \((\d+) ticks`, shown, top("-tagfocus=loop=admin")},
		{"a cause and a label", `(?m)^ +(\d+) +[\d.]+% +[\d.]+%  lock: `, shown, top("-tagfocus=cause=lock", "-tagignore=label=checkout")},
		{"wall clock", `\(wall clock\), \((\d+) ticks`, `of ([\d.]+)ms total`, top("-sample_index=wall")},
	} {
		// Each of the five loops' figures is rounded to a tick.
		if a, b := sumOf(t, test.inText, text), sumOf(t, test.inPprof, test.top); a == 0 || math.Abs(a-b) > 2.5 {
			t.Errorf("%s: the text has %v ticks and pprof %v ms", test.name, a, b)
		}
	}
}

func TestExportsAddUpToTimeLost(t *testing.T) {
	r := analyse(read(t, "shop", shopFile(t, 200)))
	lost := decode(t, r).Lost
	if folded := sumOf(t, `(?m) (\d+)$`, render(t, r, report.Folded)); math.Abs(folded-float64(lost.Microseconds())) > 100 {
		t.Errorf("the folded stacks add up to %v µs, want %v", folded, lost)
	}
}

func TestExportReadsBack(t *testing.T) {
	r := analyse(mixedRun(t))
	back := analyse(read(t, "stalls.pprof", []byte(render(t, r, report.Pprof))))
	if got, want := section(render(t, back, report.Text), "Summary"), section(render(t, r, report.Text), "Summary"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/loopcheck/loopcheck/report/recording"
)

// The most characters shown of a name, and of a sentence or a line of source.
const (
	shortText = 160
	longText  = 600
)

// plain makes a name from a recording safe to show.
func plain(s string) string { return escape(s, shortText) }

// escape spells out the characters that a terminal or a browser would act on,
// such as escapes, line breaks and changes of direction, and cuts s at limit.
func escape(s string, limit int) string {
	if len(s) <= limit && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if limit--; limit < 0 {
			return b.String() + "…"
		}
		if strconv.IsGraphic(r) || r == '\u200c' || r == '\u200d' { // the joiners are part of ordinary spelling
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// duration writes d to three figures; page/state.js does the same.
func duration(d time.Duration) string {
	figures := func(unit time.Duration) string { return strconv.FormatFloat(float64(d)/float64(unit), 'g', 3, 64) }
	switch {
	case d == 0:
		return "0 ms"
	case d < time.Microsecond:
		return figures(1) + " ns"
	case d < 999500*time.Nanosecond:
		return figures(time.Microsecond) + " µs"
	case d < 999500*time.Microsecond:
		return figures(time.Millisecond) + " ms"
	case d < 99950*time.Millisecond:
		return figures(time.Second) + " s"
	}
	s := int64(d.Round(time.Second) / time.Second)
	if s < 3600 {
		return fmt.Sprintf("%d min %d s", s/60, s%60)
	}
	return fmt.Sprintf("%d h %d min", s/3600, s/60%60)
}

// length writes how long the stall took, and how sure that is.
func (s *stall) length() string {
	switch {
	case s.Unfinished:
		return "≥ " + duration(s.Duration)
	case s.Approximate:
		return "≈ " + duration(s.Duration)
	}
	return duration(s.Duration)
}

func count[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func ratio[N ~int64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

func percent[N ~int64](part, whole N) string {
	switch p := ratio(part, whole); {
	case p > 0 && p < 0.05:
		return "<0.1%"
	case p > 0 && p < 9.95 || p > 99 && p < 99.95:
		return fmt.Sprintf("%.1f%%", p)
	default:
		return fmt.Sprintf("%.0f%%", p)
	}
}

// listOf names the first few of n things, and counts the rest.
func listOf(n, few int, name func(int) string) string {
	var names []string
	for i := range min(n, few) {
		names = append(names, name(i))
	}
	if n > few {
		return strings.Join(names, ", ") + " and " + count(n-few) + " more"
	}
	return strings.Join(names, ", ")
}

// shortName writes a function's name with the last element of its package's path.
func shortName(function string) string {
	qualified, _, generic := strings.Cut(function, "[")
	if end := strings.LastIndexByte(function, ']'); generic && end > len(qualified) {
		function = qualified + "[...]" + function[end+1:] // a CPU profile spells out each shape
	}
	slash := strings.LastIndexByte(qualified, '/')
	if slash < 0 {
		return plain(function)
	}
	// A major version is no name: gnet/v2.Run is gnet.Run.
	last := function[slash+1:]
	if version, rest, ok := strings.Cut(last, "."); ok && len(version) > 1 && version[0] == 'v' && strings.Trim(version[1:], "0123456789") == "" {
		last = path.Base(function[:slash]) + "." + rest
	}
	return plain(strings.ReplaceAll(last, "%2e", "."))
}

func baseName(file string) string { return file[strings.LastIndexAny(file, `/\`)+1:] }

// shortPlace writes a frame's file and line without the directory.
func shortPlace(f *recording.Frame) string { return position(baseName(f.File), f.Line) }

func position(file string, line int) string {
	if file == "" {
		return ""
	}
	return escape(file, longText) + ":" + strconv.Itoa(line)
}

// place writes where a frame is, so that an editor can open the user's files.
func (r *Report) place(f *recording.Frame) string {
	if f.Origin == recording.User {
		return position(r.relative(f.File), f.Line)
	}
	if f.File == "" {
		return ""
	}
	return position(path.Join(recording.PackageOf(f.Function), baseName(f.File)), f.Line)
}

func (r *Report) relative(file string) string {
	if rel, err := filepath.Rel(r.dir, file); err == nil && filepath.IsLocal(rel) && filepath.Dir(r.dir) != r.dir {
		return filepath.ToSlash(rel)
	}
	return file
}

// name is what the culprit is called where it has to be called something.
func (c *culprit) name() string {
	if c.frame != nil {
		return shortName(c.frame.Function)
	}
	return cmp.Or(infoOf(c.cause).name, labelOf(c.worst.Label))
}

func waitOf(w recording.Waiter) string {
	if w.Count == 1 {
		return "once, for " + duration(w.Longest)
	}
	return count(w.Count) + " times, for up to " + duration(w.Longest)
}

func labelOf(label string) string { return cmp.Or(plain(label), "(no label)") }

// doing says what the loop was doing in the culprit's stalls, and for which callbacks.
func (c *culprit) doing() string {
	text := infoOf(c.cause).doing
	if c.frame != nil {
		if callee := calleeOf(c.worst.Stack, c.frame); callee != nil {
			text += " in " + shortName(callee.Function)
		}
	}
	if c.cause == recording.Backlog {
		return text + ", " + count(c.worst.Callbacks) + " in the longest turn"
	}
	if labels := c.labels; len(labels) > 1 || labels[0].key != "" {
		text += ", during " + listOf(len(labels), 3, func(i int) string { return labelOf(labels[i].key) })
	}
	return text
}

func capital(s string) string {
	_, n := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:n]) + s[n:]
}

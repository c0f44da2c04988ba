package report_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/felixge/fgprof"
	"github.com/google/pprof/profile"

	"github.com/loopcheck/loopcheck/report"
	"github.com/loopcheck/loopcheck/report/recording"
)

func gzipped(t *testing.T, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]error{
		"":                           recording.ErrEmpty,
		"\r\n":                       recording.ErrEmpty,
		"\uFEFF":                     recording.ErrEmpty,
		"package main\n":             recording.ErrNotRecording,
		`{"stalls":[]}`:              recording.ErrNotRecording,
		"\x7fELF\x02\x01\x01\x00":    recording.ErrNotRecording,
		"loopcheck recording 2\n{}":  recording.ErrNewer,
		string(gzipped(t, []byte{})): recording.ErrEmpty,
	} {
		if _, err := report.Read("in.loopprof", strings.NewReader(text)); !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "in.loopprof: ") {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestRecordingAsSaved(t *testing.T) {
	file := shopFile(t, 5)
	want := render(t, analyse(read(t, "shop", file)), report.Text)
	for name, variant := range map[string][]byte{
		"gzip":    gzipped(t, file),
		"Windows": append([]byte("\uFEFF"), bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))...),
	} {
		if render(t, analyse(read(t, "shop", variant)), report.Text) != want {
			t.Errorf("%s gives another report", name)
		}
	}
}

func TestCutGzip(t *testing.T) {
	file := gzipped(t, shopFile(t, 200))
	doc := decode(t, analyse(read(t, "shop", file[:len(file)/2])))
	if doc.StallCount == 0 || doc.StallCount >= 200 {
		t.Errorf("half of 200 stalls reads as %d", doc.StallCount)
	}
	wantIn(t, fmt.Sprint(doc.Notices), "cut off")

	exported := render(t, analyse(read(t, "shop", file)), report.Pprof)
	for _, size := range []int{4, 12, len(exported) / 2} {
		_, err := report.Read("cpu.pprof", strings.NewReader(exported[:size]))
		wantIn(t, fmt.Sprint(err), "cpu.pprof: the gzipped file is cut off")
	}
}

func TestCutRecording(t *testing.T) {
	slow := sleeping("main.save /app/main.go:9")
	r := newRun().stall("first", 90*ms, slow).stall("second", 90*ms, slow)
	r.file.Truncate(r.file.Len() - 20)
	analysed := analyse(r.input(t))
	for _, format := range []report.Format{report.Text, report.HTML, report.JSON} {
		wantIn(t, render(t, analysed, format), "1 stall froze", "cut off in the middle of a line")
	}
}

//go:noinline
func waitForRelease(release chan struct{}) { <-release }

//go:noinline
func spinFor(d time.Duration) (n int) {
	for start := time.Now(); time.Since(start) < d; {
		for i := range 100_000 {
			n ^= i * n
		}
	}
	return n
}

// profileUntil repeats a profile until it has caught a function, which a busy machine can put off.
func profileUntil(t *testing.T, function string, take func(*bytes.Buffer) error) string {
	for range 200 {
		var b bytes.Buffer
		if err := take(&b); err != nil {
			t.Skip(err) // as under go test -cpuprofile
		}
		r := analyse(read(t, "go.pprof", b.Bytes()))
		if text := render(t, r, report.Text); strings.Contains(text, function) {
			wantIn(t, render(t, r, report.HTML), function, "cannot show stalls")
			return text
		}
	}
	t.Fatalf("no profile shows %s", function)
	return ""
}

func section(text, title string) string {
	_, text, _ = strings.Cut(text, "["+title+"]:\n")
	text, _, _ = strings.Cut(text, "\n [")
	return text
}

func TestCPUProfile(t *testing.T) {
	text := profileUntil(t, "%  report_test.spinFor input_test.go", func(b *bytes.Buffer) error {
		if err := pprof.StartCPUProfile(b); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		spinFor(50 * ms)
		return nil
	})
	wantIn(t, text, "Statistical profiling result from go.pprof (cpu), (")
	wantIn(t, section(text, "Summary"), "      0    0.0%    0.0%  Waiting")
}

func TestWallClockProfile(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	go waitForRelease(release)
	text := profileUntil(t, "channel: report_test.waitForRelease", func(b *bytes.Buffer) error {
		stop := fgprof.Start(b, fgprof.FormatPprof)
		spinFor(30 * ms)
		return stop()
	})
	wantIn(t, section(text, "Waiting"), "waitForRelease input_test.go:")
}

func TestProfilesOfOtherThings(t *testing.T) {
	runtime.GC()
	for name, want := range map[string]string{"allocs": " bytes of alloc_space", "goroutine": " of goroutine", "block": "holds 0 ms of delay."} {
		var b bytes.Buffer
		if err := pprof.Lookup(name).WriteTo(&b, 0); err != nil {
			t.Fatal(err)
		}
		r := analyse(read(t, name, b.Bytes()))
		wantIn(t, decode(t, r).Verdict, want)
		for _, format := range allFormats {
			render(t, r, format)
		}
	}
}

func TestWhoseCodeAProfileShows(t *testing.T) {
	for _, root := range []string{"/usr/local/go/src/", ""} { // without and with -trimpath
		in := stack(
			"runtime.mapaccess1 "+root+"internal/runtime/maps/runtime.go:50",
			"example.com/app/index.Find[go.shape.struct { example.com/app/index.id int }] example.com/app/index/index.go:7",
			"runtime.main "+root+"runtime/proc.go:290")
		r := newRun()
		r.Wall([]recording.Sample{{Stack: in, Time: 30 * ms}})
		text := render(t, analyse(read(t, "go.pprof", []byte(render(t, analyse(r.stop(t)), report.Pprof)))), report.Text)
		wantIn(t, text, "go.pprof holds 30 ms of wall; 100% of it went to index.Find[...] at index.go:7.")
		wantIn(t, section(text, "Standard library"), "runtime.mapaccess1")
	}
}

func TestDifferenceOfProfilesIsRefused(t *testing.T) {
	p, err := profile.Parse(strings.NewReader(render(t, analyse(mixedRun(t)), report.Pprof)))
	if err != nil {
		t.Fatal(err)
	}
	p.Scale(-1)
	var b bytes.Buffer
	if err := p.Write(&b); err != nil {
		t.Fatal(err)
	}
	_, err = report.Read("diff", &b)
	wantIn(t, fmt.Sprint(err), "negative values")
}

func TestWriteFile(t *testing.T) {
	dir := t.TempDir()
	r := analyse(mixedRun(t))
	holds := func(name, want string) {
		t.Helper()
		if got, err := os.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s holds %.40q, want %.40q (error: %v)", name, got, want, err)
		}
	}

	old := writeFile(t, filepath.Join(dir, "old.txt"), "yesterday")
	if r.WriteFile(old, "svg") == nil {
		t.Error("no error for an unknown format")
	}
	holds(old, "yesterday")

	const head = "loopcheck recording 1\n"
	for _, text := range []string{head, string(gzipped(t, []byte(head)))} {
		recorded := writeFile(t, filepath.Join(dir, "app.loopprof"), text)
		wantIn(t, fmt.Sprint(r.WriteFile(recorded, report.Text)), "is a recording")
		holds(recorded, text)
	}

	wantIn(t, fmt.Sprint(r.WriteFile(filepath.Join(dir, "no", "out.txt"), report.Text)), "cannot write", "out.txt")

	link := filepath.Join(dir, "link.txt")
	if err := errors.Join(os.Chmod(old, 0o600), os.Symlink(old, link)); err != nil {
		t.Skip(err)
	}
	if err := r.WriteFile(link, report.Text); err != nil {
		t.Fatal(err)
	}
	holds(old, render(t, r, report.Text))
	if info, err := os.Stat(old); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode was not kept: %v, %v", info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("files were left behind: %v", entries)
	}
}

// FuzzReport checks that whatever can be read can be written in every format.
func FuzzReport(f *testing.F) {
	r := newRun(func(p *recording.Process) { p.Settings.Profile = true }).stall("a", 90*ms, sleeping("main.f /a.go:1"))
	h := recording.Histogram{Buckets: []recording.Bucket{{Low: 1000, High: 2000, Count: 3}}, Max: 1500}
	r.Stats(r.loop, recording.Stats{At: time.Second, Callbacks: 3, Busy: 95 * ms, Run: h, Wait: h})
	r.Pool(recording.PoolWindow{Loop: r.loop, Duration: ms, Size: 4, Busy: ms, Saturated: ms})
	r.Profile(r.loop, []recording.Sample{{Stack: stack("main.g /a.go:2"), Count: 1, Time: ms}})
	f.Add(r.file.Bytes())
	var exported bytes.Buffer
	p, err := profile.Parse(strings.NewReader(render(f, analyse(r.stop(f)), report.Pprof)))
	if err != nil || p.WriteUncompressed(&exported) != nil {
		f.Fatal(err)
	}
	f.Add(exported.Bytes())

	f.Fuzz(func(t *testing.T, data []byte) {
		in, err := report.Read("fuzz", bytes.NewReader(data))
		if err != nil {
			return
		}
		r := report.New(report.Options{Check: checkOf(findingAt("/a.go", 1))}, in)
		for _, format := range allFormats {
			render(t, r, format)
		}
	})
}

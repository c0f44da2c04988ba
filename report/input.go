package report

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/loopcheck/loopcheck/report/recording"
)

// maxProfileSize bounds a pprof profile, which is read whole, once it is unpacked.
const maxProfileSize = 256 << 20

// An Input is a recording, or a pprof profile that [Read] has read.
type Input struct {
	Name      string // what the report calls it, usually its file; may be empty
	Recording *recording.Recording

	profile *profile
}

// ReadFile reads the recording or pprof profile in the named file.
func ReadFile(name string) (Input, error) {
	f, err := os.Open(name)
	if err != nil {
		return Input{}, err
	}
	defer f.Close()
	return Read(name, f)
}

// Read reads a recording or a pprof profile, either of which may be gzipped.
func Read(name string, r io.Reader) (Input, error) {
	in, err := read(name, bufio.NewReader(r))
	if err != nil {
		return Input{}, fmt.Errorf("%s: %w", name, err)
	}
	return in, nil
}

var (
	errForeign = fmt.Errorf("%w, nor a pprof profile", recording.ErrNotRecording)
	errCutOff  = errors.New("the gzipped file is cut off")
)

func read(name string, r *bufio.Reader) (Input, error) {
	r, packed, err := unpack(r)
	if err != nil {
		return Input{}, err
	}
	start, err := r.Peek(32)
	if err != nil && err != io.EOF {
		return Input{}, err
	}
	if recording.Is(start) || !packed.cut && len(bytes.Trim(start, "\uFEFF \t\r\n")) == 0 {
		rec, err := recording.Read(r)
		if err == nil && packed.cut {
			rec.Cut = true
		}
		return Input{Name: name, Recording: rec}, err
	}

	data, err := io.ReadAll(io.LimitReader(r, maxProfileSize+1))
	if err != nil {
		return Input{}, err
	}
	if packed.cut {
		return Input{}, errCutOff
	}
	if len(data) > maxProfileSize {
		return Input{}, fmt.Errorf("%w, and over the limit of %d MiB for a pprof profile", recording.ErrNotRecording, maxProfileSize>>20)
	}
	p, err := pprof.ParseData(data)
	if err != nil || len(p.SampleType) == 0 {
		return Input{}, errForeign
	}
	imported, err := importProfile(filepath.Base(name), p)
	return Input{Name: name, profile: imported}, err
}

// A packing is a gzip stream that ends quietly where it is cut off, as a plain file would.
type packing struct {
	*gzip.Reader
	cut bool
}

func (p *packing) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		p.cut, err = true, io.EOF
	}
	return n, err
}

// unpack returns the content of r, whether or not it is gzipped.
func unpack(r *bufio.Reader) (*bufio.Reader, *packing, error) {
	if !isGzip(r) {
		return r, new(packing), nil
	}
	stream, err := gzip.NewReader(r)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutOff
	}
	if err != nil {
		return nil, nil, err
	}
	p := &packing{Reader: stream}
	// pprof would unpack a second layer with no limit on its size.
	if r = bufio.NewReader(p); isGzip(r) {
		return nil, nil, errors.New("the file is gzipped twice; unpack it first")
	}
	return r, p, nil
}

func isGzip(r *bufio.Reader) bool {
	start, _ := r.Peek(2)
	return string(start) == "\x1f\x8b"
}

var timeUnits = map[string]time.Duration{
	"nanoseconds": time.Nanosecond, "microseconds": time.Microsecond, "milliseconds": time.Millisecond, "seconds": time.Second,
}

// importProfile takes the sample type that go tool pprof would show.
func importProfile(name string, p *pprof.Profile) (*profile, error) {
	column, err := p.SampleIndexByName("")
	if err != nil {
		return nil, err
	}
	kind := p.SampleType[column]
	imported := &profile{name: plain(name), measure: measure{kind.Type, kind.Unit}, about: plain(kind.Type)}
	scale, timed := timeUnits[kind.Unit]
	if timed {
		imported.unit = nanoseconds
	}

	frames := make(map[*pprof.Location][]*recording.Frame, len(p.Location))
	build := buildOf(p)
	for _, l := range p.Location {
		frames[l] = framesAt(l, build)
	}
	for _, s := range p.Sample {
		weight := s.Value[column] * int64(max(scale, 1))
		if weight < 0 {
			return nil, errors.New("the profile is a difference of two, with negative values; give the two themselves")
		}
		if weight == 0 {
			continue
		}
		stack := &recording.Stack{Frames: make([]*recording.Frame, 0, len(s.Location))}
		for _, l := range s.Location {
			stack.Frames = append(stack.Frames, frames[l]...)
		}
		stack.Cause = importedCause(stack.Frames, imported.measure)
		if len(stack.Frames) == 0 {
			stack = unsampled
		}
		label := func(key string) string { return cmp.Or(s.Label[key]...) }
		imported.add(entry{stack, label("loop"), label("label"), cmp.Or(recording.Cause(label("cause")), stack.Cause), false}, weight)
	}
	return imported, nil
}

// buildOf finds the standard library by the runtime's files, which nearly every
// Go profile names.
func buildOf(p *pprof.Profile) recording.Build {
	for _, f := range p.Function {
		root, ok := strings.CutSuffix(path.Dir(f.Filename), "runtime")
		if ok && strings.HasPrefix(f.Name, "runtime.") && (root == "" || strings.HasSuffix(root, "/src/")) {
			return recording.Build{GOROOT: root, Modules: map[string]recording.Origin{"main": recording.User}}
		}
	}
	return recording.Build{}
}

func framesAt(l *pprof.Location, build recording.Build) []*recording.Frame {
	var frames []*recording.Frame
	for _, line := range l.Line {
		f := &recording.Frame{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)}
		f.Origin = build.Origin(f.Function, f.File)
		frames = append(frames, f)
	}
	if frames == nil {
		return []*recording.Frame{{Function: fmt.Sprintf("%#x", l.Address), Origin: recording.Dependency}}
	}
	return frames
}

// importedCause allows for what the profile measures: nothing in a CPU or heap
// profile waits, and everything in a block or mutex profile does.
func importedCause(frames []*recording.Frame, m measure) recording.Cause {
	if len(frames) == 1 {
		for _, s := range standIns {
			if frames[0].Function == s.Frames[0].Function {
				return s.Cause // one of loopcheck's own exports
			}
		}
	}
	switch {
	case m.name == "cpu" || m.unit != nanoseconds && m.name != "goroutine" && m.name != "samples":
		collecting := func(f *recording.Frame) bool { return recording.Classify([]*recording.Frame{f}) == recording.GC }
		if slices.ContainsFunc(frames, collecting) {
			return recording.GC
		}
		return recording.CPU
	case m.name == "delay" && len(frames) > 0 && recording.PackageOf(frames[0].Function) == "runtime":
		return recording.Refine(recording.Channel, frames)
	case m.name == "delay":
		return recording.Lock
	}
	return recording.Classify(frames)
}

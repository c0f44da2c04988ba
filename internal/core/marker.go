package core

import (
	"runtime"
	"slices"
	"sync"

	"github.com/loopcheck/loopcheck/report/recording"
)

// A Marker is a number that can be read off a goroutine's stack. Go has no cheap
// way to name the running goroutine, nor to pick one out of a profile; a marker
// costs two calls and shows in every kind of snapshot. 0 is no marker.
type Marker uint32

// Mark calls f beneath frames that spell m: one for each hexadecimal digit, told
// by the line that it is called from, and one that ends the number.
//
//go:noinline
func Mark(m Marker, f func()) {
	if m == 0 {
		f()
		return
	}
	switch m & 15 {
	case 0:
		Mark(m>>4, f)
	case 1:
		Mark(m>>4, f)
	case 2:
		Mark(m>>4, f)
	case 3:
		Mark(m>>4, f)
	case 4:
		Mark(m>>4, f)
	case 5:
		Mark(m>>4, f)
	case 6:
		Mark(m>>4, f)
	case 7:
		Mark(m>>4, f)
	case 8:
		Mark(m>>4, f)
	case 9:
		Mark(m>>4, f)
	case 10:
		Mark(m>>4, f)
	case 11:
		Mark(m>>4, f)
	case 12:
		Mark(m>>4, f)
	case 13:
		Mark(m>>4, f)
	case 14:
		Mark(m>>4, f)
	case 15:
		Mark(m>>4, f)
	}
}

// A markerCode says how frames of Mark are read.
type markerCode struct {
	function string
	digits   map[int]Marker // by line
	endLine  int
	endPC    uintptr // of the call of f
}

// code is learnt by trial, since the compiler does not promise to keep Mark's
// calls apart.
var code = sync.OnceValue(func() markerCode {
	c := markerCode{digits: map[int]Marker{}}
	for digit := Marker(0); digit < 16; digit++ {
		var pcs [3]uintptr // the end, the leading 1, the digit
		Mark(16+digit, func() { runtime.Callers(2, pcs[:]) })
		f, _ := runtime.CallersFrames(pcs[2:]).Next()
		end, _ := runtime.CallersFrames(pcs[:1]).Next()
		c.function, c.endLine, c.endPC, c.digits[f.Line] = f.Function, end.Line, pcs[0], digit
	}
	return c
})

func markersWork() bool { return len(code().digits) == 16 }

// eachMarker calls yield with each marker in frames, innermost first, and the
// index at which its frames begin. It skips one that truncation may have cut.
func eachMarker(frames []*recording.Frame, yield func(m Marker, at int)) {
	if !markersWork() {
		return
	}
	c := code()
	var m Marker
	at := -1
	for i, f := range frames {
		digit, isDigit := c.digits[f.Line]
		switch {
		case f.Function != c.function:
			if at >= 0 && m != 0 && f != elided {
				yield(m, at)
			}
			at = -1
		case isDigit:
			m = m<<4 | digit
		case f.Line == c.endLine:
			m, at = 0, i
		default: // stopped on its way in or out, so the number is not all there
			at = -1
		}
	}
}

// markers hands out markers for the whole process, as one snapshot shows the
// loops of every probe.
var markers markerPool

type markerPool struct {
	mu   sync.Mutex
	free []Marker // falling, so that the shortest is reused first
	last Marker
}

func (p *markerPool) take() Marker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.free) - 1; n >= 0 {
		m := p.free[n]
		p.free = p.free[:n]
		return m
	}
	p.last++
	return p.last
}

// release makes m available again. No callback may be running under it, and no
// snapshot that looks for it may be under way.
func (p *markerPool) release(m Marker) {
	if m == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i, _ := slices.BinarySearchFunc(p.free, m, func(a, b Marker) int { return int(b) - int(a) })
	p.free = slices.Insert(p.free, i, m)
}

package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"sync"
)

// Errors that Read returns, possibly wrapped, for input that it cannot begin on.
var (
	ErrEmpty        = errors.New("the file is empty")
	ErrNotRecording = errors.New("not a loopcheck recording")
	ErrNewer        = errors.New("recorded by a newer loopcheck")
)

var errTooLarge = fmt.Errorf("the recording is larger than the limit of %d GiB", MaxSize>>30)

// ReadFile reads the recording in the named file.
func ReadFile(name string) (*Recording, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	rec, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rec, nil
}

// Is reports whether a file that begins with head, which should be at least 32
// bytes of it, claims to be a recording of any version.
func Is(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte(magic))
}

// Read reads a recording. One that ends in the middle of a record, as a killed
// process or a full disk leaves it, is read up to there and marked as Cut.
// Damage anywhere else is an error that names the line.
func Read(r io.Reader) (*Recording, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	if err := readVersion(in); err != nil {
		return nil, err
	}
	lines := lineReader{Scanner: bufio.NewScanner(in), number: 1}
	lines.Buffer(nil, MaxLine)
	b := newBuilder()
	var damage error // forgiven on the last line alone
	for batch := lines.next(); len(batch) > 0; batch = lines.next() {
		decode(batch)
		for i := range batch {
			l := &batch[i]
			if damage != nil {
				return nil, damage
			}
			if l.err == nil && !l.replaced {
				l.err = b.add(&l.record)
			}
			if l.err != nil {
				damage = fmt.Errorf("line %d is damaged: %w", l.number, l.err)
				if json.Valid(l.text) {
					return nil, damage
				}
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", lines.number+1, MaxLine>>20)
	case err != nil:
		return nil, err
	case lines.size > MaxSize:
		return nil, errTooLarge
	case !b.begun:
		return nil, errors.New("the recording ends before its first record does")
	}
	b.rec.Cut = damage != nil
	return b.finish(), nil
}

// A line is one record on its way in.
type line struct {
	number   int
	text     []byte
	replaced bool // by a later record of the same stall, and so left unread
	record   record
	err      error
}

// A lineReader reads lines in batches, each valid until the next.
type lineReader struct {
	*bufio.Scanner
	number int
	size   int64
	text   []byte
	batch  []line
}

func (r *lineReader) next() []line {
	const batchBytes, batchLines = 1 << 20, 4096
	r.text, r.batch = r.text[:0], r.batch[:0]
	for len(r.text) < batchBytes && len(r.batch) < batchLines && r.size <= MaxSize && r.Err() == nil && r.Scan() {
		r.number++
		r.size += int64(len(r.Bytes())) + 1
		if text := bytes.TrimSpace(r.Bytes()); len(text) > 0 {
			r.text = append(r.text, text...)
			r.batch = append(r.batch, line{number: r.number, text: r.text[len(r.text)-len(text):]})
		}
	}
	return r.batch
}

// decode is where reading spends its time, so it uses every core, and passes over
// the records of unfinished stalls that the same batch replaces.
func decode(batch []line) {
	latest := map[string]*line{}
	for i := range batch[:len(batch)-1] { // the last may be cut, and replace nothing
		if rest, ok := bytes.CutPrefix(batch[i].text, []byte(`{"stall":{"id":`)); ok {
			id, _, _ := bytes.Cut(rest, []byte(","))
			if earlier := latest[string(id)]; earlier != nil {
				earlier.replaced = true
			}
			latest[string(id)] = &batch[i]
		}
	}
	var wg sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), 8)
	for w := 0; w < workers; w++ {
		wg.Add(1)
		go func(part []line) {
			defer wg.Done()
			for i := range part {
				if l := &part[i]; !l.replaced {
					l.err = json.Unmarshal(l.text, &l.record)
				}
			}
		}(batch[len(batch)*w/workers : len(batch)*(w+1)/workers])
	}
	wg.Wait()
}

func readVersion(in *bufio.Reader) error {
	first, err := in.ReadSlice('\n')
	if err != nil && err != io.EOF && err != bufio.ErrBufferFull {
		return err
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(first, []byte(byteOrderMark)))
	if _, err := in.Peek(1); err == io.EOF && len(text) == 0 {
		return ErrEmpty
	}
	number, ok := bytes.CutPrefix(text, []byte(magic))
	version, err := strconv.Atoi(string(number))
	switch {
	case !ok || err != nil || version < 1:
		return ErrNotRecording
	case version > Version:
		return fmt.Errorf("%w: its format is version %d, and this one reads up to %d", ErrNewer, version, Version)
	}
	return nil
}

package report

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/loopcheck/loopcheck/internal/files"
	"github.com/loopcheck/loopcheck/report/recording"
)

// WriteFile writes the report to the named file, which is replaced only once
// all of the report has been written. It refuses to replace a recording.
func (r *Report) WriteFile(name string, format Format) error {
	if holdsRecording(name) {
		return fmt.Errorf("%s is a recording, and a report would destroy it", name)
	}
	return files.Replace(name, func(w io.Writer) error { return r.Write(w, format) })
}

func holdsRecording(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false // opening a pipe would wait
	}
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	content, _, err := unpack(bufio.NewReader(f))
	if err != nil {
		return false
	}
	start, _ := content.Peek(32)
	return recording.Is(start)
}

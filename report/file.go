package report

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loopcheck/loopcheck/report/recording"
)

// WriteFile writes the report to the named file, which is replaced only once
// all of the report has been written. It refuses to replace a recording.
func (r *Report) WriteFile(name string, format Format) error {
	old, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !old.Mode().IsRegular(): // such as a pipe, which cannot be replaced
		f, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(r.Write(f, format), f.Close())
	case holdsRecording(name):
		return fmt.Errorf("%s is a recording, and a report would destroy it", name)
	default:
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}

	// os.CreateTemp would make a file that only its owner can read.
	temp := filepath.Join(filepath.Dir(name), ".loopcheck-"+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(temp)
	if old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, r.Write(f, format), f.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return os.Rename(temp, name)
}

func holdsRecording(name string) bool {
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

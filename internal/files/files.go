// Package files finds a project's files, and replaces one without ever leaving half of it.
package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// FindUp returns the path of the nearest file with the given name in dir, which
// is absolute, or above it. It is empty if there is none.
func FindUp(dir, name string) string {
	for {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Replace gives the named file what write writes, by way of a rename, so that a full
// disk or a kill leaves the old file whole. Its mode, and any link to it, are kept.
func Replace(name string, write func(io.Writer) error) error {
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
		return errors.Join(write(f), f.Close())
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
	if err = errors.Join(err, write(f), f.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return os.Rename(temp, name)
}

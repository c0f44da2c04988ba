package core

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A store holds the bytes of a recording.
type store interface {
	// append adds data to the size bytes that are there, wholly or not at all.
	append(size int64, data []byte) error
	// cut removes n bytes at the offset.
	cut(offset, n int64) error
	read(size int64) ([]byte, error)
	close() error
}

type memory []byte

func (m *memory) append(_ int64, data []byte) error {
	*m = append(*m, data...)
	return nil
}

func (m *memory) cut(offset, n int64) error {
	*m = slices.Delete(*m, int(offset), int(offset+n))
	return nil
}

func (m *memory) read(int64) ([]byte, error) { return bytes.Clone(*m), nil }
func (m *memory) close() error               { return nil }

type file struct {
	*os.File
	given string // the name, in the user's terms
	path  string // absolute and free of links, to outlast a change of directory
}

// claimFile creates the file at path, or takes it if it is empty. If it holds
// anything, or another process is claiming it, a name beside it is used. The
// caller must write to the file and then call release.
func claimFile(path string, now time.Time) (f *file, release func(), err error) {
	const flags, mode = os.O_RDWR | os.O_CREATE, 0o644
	release = func() {}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}

	var opened *os.File
	name := path
	if lock, err := os.OpenFile(path+".lock", flags|os.O_EXCL, mode); err == nil {
		lock.Close()
		release = func() { os.Remove(lock.Name()) }
		if info, err := os.Stat(path); err != nil || info.Size() == 0 {
			opened, _ = os.OpenFile(path, flags, mode)
		}
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: errors.Unwrap(err)}
	}
	ext := filepath.Ext(path)
	for n := 1; opened == nil; n++ {
		name = fmt.Sprintf("%s.%s-%d%s", strings.TrimSuffix(path, ext), now.Format("20060102-150405"), n, ext)
		if opened, err = os.OpenFile(name, flags|os.O_EXCL, mode); err != nil && !errors.Is(err, fs.ErrExist) {
			release()
			return nil, nil, err
		}
	}

	real, err := filepath.EvalSymlinks(name)
	if err == nil {
		real, err = filepath.Abs(real)
	}
	if err != nil {
		opened.Close()
		release()
		return nil, nil, err
	}
	return &file{opened, name, real}, release, nil
}

func (f *file) append(size int64, data []byte) error {
	_, err := f.WriteAt(data, size)
	// An empty file would be anyone's to claim.
	if err != nil && size > 0 {
		err = errors.Join(err, f.Truncate(size))
	}
	return err
}

// cut writes the rest to a new file and renames it, so that a reader, or a
// crash, finds a whole recording at any moment.
func (f *file) cut(offset, n int64) error {
	mine, err := f.Stat()
	if err != nil {
		return err
	}
	if there, err := os.Stat(f.path); err == nil && !os.SameFile(mine, there) {
		return fmt.Errorf("%s has been replaced by another file", f.given)
	}
	next, err := os.CreateTemp(filepath.Dir(f.path), "."+filepath.Base(f.path)+".*")
	if err != nil {
		return err
	}
	_, err = io.Copy(next, io.MultiReader(io.NewSectionReader(f, 0, offset), io.NewSectionReader(f, offset+n, mine.Size())))
	if err = errors.Join(err, next.Chmod(mine.Mode()), next.Close()); err == nil {
		// Windows renames no file that is open.
		f.Close()
		err = os.Rename(next.Name(), f.path)
		if reopened, openErr := os.OpenFile(f.path, os.O_RDWR, 0); openErr == nil {
			f.File = reopened
		} else {
			err = errors.Join(err, openErr)
		}
	}
	if err != nil {
		os.Remove(next.Name())
	}
	return err
}

func (f *file) read(size int64) ([]byte, error) {
	data := make([]byte, size)
	_, err := f.ReadAt(data, 0)
	if errors.Is(err, fs.ErrClosed) {
		return os.ReadFile(f.path)
	}
	return data, err
}

func (f *file) close() error { return f.Close() }

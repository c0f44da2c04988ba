package contracts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// FileName is the name of the config file.
const FileName = ".loopcheck.yaml"

// maxSize is a thousand times what a large config needs.
const maxSize = 4 << 20

// Load reads the config that governs dir: the one at the root of the enclosing
// module or, failing that, the one beside the enclosing go.work. With neither
// it returns the default Config and an empty path.
func Load(dir string) (cfg *Config, path string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, "", err
	}
	for _, marker := range []string{"go.mod", "go.work"} {
		root, ok := enclosing(dir, marker)
		if !ok {
			continue
		}
		path = filepath.Join(root, FileName)
		data, err := readLimited(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, path, err
		}
		cfg, err = Parse(path, data)
		return cfg, path, err
	}
	return new(Config), "", nil
}

func enclosing(dir, marker string) (string, bool) {
	for {
		if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxSize+1))
}

// Parse reads a config. Its errors start with name and, where there is one, the line at fault.
func Parse(name string, data []byte) (*Config, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, maxSize>>20)
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithKnownFields())
	if err != nil {
		return nil, err
	}
	cfg := new(Config)
	err = loader.Load(cfg)
	switch {
	case cfg.Version > currentVersion || cfg.Version < 0:
		// Said first, since a newer file is also likely to have unknown keys.
		return nil, fmt.Errorf("%s: version %d is not one that this loopcheck reads (it reads %d)", name, cfg.Version, currentVersion)
	case err == io.EOF:
		return cfg, nil
	case err != nil:
		return nil, located(name, err)
	}
	var next *Config
	if err := loader.Load(&next); err != io.EOF && (err != nil || next != nil) {
		return nil, fmt.Errorf("%s: more than one YAML document: join them into one", name)
	}
	if err := cfg.checkRequired(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return cfg, nil
}

var unknownField = regexp.MustCompile(`^field (.*) not found in type .*`)

// located puts the YAML library's errors in the file:line:col form that editors follow.
func located(name string, err error) error {
	var faults []*yaml.LoadError
	if many, ok := errors.AsType[*yaml.LoadErrors](err); ok {
		faults = many.Errors
	} else if one, ok := errors.AsType[*yaml.LoadError](err); ok {
		faults = append(faults, one)
	} else {
		return fmt.Errorf("%s: %w", name, err)
	}
	var errs []error
	for _, f := range faults {
		message := unknownField.ReplaceAllString(f.Message, `unknown key "$1"`)
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", name, f.Mark.Line, f.Mark.Column, message))
	}
	return errors.Join(errs...)
}

func (c *Config) checkRequired() error {
	for i, fork := range c.Forks {
		if fork.Path == "" || fork.Of == "" {
			return fmt.Errorf("entry %d of forks needs both path and of", i+1)
		}
	}
	for i, p := range c.Packages {
		if p.Path == "" {
			return fmt.Errorf("entry %d of packages has no path", i+1)
		}
	}
	return nil
}

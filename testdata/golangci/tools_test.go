package golangci

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const repo = "../.."

// The programs under test, each built on first use.
var (
	binDir       string
	loopcheck    = builder("loopcheck", "-C", repo, "./cmd/loopcheck")
	golangciLint = builder("golangci-lint", "-tags=golangci", "./golangci-lint")
	staticcheck  = builder("staticcheck", "honnef.co/go/tools/cmd/staticcheck")
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "loopcheck-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// builder returns a function that gives the path of a program. The last of args is its package.
func builder(name string, args ...string) func(testing.TB) string {
	build := sync.OnceValues(func() (string, error) {
		path, last := filepath.Join(binDir, name+".exe"), len(args)-1
		flags := append([]string{"build"}, args[:last]...)
		if out, err := exec.Command("go", append(flags, "-ldflags=-w", "-o", path, args[last])...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %v\n%s", name, err, out)
		}
		return path, nil
	})
	return func(t testing.TB) string {
		t.Helper()
		path, err := build()
		must(t, err)
		return path
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A project is a folder to run programs in, with analysis caches of its own.
type project struct {
	testing.TB
	dir string
	env []string
}

// newProject returns a copy of the folder from, or an empty project if from is empty.
func newProject(t testing.TB, from string) *project {
	p := &project{TB: t, dir: t.TempDir()}
	if from != "" {
		must(t, os.CopyFS(p.dir, os.DirFS(from)))
	}
	p.emptyCaches()
	return p
}

func (p *project) emptyCaches() {
	p.env = []string{"LOOPCHECK_CACHE=" + p.TempDir(), "GOLANGCI_LINT_CACHE=" + p.TempDir(), "STATICCHECK_CACHE=" + p.TempDir()}
}

func (p *project) write(name, content string) {
	name = filepath.Join(p.dir, name)
	must(p, os.MkdirAll(filepath.Dir(name), 0o777))
	must(p, os.WriteFile(name, []byte(content), 0o666))
}

type outcome struct {
	stdout, stderr string
	*os.ProcessState
}

func (p *project) run(program string, args ...string) outcome {
	p.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), p.env...)
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			p.Fatal(err)
		}
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState}
}

// expect is run, which must end in the given exit status.
func (p *project) expect(status int, program string, args ...string) outcome {
	p.Helper()
	out := p.run(program, args...)
	if out.ExitCode() != status {
		p.Fatalf("%s %s: exit status %d, want %d\n%s%s", program, strings.Join(args, " "), out.ExitCode(), status, out.stdout, out.stderr)
	}
	return out
}

// recipe returns the code block of docs/pipelines.md that starts with the given line.
func recipe(t testing.TB, firstLine string) string {
	page, err := os.ReadFile(filepath.Join(repo, "docs/pipelines.md"))
	must(t, err)
	block := regexp.MustCompile("(?s)```\\w+\n(" + regexp.QuoteMeta(firstLine) + ".*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("docs/pipelines.md has no block that starts with %q", firstLine)
	}
	return string(block[1])
}

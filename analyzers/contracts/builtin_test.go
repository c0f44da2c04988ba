package contracts

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// TestBuiltin parses every built-in document, which a run does only for the packages that it meets.
func TestBuiltin(t *testing.T) {
	for _, d := range builtin().documents {
		p := d.parse()
		if p.Path != d.path {
			t.Errorf("the document for %s is indexed as %q: path must open a line", p.Path, d.path)
		}
		if err := p.check(); err != nil {
			t.Errorf("%s: %v", p.Path, err)
		}
		if len(p.Loops) == 0 {
			continue
		}
		for _, g := range NewCatalog(new(Config)).Contract(strings.TrimSuffix(string(p.Path), "/..."), nil).groups {
			if g.Remedy == defaultRemedy {
				t.Errorf("%s: loop %s has no remedy of its own", p.Path, g.Loop)
			}
		}
	}
	for _, fork := range builtin().forks {
		if err := fork.check(); err != nil || builtinFor(string(fork.Of)) == nil {
			t.Errorf("%s is a fork of nothing that has a contract (%v)", fork.Path, err)
		}
	}
}

func TestManualNamesEveryLoop(t *testing.T) {
	page, err := os.ReadFile("../../docs/frameworks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range builtinLoopNames() {
		if !strings.Contains(string(page), "`"+string(name)+"`") {
			t.Errorf("docs/frameworks.md lacks the loop %s", name)
		}
	}
}

func TestForks(t *testing.T) {
	catalog := NewCatalog(&Config{Forks: []Fork{
		{Path: "example.com/cview", Of: "gitlab.com/tslocum/cview"}, // itself a built-in fork
		{Path: "example.com/fyne", Of: "fyne.io/fyne/v2"},
	}})
	for _, c := range []struct {
		path, name string
		role       Role
		want       bool
	}{
		{"github.com/derailed/tview", "Application.GetFocus", RoleHang, true},
		{"example.com/cview", "Application.GetFocus", RoleHang, false},
		{"example.com/cview", "Application.Draw", RoleDeadlock, false},
		{"example.com/cview", "ContextMenu.AddContextItem", RoleCallback, true},
		{"example.com/cview", "TextView.SetChangedFunc", RoleCallback, false},
		{"example.com/fyne/widget", "NewButton", RoleCallback, true},
		{"example.com/fyneish/widget", "NewButton", RoleCallback, false},
	} {
		claims := catalog.Contract(c.path, nil).Claims(c.name, false)
		if got := slices.ContainsFunc(claims, func(claim Claim) bool { return claim.Role == c.role }); got != c.want {
			t.Errorf("%s.%s has role %d: got %t", c.path, c.name, c.role, got)
		}
	}
}

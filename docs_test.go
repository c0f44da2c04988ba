package loopcheck_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// readAll returns the content of each file in the module whose name ends in suffix.
func readAll(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, suffix) {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no %s files: %v", suffix, err)
	}
	return files
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// Each block of Go in the docs is an excerpt of a file that the tests compile, so none can go stale.
func TestDocsQuoteCompiledCode(t *testing.T) {
	var sources strings.Builder
	for _, source := range readAll(t, ".go") {
		sources.WriteString(squeeze(source))
	}
	blocks := 0
	for page, text := range readAll(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if blocks++; !strings.Contains(sources.String(), squeeze(block[1])) {
				t.Errorf("%s: no Go file holds this block:\n%s", page, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no Go blocks")
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	code        = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestDocLinksLeadSomewhere(t *testing.T) {
	pages := readAll(t, ".md")
	for page, text := range pages {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			_, err := os.Stat(target)
			found := err == nil && m[2] == ""
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				found = found || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}
			if !found {
				t.Errorf("%s: broken link %s", page, m[0])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	pages := readAll(t, ".md")
	for page := range pages {
		if page = filepath.ToSlash(page); strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "("+page+")") {
			t.Errorf("README.md does not link %s", page)
		}
	}
}

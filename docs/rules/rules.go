// Package rules embeds the rules' pages of the manual, so that loopcheck explain
// and SARIF output show the same text.
package rules

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.md
var pages embed.FS

// Names returns the rules that have a page, in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(pages, "*.md")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".md")
	}
	return names
}

// Page returns a rule's page, in Markdown.
func Page(rule string) (string, bool) {
	data, err := pages.ReadFile(rule + ".md")
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err == nil
}

// Summary returns the first sentence under a page's title.
func Summary(page string) string {
	_, body, _ := strings.Cut(page, "\n")
	paragraph, _, _ := strings.Cut(strings.TrimSpace(body), "\n\n")
	sentence, _, _ := strings.Cut(strings.Join(strings.Fields(paragraph), " "), ". ")
	return strings.TrimSuffix(sentence, ".") + "."
}

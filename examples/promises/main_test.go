package main

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const want = `Race gave "quick" after 1.0 s
All gave ["slow" "quick"] after 2.0 s
`
		var out strings.Builder
		if err := run(&out); err != nil || out.String() != want {
			t.Errorf("got %v and\n%s", err, &out)
		}
	})
}

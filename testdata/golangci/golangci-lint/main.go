// SPDX-License-Identifier: GPL-3.0-only

// The tag keeps go test -race ./... from compiling all of golangci-lint a second time.
//go:build golangci

// This program is golangci-lint with the loopcheck plugin, for the tests. It
// links GPL code, so it stays in this module and is never distributed.
package main

import (
	"fmt"
	"os"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/loopcheck/loopcheck/analyzers/golangci"
)

func main() {
	// With no version, golangci-lint keys its cache by the binary's content.
	if err := commands.Execute(commands.BuildInfo{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitcodes.Failure)
	}
}

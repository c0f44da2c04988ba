// Package golangci holds the tests and the benchmark that run loopcheck under
// its three drivers: the command, go vet and golangci-lint. It is a module of
// its own to keep golangci-lint, which is GPL-3.0, out of loopcheck's graph.
package golangci

// Package frameworks tests the built-in contracts against the real frameworks and libraries.
//
// Each folder is a fixture, under the build tag "fixture" so that it is analysed but never compiled.
// A line that must be reported ends in a comment:
//
//	// want KIND "text"        in every run
//	// configured KIND "text"  only under configured.yaml, which turns on the opt-in loops
//
// KIND is deadlock, or what the call waits for. The text is optional, and is part of the remedy.
// Every other line must be silent.
package frameworks

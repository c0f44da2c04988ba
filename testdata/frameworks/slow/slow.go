//go:build fixture

// Package slow gives the fixtures calls that fit a callback of any signature on one line.
package slow

import (
	"os"
	"time"
)

// Nap is a finding on every loop.
func Nap() { time.Sleep(time.Second) }

// Get is Nap with a result.
func Get[T any]() (zero T) { Nap(); return }

// Pair is Nap with two results.
func Pair[T, U any]() (t T, u U) { Nap(); return }

// Load tells the profiles apart: reading a file is a finding on all but a UI callback.
func Load() { os.ReadFile("settings") }

package main

import (
	"os"
	"testing"

	"github.com/loopcheck/loopcheck/loopruntime/child"
)

// Under go test, the program that Fork starts again is the test binary.
func TestMain(m *testing.M) {
	if child.Name() != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func Example() {
	main()
	// Output:
	// a child ended with exit status 0
	// a child ended with exit status 0
	// a child ended with exit status 0
	// 3245 primes below 30000
}

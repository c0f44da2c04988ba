package main

import "testing"

func TestRun(t *testing.T) {
	if sum, exited, err := run(1000); sum != 1000*1001 || exited != 1000 || err != nil {
		t.Errorf("got a sum of %d from %d workers, and %v", sum, exited, err)
	}
}

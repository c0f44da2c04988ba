package main

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

func TestTheFifthWaits(t *testing.T) {
	t.Setenv(loopruntime.PoolSizeEnv, "")
	synctest.Test(t, func(t *testing.T) {
		first, fifth := span{0, time.Second}, span{time.Second, 2 * time.Second}
		want := []span{first, first, first, first, fifth}
		for n := 1; n <= 5; n++ {
			got, err := race(n, func() error { time.Sleep(time.Second); return nil })
			if err != nil || !slices.Equal(got, want[:n]) {
				t.Errorf("%d jobs: got %v, %v; want %v", n, got, err, want[:n])
			}
		}
	})
}

func TestHash(t *testing.T) {
	if spans, err := race(1, hash); err != nil || len(spans) != 1 {
		t.Errorf("got %v, %v", spans, err)
	}
}

package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopcheck/loopcheck/loopruntime"
)

func TestRun(t *testing.T) {
	for _, pool := range []bool{false, true} {
		var out strings.Builder
		err := run(&out, 20, pool)
		if got := out.String(); err != nil || !strings.Contains(got, "/fibonacci/20 = 6765") || !strings.Contains(got, "/random meanwhile waited") {
			t.Errorf("pool=%v: got %v and\n%s", pool, err, got)
		}
		if err := run(&out, maxN+1, pool); err == nil || !strings.Contains(err.Error(), "400") {
			t.Errorf("pool=%v: too large a number gave %v", pool, err)
		}
	}
}

// With the pool's one place taken, a fibonacci on the pool cannot finish, and
// /random is answered all the same. A fibonacci on the loop never asks the pool.
func TestOnlyThePoolVariantLeavesTheLoop(t *testing.T) {
	for pool, want := range map[bool]string{false: "200 55", true: "200 "} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			fib, random := httptest.NewRecorder(), httptest.NewRecorder()
			err := loopruntime.Run(t.Context(), func(l *loopruntime.Loop) error {
				loopruntime.Work(t.Context(), l, func(context.Context) (struct{}, error) { return <-release, nil })
				h := routes(l, pool)
				go func() {
					defer close(release)
					go h.ServeHTTP(fib, httptest.NewRequest("GET", "/fibonacci/10", nil))
					synctest.Wait()
					h.ServeHTTP(random, httptest.NewRequest("GET", "/random", nil))
					if got := fmt.Sprint(random.Code, " ", fib.Body); got != want {
						t.Errorf("pool=%v: got %q, want %q", pool, got, want)
					}
				}()
				return nil
			}, loopruntime.PoolSize(1))
			synctest.Wait()
			if err != nil || fib.Body.String() != "55" {
				t.Errorf("pool=%v: got %q, %v", pool, fib.Body, err)
			}
		})
	}
}

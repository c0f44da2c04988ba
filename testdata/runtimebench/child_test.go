package runtimebench

import (
	"context"
	"log"
	"testing"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/child"
)

func childMain() {
	err := loopruntime.Run(context.Background(), func(l *loop) (err error) {
		if child.Name() == "echo" {
			var parent *child.Parent[int]
			parent, err = child.Connect[int, int](l, child.ParentEvents[int]{Message: func(n int) { parent.Send(n) }})
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

func fork(b *testing.B, l *loop, name string, events child.Events[int]) *child.Process[int] {
	p, err := child.Fork[int](b.Context(), l, child.Config{Name: name}, events)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

// BenchmarkChildMessage sends a number to a child process and back.
func BenchmarkChildMessage(b *testing.B) {
	b.Run("loopruntime", func(b *testing.B) {
		run(b, func(l *loop) {
			var p *child.Process[int]
			p = fork(b, l, "echo", child.Events[int]{Message: func(n int) {
				if n == 0 {
					b.ResetTimer()
				}
				if n < b.N {
					p.Send(n + 1)
				} else {
					b.StopTimer()
					p.Disconnect()
				}
			}})
			p.Send(0)
		})
	})
	runNode(b, "childMessage")
}

// BenchmarkChildStart forks a child that does nothing, and waits for its exit.
func BenchmarkChildStart(b *testing.B) {
	b.Run("loopruntime", func(b *testing.B) {
		for b.Loop() {
			run(b, func(l *loop) { fork(b, l, "quit", child.Events[int]{}) })
		}
	})
	runNode(b, "childStart")
}

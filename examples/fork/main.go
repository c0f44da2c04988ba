// Fork starts three copies of itself, and asks each to count the primes in a range.
package main

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/child"
)

// A Range is a message to a child. Its fields must be exported.
type Range struct{ From, To int64 }

func main() {
	start := parentMain
	if child.Name() == "counter" {
		start = counterMain
	}
	if err := loopruntime.Run(context.Background(), start); err != nil {
		log.Fatal(err)
	}
}

func parentMain(l *loopruntime.Loop) error {
	const children, share = 3, 10_000
	total, running := 0, children
	for i := range int64(children) {
		p, err := child.Fork[Range](l.Context(), l, child.Config{Name: "counter"}, child.Events[int]{
			Message: func(primes int) { total += primes },
			Exit: func(status child.Status) {
				fmt.Println("a child ended with", status)
				if running--; running == 0 {
					fmt.Println(total, "primes below", children*share)
				}
			},
		})
		if err != nil {
			return err
		}
		if err := p.Send(Range{i * share, (i + 1) * share}); err != nil {
			return err
		}
		p.Disconnect()
	}
	return nil
}

func counterMain(l *loopruntime.Loop) (err error) {
	var parent *child.Parent[int]
	parent, err = child.Connect[Range, int](l, child.ParentEvents[Range]{Message: func(r Range) {
		job := loopruntime.Work(l.Context(), l, func(context.Context) (int, error) { return countPrimes(r), nil })
		loopruntime.Then(job, func(primes int) (int, error) { return primes, parent.Send(primes) })
	}})
	return err
}

func countPrimes(r Range) (primes int) {
	for n := r.From; n < r.To; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			primes++
		}
	}
	return primes
}

// Workers starts 1,000 workers, each a loop of its own. Once all are online, each
// multiplies its start data by a message, and replies.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
)

func main() {
	start := time.Now()
	sum, exited, err := run(1000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d workers replied with a sum of %d in %v\n", exited, sum, time.Since(start).Round(time.Millisecond))
}

func run(n int) (sum, exited int, err error) {
	err = loopruntime.Run(context.Background(), func(l *loopruntime.Loop) error {
		workers, online := make([]*loopruntime.Worker[int], n), 0
		events := loopruntime.WorkerEvents[int]{
			Online: func() {
				if online++; online < n {
					return
				}
				for _, w := range workers {
					w.Send(2) // a worker's first message always fits
					w.Close()
				}
			},
			Message: func(product int) { sum += product },
			Exit:    func(int) { exited++ },
		}
		for i := range workers {
			workers[i] = loopruntime.Spawn(l, "multiplier", i+1, multiply, events)
		}
		return nil
	})
	return sum, exited, err
}

func multiply(_ *loopruntime.Loop, own int, port *loopruntime.Port[int, int]) error {
	port.OnMessage(func(factor int) { port.Send(own * factor) })
	return nil
}

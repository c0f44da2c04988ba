// Attached has a probe of its own, on the bundled loop and on another.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/probe"
)

const slow = 400 * time.Millisecond

func draw() {
	time.Sleep(slow) // stall
}

func main() {
	p, err := probe.Start(probe.Output(os.Args[1]), probe.Threshold(80*time.Millisecond))
	if err != nil {
		log.Fatal(err)
	}
	ui := p.Loop("ui")
	ui.Do("draw", draw)
	ui.Do("key", func() {
		ui.Do("inner", func() {
			time.Sleep(slow) // stall
		})
	})
	err = loopruntime.Run(context.Background(), func(*loopruntime.Loop) error {
		time.Sleep(slow) // stall
		return nil
	}, p.Attach("api"))
	if err := errors.Join(err, p.Stop()); err != nil {
		log.Fatal(err)
	}
}

//go:build fixture

package protoactor

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type worker struct{ peer *actor.PID }

func (w *worker) Receive(c actor.Context) {
	c.Send(w.peer, nil)
	c.Respond(nil)
	c.Forward(w.peer)
	future := c.RequestFuture(w.peer, nil, time.Second)
	future.PipeTo(c.Self())
	future.Result()                                         // configured wait "ReenterAfter"
	future.Wait()                                           // configured wait
	c.ReenterAfter(future, func(any, error) { slow.Nap() }) // configured sleep
}

var _ = actor.PropsFromFunc(func(actor.Context) { slow.Nap() }) // configured sleep

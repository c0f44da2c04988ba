//go:build fixture

package nats

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func subscribe(ctx context.Context, nc *nats.Conn, js nats.JetStreamContext) {
	nc.QueueSubscribe("", "", func(*nats.Msg) { slow.Nap() })                     // configured sleep "add queue subscribers"
	js.Subscribe("", func(*nats.Msg) { slow.Nap() })                              // configured sleep
	nats.ReconnectHandler(func(*nats.Conn) { slow.Nap() })                        // configured sleep
	nats.DisconnectErrHandler(func(*nats.Conn, error) { slow.Nap() })             // configured sleep
	nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) { slow.Nap() }) // configured sleep
	nats.TokenHandler(func() string { return slow.Get[string]() })
	nc.Subscribe("", func(m *nats.Msg) {
		nc.Publish("", nil)
		m.Respond(nil)
		m.Ack()
		js.PublishAsync("", nil)
		nc.Request("", nil, time.Second) // configured network
		nc.Flush()                       // configured network
		m.AckSync()                      // configured network
		js.Publish("", nil)              // configured network
	})
}

func consume(ctx context.Context, js jetstream.JetStream, consumer jetstream.Consumer) {
	consumer.Consume(func(m jetstream.Msg) {
		m.Ack()
		js.PublishAsync("", nil)
		m.DoubleAck(ctx)         // configured network "add queue subscribers"
		js.Publish(ctx, "", nil) // configured network
	})
}

type endpoint struct{}

func (endpoint) Handle(r micro.Request) {
	r.Respond(nil)
	slow.Nap() // configured sleep
}

var _ = micro.HandlerFunc(func(micro.Request) { slow.Nap() }) // configured sleep

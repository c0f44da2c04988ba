//go:build fixture

package paho

import (
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func subscribe(c mqtt.Client, options *mqtt.ClientOptions) {
	options.SetOrderMatters(true)
	c.Subscribe("", 1, relay).Wait()
	c.SubscribeMultiple(nil, func(mqtt.Client, mqtt.Message) { slow.Nap() })         // want sleep "SetOrderMatters(false)"
	c.AddRoute("", func(mqtt.Client, mqtt.Message) { slow.Load() })                  // want file
	options.SetDefaultPublishHandler(func(mqtt.Client, mqtt.Message) { slow.Nap() }) // want sleep
	options.DefaultPublishHandler = func(mqtt.Client, mqtt.Message) { slow.Nap() }   // want sleep

	options.SetOnConnectHandler(func(c mqtt.Client) { c.Subscribe("", 1, nil).Wait() })
	options.SetConnectionLostHandler(func(mqtt.Client, error) { slow.Nap() })
	options.SetReconnectingHandler(func(mqtt.Client, *mqtt.ClientOptions) { slow.Nap() })
}

func relay(c mqtt.Client, m mqtt.Message) {
	m.Ack()
	token := c.Publish("", 1, false, m.Payload())
	go token.Wait()
	token.Error()
	token.Wait()                      // want deadlock
	token.(*mqtt.PublishToken).Wait() // want deadlock
	<-token.Done()                    // want deadlock
	select {
	case <-token.Done():
	default:
	}
	token.WaitTimeout(time.Second)            // want deadlock
	mqtt.WaitTokenTimeout(token, time.Second) // want deadlock
	c.Disconnect(250)                         // want network
}

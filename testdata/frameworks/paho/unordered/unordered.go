//go:build fixture

package unordered

import (
	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func subscribe() {
	c := mqtt.NewClient(mqtt.NewClientOptions().SetOrderMatters(false))
	c.Subscribe("", 1, func(c mqtt.Client, _ mqtt.Message) {
		slow.Nap()
		c.Publish("", 1, false, nil).Wait()
	})
}

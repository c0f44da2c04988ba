//go:build fixture

package field

import (
	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func subscribe(options *mqtt.ClientOptions) {
	options.Order = false
	options.SetDefaultPublishHandler(func(mqtt.Client, mqtt.Message) { slow.Nap() })
}

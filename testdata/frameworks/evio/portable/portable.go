//go:build fixture

package portable

import (
	"fmt"

	"github.com/tidwall/evio"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func serve(port int) {
	var events evio.Events
	events.Data = func(c evio.Conn, in []byte) ([]byte, evio.Action) {
		c.Wake() // want deadlock "call Wake from a goroutine"
		go c.Wake()
		return slow.Pair[[]byte, evio.Action]() // want sleep "evio.Detach"
	}
	evio.Serve(events, fmt.Sprintf("tcp-net://:%d", port))
}

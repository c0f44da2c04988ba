//go:build fixture

package evio

import (
	"io"
	"time"

	"github.com/tidwall/evio"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func serve() {
	events := evio.Events{
		Serving:  func(evio.Server) evio.Action { return slow.Get[evio.Action]() },
		Closed:   func(evio.Conn, error) evio.Action { return slow.Get[evio.Action]() },                  // want sleep "Conn.Wake"
		PreWrite: func() { slow.Load() },                                                                 // want file
		Tick:     func() (time.Duration, evio.Action) { return slow.Pair[time.Duration, evio.Action]() }, // want sleep
	}
	events.Opened = func(evio.Conn) (out []byte, opts evio.Options, action evio.Action) {
		slow.Nap() // want sleep
		return
	}
	events.Data = func(c evio.Conn, in []byte) ([]byte, evio.Action) {
		c.Wake()
		go slow.Nap()
		return slow.Pair[[]byte, evio.Action]() // want sleep
	}
	events.Detached = func(_ evio.Conn, conn io.ReadWriteCloser) evio.Action {
		conn.Write(nil) // want network
		go conn.Write(nil)
		conn.Close()
		return evio.None
	}
	evio.Serve(events, "tcp://:9000")
}

//go:build fixture

package nbio

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/lesismal/llib/std/crypto/tls"
	"github.com/lesismal/nbio"
	ntls "github.com/lesismal/nbio/extension/tls"
	"github.com/lesismal/nbio/nbhttp"
	"github.com/lesismal/nbio/nbhttp/websocket"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func poller(e *nbio.Engine) {
	e.OnData(func(*nbio.Conn, []byte) { slow.Nap() })                                       // want sleep "call Conn.Write from there"
	e.OnDataPtr(func(*nbio.Conn, *[]byte) { slow.Nap() })                                   // want sleep
	e.OnRead(func(*nbio.Conn) { slow.Load() })                                              // want file
	e.OnReadBufferAlloc(func(*nbio.Conn) *[]byte { return slow.Get[*[]byte]() })            // want sleep
	e.OnReadBufferFree(func(*nbio.Conn, *[]byte) { slow.Nap() })                            // want sleep
	e.OnWrittenSize(func(*nbio.Conn, []byte, int) { slow.Nap() })                           // want sleep
	e.OnOpen(func(*nbio.Conn) { slow.Nap() })                                               // want sleep
	e.DialAsync("tcp", ":9000", func(*nbio.Conn, error) { slow.Nap() })                     // want sleep
	e.DialAsyncTimeout("tcp", ":9000", time.Second, func(*nbio.Conn, error) { slow.Nap() }) // want sleep

	e.OnData(func(c *nbio.Conn, data []byte) {
		c.Write(data)
		c.Writev(nil)
		c.Read(data)
		c.SetDeadline(time.Now())
		fmt.Fprintln(c, "hello")
		reply(c)
		c.Close()

		c.Execute(func() { slow.Nap() })     // want sleep
		c.MustExecute(func() { slow.Nap() }) // want sleep
		e.Async(func() { slow.Nap() })
		e.AfterFunc(time.Second, func() { slow.Nap() })

		nbio.Dial("tcp", ":9000")                     // want network
		nbio.DialTimeout("tcp", ":9000", time.Second) // want network
		e.Stop()                                      // want deadlock
		e.Shutdown(context.Background())              // want deadlock
	})
}

func secure(e *nbio.Engine) {
	e.OnData(ntls.WrapData(func(_ *nbio.Conn, c *tls.Conn, data []byte) {
		c.Write(data)
		slow.Nap() // want sleep
	}))
	e.OnClose(ntls.WrapClose(func(*nbio.Conn, *tls.Conn, error) { slow.Nap() }))
	e.OnData(func(c *nbio.Conn, data []byte) {
		c.Session().(*tls.Conn).AppendAndRead(data, nil)
		tls.Dial("tcp", ":9000", nil) // want network
	})
}

func reply(c net.Conn) { c.Write(nil) }

func elsewhere(e *nbio.Engine, c *nbio.Conn) {
	e.OnClose(func(*nbio.Conn, error) { slow.Nap() })
	c.OnData(func(*nbio.Conn, []byte) { slow.Nap() })
	nbhttp.NewEngine(nbhttp.Config{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { slow.Nap() })}).Start()
	websocket.NewUpgrader().OnMessage(func(*websocket.Conn, websocket.MessageType, []byte) { slow.Nap() })
}

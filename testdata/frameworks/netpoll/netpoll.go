//go:build fixture

package netpoll

import (
	"context"
	"time"

	"github.com/cloudwego/netpoll"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func prepare(c netpoll.Connection) context.Context {
	c.SetReadTimeout(time.Second)
	c.SetOnRequest(request)
	c.AddCloseCallback(func(netpoll.Connection) error { return slow.Get[error]() })

	in, out := c.Reader(), c.Writer()
	in.Len()
	in.Next(4)       // want network "OnConnect"
	in.ReadString(4) // want network
	c.Read(nil)      // want network
	out.WriteString("hello")
	out.Flush() // want network

	var buffer netpoll.ReadWriter = netpoll.NewLinkBuffer()
	buffer.Flush()
	buffer.Next(4)

	netpoll.DialConnection("tcp", ":9000", time.Second) // want network
	return slow.Get[context.Context]()                  // want sleep
}

func request(_ context.Context, c netpoll.Connection) error {
	c.Reader().Next(4)
	return slow.Get[error]()
}

func serve() {
	netpoll.NewEventLoop(request,
		netpoll.WithOnPrepare(prepare),
		netpoll.WithOnConnect(func(context.Context, netpoll.Connection) context.Context { return slow.Get[context.Context]() }),
		netpoll.WithOnDisconnect(func(context.Context, netpoll.Connection) { slow.Nap() }), // configured sleep "in a goroutine"
	)
}

// Gnet stalls both loops of a server at once, in one callback, on different lines.
package main

import (
	"context"
	"io"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/panjf2000/gnet/v2"
	"github.com/panjf2000/gnet/v2/pkg/logging"
	"github.com/panjf2000/gnet/v2/pkg/pool/goroutine"
)

const slow = 400 * time.Millisecond

type server struct {
	gnet.BuiltinEventEngine
	booted chan gnet.Engine
}

func (s *server) OnBoot(engine gnet.Engine) gnet.Action {
	s.booted <- engine
	return gnet.None
}

func (s *server) OnTraffic(c gnet.Conn) gnet.Action {
	switch request, _ := c.Next(1); request[0] {
	case 'a':
		time.Sleep(slow) // stall
	case 'b':
		time.Sleep(slow + slow/2) // stall
	default:
		must(goroutine.DefaultWorkerPool.Submit(func() { must(audit(c, nil), c.Close()) }))
		return gnet.None
	}
	return gnet.Close
}

// audit has been made a callback, but only the pool calls it.
func audit(gnet.Conn, error) error {
	time.Sleep(slow)
	return nil
}

var _ = gnet.AsyncCallback(audit)

func main() {
	// gnet puts an address in lower case, so it must not hold a folder's name.
	dir, err := os.MkdirTemp("", "gnet")
	must(err, os.Chdir(dir))
	defer os.RemoveAll(dir)
	const socket = "server.sock"

	s := &server{booted: make(chan gnet.Engine)}
	go func() {
		engine := <-s.booted
		var clients sync.WaitGroup
		for _, request := range []string{"a", "b", "c"} {
			conn, err := net.Dial("unix", socket)
			must(err)
			clients.Go(func() {
				_, err := io.WriteString(conn, request)
				must(err)
				_, err = io.ReadAll(conn)
				must(err)
			})
		}
		clients.Wait()
		must(engine.Stop(context.Background()))
	}()
	must(gnet.Run(s, "unix://"+socket, gnet.WithNumEventLoop(2), gnet.WithLogLevel(logging.ErrorLevel)))
}

func must(errs ...error) {
	for _, err := range errs {
		if err != nil {
			log.Fatal(err)
		}
	}
}

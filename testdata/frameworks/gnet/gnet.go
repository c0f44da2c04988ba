//go:build fixture

package gnet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/panjf2000/gnet/v2"
	"github.com/panjf2000/gnet/v2/pkg/logging"
	"github.com/panjf2000/gnet/v2/pkg/pool/goroutine"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type server struct {
	gnet.BuiltinEventEngine
	engine   gnet.Engine
	client   *gnet.Client
	upstream *net.TCPConn
}

func (s *server) OnBoot(gnet.Engine) gnet.Action { return slow.Get[gnet.Action]() }
func (s *server) OnShutdown(gnet.Engine)         { slow.Nap() }
func (s *server) OnTick() (time.Duration, gnet.Action) {
	return slow.Pair[time.Duration, gnet.Action]()
}

func (s *server) OnOpen(gnet.Conn) ([]byte, gnet.Action) { return slow.Pair[[]byte, gnet.Action]() } // want sleep "Conn.AsyncWrite"
func (s *server) OnClose(gnet.Conn, error) gnet.Action   { return slow.Get[gnet.Action]() }          // want sleep

func (s *server) OnTraffic(c gnet.Conn) gnet.Action {
	slow.Load() // want file
	logging.Infof("traffic")
	safe(c)
	s.copies(c)
	s.hangs(context.Background(), c)
	goroutine.DefaultWorkerPool.Submit(slow.Nap)
	goroutine.Default().Submit(slow.Nap)
	return gnet.None
}

func safe(c gnet.Conn) {
	buf, _ := c.Next(4)
	c.Read(buf)
	c.Peek(1)
	c.Discard(1)
	c.Write(buf)
	c.Writev(nil)
	c.Flush()
	c.SendTo(buf, nil)
	c.AsyncWrite(buf, nil)
	c.AsyncWritev(nil, nil)
	c.Wake(nil)
	c.SetNoDelay(true)
	c.EventLoop().Close(c)
	c.Close()
	fmt.Fprintln(c, "hello")
	reply(c)
}

func reply(c net.Conn) { c.Write(nil) }

func (s *server) copies(c gnet.Conn) {
	var buf bytes.Buffer
	c.ReadFrom(&buf)
	c.WriteTo(&buf)
	io.Copy(c, &buf)
	c.ReadFrom(s.upstream) // want network
	c.WriteTo(s.upstream)  // want network
}

func (s *server) hangs(ctx context.Context, c gnet.Conn) {
	s.engine.Stop(ctx)                        // want deadlock
	gnet.Stop(ctx, "tcp://:9000")             // want deadlock
	s.client.Stop()                           // want deadlock
	s.client.Dial("tcp", ":9000")             // want deadlock
	s.client.DialContext("tcp", ":9000", nil) // want deadlock
	s.client.Enroll(s.upstream)               // want deadlock
	s.client.EnrollContext(s.upstream, nil)   // want deadlock

	registered, _ := c.EventLoop().Register(ctx, nil)
	<-registered // want deadlock
	enrolled, _ := c.EventLoop().Enroll(ctx, s.upstream)
	<-enrolled // want deadlock
	later, _ := s.engine.Register(ctx)
	go func() { <-later }()
}

type job struct{}

func (job) Run(context.Context) error { return slow.Get[error]() } // want sleep

func worker(ctx context.Context, c gnet.Conn, engine gnet.Engine) {
	c.AsyncWrite(nil, func(gnet.Conn, error) error { return slow.Get[error]() })   // want sleep
	c.AsyncWritev(nil, func(gnet.Conn, error) error { return slow.Get[error]() })  // want sleep
	c.Wake(func(gnet.Conn, error) error { return slow.Get[error]() })              // want sleep
	c.CloseWithCallback(func(gnet.Conn, error) error { return slow.Get[error]() }) // want sleep
	c.EventLoop().Execute(ctx, job{})
	c.EventLoop().Execute(ctx, gnet.RunnableFunc(func(context.Context) error { return slow.Get[error]() })) // want sleep
	engine.Stop(ctx)
}

func perConnectionState(c gnet.Conn) {
	c.SetContext(slow.Nap)
	c.Wake(func(c gnet.Conn, _ error) error {
		c.Context().(func())() // want sleep
		return nil
	})
}

// Cluster has a child that stalls, and is then killed in the middle of a second stall.
package main

import (
	"context"
	"log"
	"net"
	"os"
	"time"

	"github.com/loopcheck/loopcheck/loopruntime"
	"github.com/loopcheck/loopcheck/loopruntime/child"
)

const slow = 400 * time.Millisecond

func main() {
	start := server
	if child.Name() == "" {
		start = primary
	}
	if err := loopruntime.Run(context.Background(), start); err != nil {
		log.Fatal(err)
	}
}

func primary(l *loopruntime.Loop) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var cluster *child.Cluster[string]
	config := child.ClusterConfig{Config: child.Config{Name: "server"}, Size: 1}
	cluster, err = child.StartCluster(l.Context(), l, ln, config, child.ClusterEvents[string, string]{
		Exit: func(*child.Process[string], child.Status) { cluster.Shutdown() },
	})
	return err
}

func server(l *loopruntime.Loop) error {
	self, err := os.FindProcess(os.Getpid())
	time.Sleep(slow) // stall
	l.After(time.Millisecond, func() {
		time.AfterFunc(2*slow, func() { _ = self.Kill() })
		time.Sleep(time.Minute) // stall
	})
	return err
}

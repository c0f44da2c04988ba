package probehttp_test

import (
	"log"
	"net/http"

	"github.com/loopcheck/loopcheck/probe"
	"github.com/loopcheck/loopcheck/probe/probehttp"
)

func ExampleHandler() {
	p, err := probe.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer p.Stop()

	admin := http.NewServeMux()
	admin.Handle("/debug/loopcheck", probehttp.Handler(p))
	go func() { log.Print(http.ListenAndServe("localhost:6060", admin)) }()
}

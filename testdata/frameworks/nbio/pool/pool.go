//go:build fixture

package pool

import (
	"github.com/lesismal/nbio"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func serve() {
	e := nbio.NewEngine(nbio.Config{AsyncReadInPoller: false})
	e.Execute = func(job func()) { go job() }
	e.OnData(func(c *nbio.Conn, _ []byte) {
		c.Execute(func() { slow.Nap() })
		slow.Nap() // want sleep
	})
}

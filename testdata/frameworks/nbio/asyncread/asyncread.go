//go:build fixture

package asyncread

import (
	"github.com/lesismal/nbio"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func serve() {
	e := nbio.NewEngine(nbio.Config{EpollMod: nbio.EPOLLET, AsyncReadInPoller: true})
	e.OnData(func(*nbio.Conn, []byte) { slow.Nap() })
	e.OnOpen(func(*nbio.Conn) { slow.Nap() }) // want sleep
}

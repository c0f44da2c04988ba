//go:build fixture

package setasync

import (
	"github.com/lesismal/nbio"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

func serve(e *nbio.Engine) {
	e.SetETAsyncRead()
	e.OnData(func(*nbio.Conn, []byte) { slow.Nap() })
	e.OnOpen(func(*nbio.Conn) { slow.Nap() }) // want sleep
}

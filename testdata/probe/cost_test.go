//go:build unix

package probe_test

import (
	"io"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/felixge/fgprof"

	"github.com/loopcheck/loopcheck/probe"
)

// BenchmarkExtraCPU runs a loop among 10,000 goroutines, with a stall of 150 ms
// each second, for ten seconds each: bare, under the probe and under fgprof. It
// reports the cores that each watcher adds. The stalls wait rather than compute,
// so that the loop's own CPU time is small and steady.
func BenchmarkExtraCPU(b *testing.B) {
	const seconds = 10
	var parked sync.WaitGroup
	for range 10_000 {
		parked.Go(func() { <-b.Context().Done() })
	}
	b.Cleanup(parked.Wait)

	cores := func(l *probe.Loop) float64 {
		runtime.GC()
		began, before := time.Now(), cpuTime()
		for i := range seconds {
			l.Do("stall", func() { time.Sleep(150 * time.Millisecond) })
			for time.Since(began) < time.Duration(i+1)*time.Second {
				l.Do("short", func() {})
				time.Sleep(time.Millisecond)
			}
		}
		return float64(cpuTime()-before) / float64(time.Since(began))
	}
	for b.Loop() {
		bare := cores(nil)

		p, err := probe.Start(probe.Output(filepath.Join(b.TempDir(), "bench.loopprof")))
		if err != nil {
			b.Fatal(err)
		}
		probed := cores(p.Loop("ui")) - bare
		p.Stop()

		finish := fgprof.Start(io.Discard, fgprof.FormatPprof)
		peer := cores(nil) - bare
		finish()

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(probed, "probe-cores")
		b.ReportMetric(peer, "fgprof-cores")
		b.ReportMetric(probed/peer, "probe/fgprof")
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package prof

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkWarmStart runs a Bubble Tea program that quits at once, by turns under
// go run and loopcheck prof, with the caches full. prof's time includes its report.
func BenchmarkWarmStart(b *testing.B) {
	commands := [][]string{
		{"go", "run", "./programs/quits"},
		{filepath.Join(tools, "loopcheck"), "prof", "-o", filepath.Join(b.TempDir(), "out.loopprof"), "./programs/quits"},
	}
	run := func(words []string) time.Duration {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env = append(os.Environ(), "LOOPCHECK_CACHE="+filepath.Join(tools, "cache"))
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return time.Since(start)
	}
	run(commands[0])
	run(commands[1])
	var plain, profiled time.Duration
	for b.Loop() {
		plain += run(commands[0])
		profiled += run(commands[1])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.Seconds()*1000/float64(b.N), "go-run-ms")
	b.ReportMetric(profiled.Seconds()*1000/float64(b.N), "prof-ms")
}

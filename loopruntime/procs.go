package loopruntime

import (
	"os"
	"runtime"
	"sync"
	"time"
)

// Go's scheduler lets a goroutine keep its processor slot for 10 ms, and a woken
// loop queues behind every job. The kernel favours a thread that has been asleep.
// So while jobs could fill every slot, the pool adds slots and lets the kernel choose.

const (
	// spareProcs are one slot for the loop and one for what feeds it, such as
	// net/http's goroutines.
	spareProcs = 2

	// procsLinger is how long slots outlast the jobs that needed them. Changing
	// GOMAXPROCS stops the world, so it must not follow every job.
	procsLinger = 250 * time.Millisecond
)

// processors is shared by all pools, as GOMAXPROCS is.
var processors procs

type procs struct {
	mu      sync.Mutex
	claimed int // by the jobs of all pools
	base    int // GOMAXPROCS before it was raised
	raised  int // what it was raised to, or 0
}

// adjust changes the number of claimed slots by delta, and GOMAXPROCS to suit.
func (s *procs) adjust(delta int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed += delta
	if now := runtime.GOMAXPROCS(0); now != s.raised {
		s.base, s.raised = now, 0 // the program's own setting stands
	}
	switch {
	case s.claimed >= s.base:
		s.raised = s.claimed + spareProcs
		runtime.GOMAXPROCS(s.raised)
	case s.raised != 0:
		s.raised = 0
		// Only this call resumes the runtime's own updates. If it gives
		// another value, the old one had been chosen by the program.
		if os.Getenv("GOMAXPROCS") == "" {
			runtime.SetDefaultGOMAXPROCS()
		}
		if runtime.GOMAXPROCS(0) != s.base {
			runtime.GOMAXPROCS(s.base)
		}
	}
}

// claimProcs returns how many more slots the running jobs need. The caller holds
// p.mu, and passes the result to adjust.
func (p *pool) claimProcs() int {
	p.peak = max(p.peak, p.busy)
	if p.busy <= p.claim || p.config.keepProcs || p.closed {
		return 0
	}
	more := p.busy - p.claim
	p.claim = p.busy
	return more
}

// releaseProcsLater arranges to give back the slots that stay unused. The caller
// holds p.mu.
func (p *pool) releaseProcsLater() {
	if p.settling == nil && p.busy < p.claim {
		p.peak = p.busy
		p.settling = time.AfterFunc(procsLinger, p.releaseProcs)
	}
}

// releaseProcs gives back the slots that no job has lately used or, once the pool
// is closed, all of them.
func (p *pool) releaseProcs() {
	p.releasing.Lock() // so that close returns only when GOMAXPROCS is restored
	defer p.releasing.Unlock()

	p.mu.Lock()
	if p.settling != nil {
		p.settling.Stop()
		p.settling = nil
	}
	keep := min(p.peak, p.claim)
	if p.closed {
		keep = 0
	}
	unused := p.claim - keep
	p.claim = keep
	p.releaseProcsLater()
	p.mu.Unlock()

	if unused > 0 {
		processors.adjust(-unused)
	}
}

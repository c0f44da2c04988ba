package report

import (
	"slices"
	"strings"

	"github.com/loopcheck/loopcheck/report/recording"
)

// A family is a group of causes that are drawn alike.
type family string

const (
	computing family = "computing"
	waiting   family = "waiting"
	outside   family = "outside" // the process, not the callback, was held up
	other     family = "other"
)

type causeInfo struct {
	family family
	doing  string // completes "the loop was …"
	name   string // stands for the culprit where no code is to blame
	advice string // follows the loop's own remedy, if code is to blame
}

var causes = map[recording.Cause]causeInfo{
	recording.CPU:     {computing, "computing", "", "Or cut it into short callbacks."},
	recording.Sleep:   {waiting, "sleeping", "", "Or set a timer in place of the sleep."},
	recording.Channel: {waiting, "waiting on a channel", "", "If only this loop can end the wait, it is a deadlock."},
	recording.Lock:    {waiting, "waiting on a lock or for other goroutines", "", "Or have the holder let go before its slow work."},
	recording.Network: {waiting, "waiting on the network", "", "A timeout only shortens the stall."},
	recording.Syscall: {waiting, "in a system call", "", ""},
	recording.GC: {outside, "held up by the garbage collector", "garbage collection",
		"Allocate less, or raise GOGC or GOMEMLIMIT. A heap profile shows who allocates."},
	recording.Starved: {outside, "waiting for a core", "a shortage of cores",
		"No callback is to blame. Run fewer busy goroutines than GOMAXPROCS, or give the process more CPU."},
	recording.Suspended: {outside, "stopped with the whole process", "a suspended process",
		"No callback is to blame. Look for a debugger, a stop signal, a sleeping machine or a throttled container."},
	recording.Backlog: {other, "working through many short callbacks", "a backlog of short callbacks",
		"No one callback is slow. Queue less in each turn, do the work in batches, or spread it over more loops."},
}

func infoOf(cause recording.Cause) causeInfo {
	if info, ok := causes[cause]; ok {
		return info
	}
	return causeInfo{other, "busy for an unknown reason", "", ""}
}

// ownDoing reports whether a stall with this cause is the callback's own doing.
func ownDoing(cause recording.Cause) bool { return infoOf(cause).name == "" }

// frameworks says how each moves work off its loop, for stalls that come with
// no finding to say so.
var frameworks = []struct{ path, way string }{
	{"/bubbletea", "move it into a tea.Cmd that Update returns"},
	{"/rivo/tview", "move it to a goroutine, which hands the result to QueueUpdateDraw"},
	{"/panjf2000/gnet", "move it to a goroutine or a pool, which replies with AsyncWrite"},
}

// remedy says what to do about the culprit.
func (c *culprit) remedy() string {
	advice := infoOf(c.cause).advice
	if !ownDoing(c.cause) {
		return advice
	}
	return strings.TrimSpace(capital(c.wayOffLoop()) + ". " + advice)
}

func (c *culprit) wayOffLoop() string {
	if c.predicted != nil && c.predicted.Remedy != "" {
		return strings.TrimSuffix(escape(c.predicted.Remedy, longText), ".")
	}
	if c.worst.loop.Kind == recording.Bundled {
		helper := "loopruntime.Work"
		if infoOf(c.cause).family == waiting {
			helper = "loopruntime.Go" // which does not take up a place in the pool
		}
		return "move it off the loop with " + helper + ", and go on in loopruntime.Then"
	}
	for _, fw := range frameworks {
		within := func(f *recording.Frame) bool {
			return f.Origin == recording.Dependency && strings.Contains(f.Function, fw.path)
		}
		if c.worst.Stack != nil && slices.ContainsFunc(c.worst.Stack.Frames, within) {
			return fw.way
		}
	}
	return "move it to a goroutine, which posts the result back to the loop"
}

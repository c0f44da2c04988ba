package loopruntime

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// PoolSizeEnv names the environment variable that sets the pool's size when no
// [PoolSize] option does.
const PoolSizeEnv = "LOOPRUNTIME_POOL_SIZE"

const maxPoolSize = 1024 // as in libuv

// An Option configures [Run]. Workers inherit all but [OnError]. A nil Option
// does nothing.
type Option func(*config)

type config struct {
	poolSize   int
	poolQueue  int
	queueLimit int
	grace      time.Duration
	keepProcs  bool
	onError    func(error)
	observers  []func(*Watch) Observer
	err        error
}

// PoolSize sets how many [Work] jobs run at once, from 1 to 1024. The default
// is $LOOPRUNTIME_POOL_SIZE, or else 4.
func PoolSize(n int) Option {
	return func(c *config) {
		c.poolSize = n
		c.require(1 <= n && n <= maxPoolSize, "PoolSize(%d): want 1 to %d", n, maxPoolSize)
	}
}

// PoolQueue sets how many jobs may wait for the pool, beyond those that it has
// room to run. One more is rejected with [ErrFull]. The default is 65,536.
func PoolQueue(n int) Option {
	return func(c *config) {
		c.poolQueue = n
		c.require(n >= 0, "PoolQueue(%d): want 0 or more", n)
	}
}

// QueueLimit sets how many posts may wait for the loop's next turn, and how many
// messages may be on their way to or from one worker. One more is refused with
// [ErrFull]. The default is 65,536.
func QueueLimit(n int) Option {
	return func(c *config) {
		c.queueLimit = n
		c.require(n >= 1, "QueueLimit(%d): want 1 or more", n)
	}
}

// Grace sets how long a loop that ends early waits for the jobs and workers
// that it has cancelled. The default is 5 seconds.
func Grace(d time.Duration) Option {
	return func(c *config) {
		c.grace = d
		c.require(d >= 0, "Grace(%v): want 0 or more", d)
	}
}

// KeepGOMAXPROCS stops the pool from changing GOMAXPROCS.
//
// By default, while running jobs would take every processor slot, the pool
// raises GOMAXPROCS to two more than their number, and restores it soon after.
// Without that the loop waits its turn in Go's scheduler, some 10 ms for each
// job ahead of it. The setting is process-wide, and while it is raised Go does
// not follow changes to a container's CPU limit.
func KeepGOMAXPROCS() Option {
	return func(c *config) { c.keepProcs = true }
}

// OnError makes the loop pass each [PanicError] and [RejectionError] to f and
// carry on, like Node's uncaughtException. By default the first one ends [Run].
//
//loopcheck:callback f
func OnError(f func(error)) Option {
	return func(c *config) { c.onError = f }
}

func (c *config) require(ok bool, format string, args ...any) {
	if !ok {
		c.err = errors.Join(c.err, fmt.Errorf("loopruntime: "+format, args...))
	}
}

func newConfig(options []Option) (*config, error) {
	c := &config{poolQueue: 1 << 16, queueLimit: 1 << 16, grace: 5 * time.Second}
	for _, o := range options {
		if o != nil {
			o(c)
		}
	}
	if c.poolSize == 0 {
		c.poolSize = 4
		if s := os.Getenv(PoolSizeEnv); s != "" {
			n, err := strconv.Atoi(s)
			c.poolSize = n
			c.require(err == nil && 1 <= n && n <= maxPoolSize, "%s=%q: want a number from 1 to %d", PoolSizeEnv, s, maxPoolSize)
		}
	}
	return c, c.err
}

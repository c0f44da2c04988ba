package skipped

import "time"

var fake = func() { time.Sleep(1) }

func init() { hook = fake }

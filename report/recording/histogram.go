package recording

import (
	"math"
	"time"
)

// A Histogram is a distribution of durations.
type Histogram struct {
	Buckets []Bucket      `json:"buckets,omitempty"` // those that are not empty, in rising order
	Sum     time.Duration `json:"sum,omitempty"`
	Max     time.Duration `json:"max,omitempty"`
}

// A Bucket counts the durations from Low up to, but not including, High.
type Bucket struct {
	Low   time.Duration `json:"lo"`
	High  time.Duration `json:"hi"`
	Count int64         `json:"n"`
}

// Count returns the number of durations in h.
func (h Histogram) Count() int64 {
	var n int64
	for _, b := range h.Buckets {
		n += b.Count
	}
	return n
}

// Quantile returns the duration that the share q of h does not exceed, to
// within half a bucket. It returns 0 for an empty histogram.
func (h Histogram) Quantile(q float64) time.Duration {
	total := h.Count()
	rank := int64(math.Ceil(q * float64(total)))
	if rank >= total {
		return h.Max
	}
	for _, b := range h.Buckets {
		if rank -= b.Count; rank <= 0 {
			return min(b.Low+(b.High-b.Low)/2, h.Max)
		}
	}
	return h.Max
}

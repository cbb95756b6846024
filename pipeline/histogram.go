package pipeline

import (
	"math"
	"time"
)

const bucketsPerDoubling = 16

// A histogram counts durations from a microsecond to an hour, in constant space.
type histogram struct {
	buckets [32 * bucketsPerDoubling]int64
	total   int64
}

func (h *histogram) add(d time.Duration) {
	bucket := int(math.Log2(float64(max(d.Microseconds(), 1))) * bucketsPerDoubling)
	h.buckets[min(bucket, len(h.buckets)-1)]++
	h.total++
}

func (h *histogram) latency() Latency { return Latency{h.milliseconds(0.5), h.milliseconds(0.99)} }

func (h *histogram) milliseconds(share float64) float64 {
	rank := int64(math.Ceil(share * float64(h.total)))
	for bucket, n := range h.buckets {
		rank -= n
		if rank <= 0 && n > 0 {
			return math.Round(math.Exp2((float64(bucket)+0.5)/bucketsPerDoubling)) / 1000
		}
	}
	return 0
}

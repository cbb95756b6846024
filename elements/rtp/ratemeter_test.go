package rtp

import (
	"testing"
	"time"
)

func TestSteadyBacklogIsNoWrongClockRate(t *testing.T) {
	for _, c := range []struct {
		name      string
		ticks     int64
		apart     time.Duration
		isBacklog bool
	}{
		{"25 frames a second, sent at 150", 3600, time.Second / 150, true},
		{"25 frames a second, in microseconds", 40000, time.Second / 25, false},
		{"60 frames a second, in microseconds", 16667, time.Second / 60, false},
		{"100 frames a second, in milliseconds", 10, time.Second / 100, false},
	} {
		var meter rateMeter
		var steady interval
		for isMeasured := false; !isMeasured; {
			steady, isMeasured = meter.add(c.ticks, c.apart)
		}
		if steady.isBacklog(videoClockRate) != c.isBacklog {
			t.Errorf("%s: a backlog: %v", c.name, !c.isBacklog)
		}
	}
}

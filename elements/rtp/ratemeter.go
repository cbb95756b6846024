package rtp

import "time"

const (
	// wrongRate is the factor by which timestamps must outrun the clock, or lag it, for the stated rate to be wrong.
	wrongRate = 2
	// An interval, over which the rate is measured once, lasts at least this long, and this many frames.
	intervalTime, intervalFrames = time.Second, 8
	// steadyIntervals must agree, so that a camera's first burst, or a stall, is not taken for its rate.
	steadyIntervals = 3
)

// A rateMeter measures how fast timestamps advance against the times at which their frames arrive.
type rateMeter struct {
	current, steady interval
	agreeing        int // the intervals in steady
}

type interval struct {
	ticks   int64
	elapsed time.Duration
	frames  int
}

func (s interval) rate() float64 { return float64(s.ticks) / s.elapsed.Seconds() }

// add takes the step from one frame to the next. Each time that enough intervals in a row agree on the rate, it returns
// that in ticks a second, and starts afresh. At all other times it returns 0.
func (m *rateMeter) add(ticks int64, elapsed time.Duration) int {
	m.current.ticks += ticks
	m.current.elapsed += elapsed
	m.current.frames++
	if m.current.elapsed < intervalTime || m.current.frames < intervalFrames {
		return 0
	}
	finished := m.current
	m.current = interval{}
	ratio := finished.rate() / m.steady.rate() // NaN for the first interval
	if agrees := ratio > 0.75 && ratio < 1.33; !agrees {
		*m = rateMeter{}
	}
	m.steady.ticks += finished.ticks
	m.steady.elapsed += finished.elapsed
	m.agreeing++
	if m.agreeing < steadyIntervals {
		return 0
	}
	rate := m.steady.rate()
	*m = rateMeter{}
	return int(rate)
}

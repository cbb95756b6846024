package rtp

import "time"

const (
	// wrongRate is the factor by which timestamps must outrun the clock, or lag it, for the stated rate to be wrong.
	wrongRate = 2
	// An interval, over which the rate is measured once, lasts at least this long, and this many frames.
	intervalTime, intervalFrames = time.Second, 8
	// steadyIntervals must agree, so that a camera's first burst, or a stall, is not taken for its rate.
	steadyIntervals = 3
	// fastestCamera is in frames a second, with a margin above 60.
	fastestCamera = 65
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

// isBacklog reports whether video that outruns its stated rate comes faster than a camera makes it. A server that
// starts with all of a long group sends that for seconds, as steadily as the network or the decoder lets it.
func (s interval) isBacklog(stated int) bool {
	frameRate := float64(s.frames) / s.elapsed.Seconds()
	return stated == videoClockRate && s.rate() > float64(stated) && frameRate > fastestCamera
}

// add takes the step from one frame to the next. Each time that enough intervals in a row agree on the rate, it returns
// them as one, and starts afresh.
func (m *rateMeter) add(ticks int64, elapsed time.Duration) (steady interval, isMeasured bool) {
	m.current.ticks += ticks
	m.current.elapsed += elapsed
	m.current.frames++
	if m.current.elapsed < intervalTime || m.current.frames < intervalFrames {
		return interval{}, false
	}
	finished := m.current
	m.current = interval{}
	ratio := finished.rate() / m.steady.rate() // NaN for the first interval
	if agrees := ratio > 0.75 && ratio < 1.33; !agrees {
		*m = rateMeter{}
	}
	m.steady.ticks += finished.ticks
	m.steady.elapsed += finished.elapsed
	m.steady.frames += finished.frames
	m.agreeing++
	if m.agreeing < steadyIntervals {
		return interval{}, false
	}
	steady = m.steady
	*m = rateMeter{}
	return steady, true
}

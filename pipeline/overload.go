package pipeline

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

const (
	// overloadMeasure is how long frames must have been dropped before that is worth a warning.
	overloadMeasure = 4 * time.Second
	// overloadPause is how long none must be dropped for the measure to start again.
	overloadPause = 3 * time.Second
	// overloadOver is how long none must be dropped before there can be another warning.
	overloadOver = 10 * time.Minute
)

// An overload measures what the process achieves while live streams lose frames, to warn of that once.
// The scheduler's lock guards it.
type overload struct {
	began, latest time.Time // the first and the last drop of the measure
	hasWarned     bool
	behind        map[*stream]*throughput // nil unless it is measuring
}

// A throughput is what one stream has had since it fell behind.
type throughput struct {
	since      time.Time
	decoding   time.Duration
	inferring  time.Duration
	losesCoded bool // it has lost frames before they were decoded
	inferred   int
	lastFrame  int64
}

func (o *overload) countWork(t *turn, worked time.Duration) {
	if o.behind != nil && time.Since(o.latest) > overloadPause {
		o.behind = nil
	}
	a := o.behind[t.stream]
	switch {
	case a == nil:
	case t.priority == liveDecoding:
		a.decoding += worked
	default:
		a.inferring += worked
	}
}

// countInferred notes that a model has run on a frame. A frame counts once, however many models look at it.
func (s *scheduler) countInferred(of *stream, frame int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.overload.behind[of]; a != nil && frame != a.lastFrame {
		a.inferred++
		a.lastFrame = frame
	}
}

// warnOfOverload hears that a stream has lost frames to keep up, and whether they were yet to be decoded.
func (n *node) warnOfOverload(s *stream, isCoded bool) {
	if warning := processScheduler.noteBehind(s, isCoded); warning != "" {
		n.pipeline.log().Warn(warning)
	}
}

// noteBehind takes a stream that has lost frames, and returns the warning when that is due.
func (s *scheduler) noteBehind(of *stream, isCoded bool) (warning string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := &s.overload
	now := time.Now()
	pause := now.Sub(o.latest).Abs()
	o.latest = now
	o.hasWarned = o.hasWarned && pause < overloadOver
	if o.hasWarned {
		return ""
	}
	if o.behind == nil || pause > overloadPause {
		o.began, o.behind = now, map[*stream]*throughput{}
	}
	if o.behind[of] == nil {
		o.behind[of] = &throughput{since: now}
	}
	if isCoded {
		o.behind[of].losesCoded = true
	}
	if now.Sub(o.began) < overloadMeasure {
		return ""
	}
	warning = o.describe(now, s.cores())
	o.hasWarned = warning != ""
	o.behind = nil
	return warning
}

// describe returns nothing if cores are to spare, and the streams have hardly computed after the place where they lose
// frames. Then a consumer is slow, and not the machine.
func (o *overload) describe(now time.Time, cores int) string {
	var worked, workedAfterLoss, measured time.Duration
	inferred := 0
	for _, a := range o.behind {
		worked += a.decoding + a.inferring
		workedAfterLoss += a.inferring
		if a.losesCoded {
			workedAfterLoss += a.decoding
		}
		measured += now.Sub(a.since)
		inferred += a.inferred
	}
	elapsed := now.Sub(o.began)
	hasSpareCores := worked < elapsed*time.Duration(cores)*3/4
	if hasSpareCores && workedAfterLoss < elapsed/3 {
		return ""
	}
	load := fmt.Sprintf("%s on %s", counted(len(o.behind), "live stream"), counted(cores, "core"))
	if inferred == 0 {
		return "overloaded: decoding cannot keep up with " + load + ", so frames are skipped; use smaller streams"
	}
	rate := float64(inferred) / measured.Seconds()
	digits := 2
	if rate >= 99 { // two digits would need an exponent
		digits, rate = -1, math.Round(rate)
	}
	const text = "overloaded: with %s, the model can run on about %s frames a second of each, so it takes the " +
		"newest; to choose which, set a lower videorate max-rate"
	return fmt.Sprintf(text, load, strconv.FormatFloat(rate, 'g', digits, 64))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

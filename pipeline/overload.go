package pipeline

import (
	"fmt"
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
	behind        map[*stream]*achievement // nil unless it is measuring
}

// An achievement is what one stream has had since it fell behind.
type achievement struct {
	since     time.Time
	worked    time.Duration
	inferred  int
	lastFrame int64
}

func (o *overload) countWork(s *stream, worked time.Duration) {
	if o.behind != nil && time.Since(o.latest) > overloadPause {
		o.behind = nil
	}
	if a := o.behind[s]; a != nil {
		a.worked += worked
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

// warnOfOverload hears that a stream has lost frames to keep up.
func (n *node) warnOfOverload(s *stream) {
	if warning := processScheduler.noteBehind(s); warning != "" {
		n.pipeline.log().Warn(warning)
	}
}

// noteBehind takes a stream that has lost frames, and returns the warning when that is due.
func (s *scheduler) noteBehind(of *stream) (warning string) {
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
		o.began, o.behind = now, map[*stream]*achievement{}
	}
	if o.behind[of] == nil {
		o.behind[of] = &achievement{since: now}
	}
	if now.Sub(o.began) < overloadMeasure {
		return ""
	}
	warning = o.describe(now, s.cores())
	o.hasWarned = warning != ""
	o.behind = nil
	return warning
}

// describe returns nothing if the streams have hardly computed. Then a consumer is slow, and not the machine.
func (o *overload) describe(now time.Time, cores int) string {
	var worked, measured time.Duration
	inferred := 0
	for _, a := range o.behind {
		worked += a.worked
		measured += now.Sub(a.since)
		inferred += a.inferred
	}
	if worked < now.Sub(o.began)/3 {
		return ""
	}
	load := fmt.Sprintf("%s on %s", counted(len(o.behind), "live stream"), counted(cores, "core"))
	if inferred == 0 {
		return "overloaded: decoding cannot keep up with " + load + ", so frames are skipped; use smaller streams"
	}
	rate := float64(inferred) / measured.Seconds()
	const text = "overloaded: with %s, the model can run on about %.2g frames a second of each, so it takes the " +
		"newest; to choose which, set a lower videorate max-rate"
	return fmt.Sprintf(text, load, rate)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

//go:build cgo

package libav

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/framing"
)

const (
	// mostListed is how many losses an error describes. The rest are counted.
	mostListed = 3
	// mostAwaited bounds the faults that are kept for a track which has fallen silent.
	mostAwaited = 1024
	// settlingPackets is how many it takes to learn the pace of a track whose frames are reordered.
	settlingPackets = 8
	// packetOverhead is more than a container puts around a packet. FFmpeg's offsets may or may not count that.
	packetOverhead = 24
)

// A loss is a fault in a file, with its place in time.
type loss struct {
	framing.Fault
	// before and after are the times of the packets on either side, or noTime.
	before, after time.Duration
	counted       bool
}

// A lossReport gathers what a file has lost, and marks the packets at each loss.
type lossReport struct {
	listed []*loss
	count  int
	end    int64 // of the latest loss
	// warning is the first sign of a loss that is not certain enough to fail on.
	warning string
}

// A trackProgress is how far a track has been read.
type trackProgress struct {
	awaited []*loss // faults that its packets have not yet passed
	offset  int64   // of the latest packet

	time        time.Duration // the latest that a packet has had
	longestStep time.Duration // by which time has moved on
}

// warn notes a sign of a loss that is not certain. Only the first is kept.
func (r *lossReport) warn(cause string) { r.warning = cmp.Or(r.warning, cause) }

// add takes a fault, usually before the packets around it are read.
func (r *lossReport) add(fault framing.Fault, tracks []*track) {
	l := &loss{Fault: fault, before: noTime, after: noTime}
	for _, t := range tracks {
		if fault.Stream != framing.AnyStream && fault.Stream != int(t.stream.id) {
			continue
		}
		if !fault.Doubtful {
			r.confirm(l)
		}
		if len(t.awaited) < mostAwaited && !slices.Contains(t.awaited, l) {
			t.awaited = append(t.awaited, l)
		}
	}
}

// confirm counts a loss, unless it touches the last one: one stretch of damage shows in several ways.
func (r *lossReport) confirm(l *loss) {
	if l.counted {
		return
	}
	l.counted = true
	isNew := r.count == 0 || l.From > r.end
	r.end = max(r.end, l.To)
	if !isNew {
		return
	}
	r.count++
	if len(r.listed) < mostListed {
		r.listed = append(r.listed, l)
	}
}

// follow takes a track's next packet, and returns the flags that the faults around it call for.
//
// A fault is a range of the file's bytes. A packet that reaches into it is Damaged. The first that starts past it is
// Discontinuous, and places the loss in time. With a fault from 1000 to 1500:
//
//	bytes  600-900  900-1200  1500-1800
//	flags  none     Damaged   Discontinuous
//
// A doubtful fault counts only if the track's time jumps there. Once the track is past it, it is forgotten.
func (r *lossReport) follow(t *track, offset, size int64, meta buffers.Meta) (flags buffers.Flags) {
	previousOffset, previousTime := t.offset, t.time
	if offset >= 0 { // a packet that was split from the last has none
		t.offset = offset
	}
	jumped := t.jumpsTo(meta)
	t.advance(meta)
	t.awaited = slices.DeleteFunc(t.awaited, func(l *loss) bool {
		reached := t.offset+size+packetOverhead > l.From
		if l.Doubtful && jumped && reached && previousOffset <= l.To {
			r.judge(l, t, previousTime)
		}
		switch passed := t.offset >= l.To; {
		case !l.counted:
			return previousOffset > l.To
		case passed:
			if l.after == noTime && t.timed {
				l.before, l.after = previousTime, t.time
			}
			flags |= buffers.Discontinuous
			return true
		case reached:
			flags |= buffers.Damaged
		}
		return false
	})
	return flags
}

// judge takes a doubtful fault at which a track's time has jumped forwards.
func (r *lossReport) judge(l *loss, t *track, previousTime time.Duration) {
	removed := -t.clock.shift // by the timeline
	switch {
	case removed > 0 && l.Stream != framing.AnyStream && (l.BetweenSegments || !t.last.isCut()):
		// The counters and the clock of a transport stream both start afresh after a whole frame.
		const cause = "its timestamps skip %v at %v, where segments are joined or left out"
		r.warn(fmt.Sprintf(cause, rounded(removed), rounded(t.time)))
	case l.BetweenSegments:
		r.warn(fmt.Sprintf("its segments leave out %v to %v", rounded(previousTime), rounded(t.time)))
	default:
		r.confirm(l)
	}
}

// jumpsTo reports whether the next packet's time, as the file has it, is further on than the track's pace explains.
// Reordered frames and a variable rate both take long steps, so the measure is the longest so far.
func (t *track) jumpsTo(meta buffers.Meta) bool {
	now := max(meta.PTS, meta.DTS)
	pace := cmp.Or(t.longestStep, meta.Duration)
	return t.packets > settlingPackets && now != noTime && pace > 0 && now-t.clock.shift-t.time > pace*3/2
}

// advance takes the next packet's time.
func (p *trackProgress) advance(meta buffers.Meta) {
	now := max(meta.PTS, meta.DTS)
	if now == noTime {
		return
	}
	step := now - p.time
	if step < -restartStep {
		p.time = now
	}
	if p.longestStep == 0 {
		p.longestStep = meta.Duration
	}
	p.time = max(p.time, now)
	p.longestStep = max(p.longestStep, step)
}

// restartStep is more than reordering takes a track's time back. A join may.
const restartStep = time.Second

// finish takes the tracks once they have ended, and returns the error that says what was lost, if anything was.
func (r *lossReport) finish(tracks []*track) error {
	for _, t := range tracks {
		for _, l := range t.awaited {
			if l.before == noTime && t.packets > 0 {
				l.before = t.time
			}
		}
	}
	var places []string
	for _, l := range r.listed {
		places = append(places, l.String())
	}
	if more := r.count - len(r.listed); more > 0 {
		places = append(places, fmt.Sprintf("and in %d more places", more))
	}
	if places == nil {
		return nil
	}
	return errors.New("it is damaged " + strings.Join(places, ", "))
}

func (l *loss) String() string {
	switch {
	case l.before == noTime:
		return fmt.Sprintf("(%s)", l.Cause)
	case l.after == noTime:
		return fmt.Sprintf("from %v to its end (%s)", rounded(l.before), l.Cause)
	case l.after == l.before:
		return fmt.Sprintf("at %v (%s)", rounded(l.before), l.Cause)
	}
	return fmt.Sprintf("between %v and %v (%s)", rounded(l.before), rounded(l.after), l.Cause)
}

func rounded(t time.Duration) time.Duration { return max(t, 0).Round(time.Millisecond) }

//go:build cgo

package libav

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

// These are the ffmpeg command's measures of a timestamp discontinuity.
const (
	// longestPause is its dts_delta_threshold. A longer step forwards is a jump.
	longestPause = 10 * time.Second
	// longestStepBack is what a muxer's jitter may explain. A longer step back is a jump.
	longestStepBack = 100 * time.Millisecond
)

// A timeline keeps a file's time running on where its timestamps jump: at a join, when an encoder restarts, or when
// a counter wraps.
//
// The packets between two jumps are a segment. All of its tracks are moved by one offset, so they stay in step. The
// first track to meet a jump starts the next segment, right after its own last packet. The others still have packets
// of the old segment to come, and cross over when they meet the jump themselves. If one of them would then overlap
// its own past, the segment moves later for all:
//
//	           in the file           corrected
//	video      0-2.0  500-502.0      0-2.0  2.1-4.1
//	sound      0-2.1  500-502.1      0-2.1  2.1-4.2
type timeline struct {
	// mayJump is set where the timestamps are a clock that can be reset, as in MPEG-TS. Elsewhere a long step forwards
	// is a real pause.
	mayJump bool
	latest  *segment
}

// A segment is a stretch of a file in which the timestamps do not jump.
type segment struct {
	offset time.Duration // to add to them
	time   time.Duration // the furthest that its packets have come, corrected
}

// A trackClock is one track's place on the timeline. Its times are corrected ones.
type trackClock struct {
	segment *segment      // nil before the first timestamp
	offset  time.Duration // the segment's, as the track last took it
	shift   time.Duration // by which the offset changed at the latest packet

	latest time.Duration // when the latest packet is decoded
	due    time.Duration // when the next should be
	shown  time.Duration // when the last frame in display order ends
	step   time.Duration // how long the latest packet lasts
}

// correct moves the times of a track's next packet onto the timeline. MayRestart is set if they can go back here,
// even in a container whose timestamps otherwise do not jump.
func (l *timeline) correct(c *trackClock, m *buffers.Meta, mayRestart bool) {
	c.shift = 0
	if decodingTime(m) == noTime {
		c.due += m.Duration
		return
	}
	if l.latest == nil {
		l.latest = &segment{}
	}
	before := c.offset
	switch {
	case c.segment == nil:
		l.enter(c, m)
		before = c.offset
	case l.mayJump:
		l.follow(c, m, c.jumps(m))
	case mayRestart && m.Flags.Has(buffers.KeyFrame) && m.PTS != noTime:
		// Matroska has no decoding times, and FFmpeg's guesses go wrong at a join. A key frame is never shown early.
		l.follow(c, m, m.PTS+c.offset < c.shown-c.step-longestStepBack)
	}
	// A frame that is shown before an earlier packet's must keep its place, so a later offset waits for the next.
	if m.PTS == noTime || m.PTS+c.offset+c.step/2 >= c.shown {
		c.offset = c.segment.offset
	}
	c.shift = c.offset - before
	c.advance(m)
}

// enter takes a track's first timestamp, which must be near those of the other tracks.
func (l *timeline) enter(c *trackClock, m *buffers.Meta) {
	if l.mayJump && !l.latest.holds(m) {
		l.latest = &segment{offset: l.latest.time - decodingTime(m)}
	}
	c.segment, c.offset = l.latest, l.latest.offset
	c.latest = decodingTime(m) + c.offset
	c.shown = c.latest
}

// follow puts a track in the segment that its next packet belongs to.
func (l *timeline) follow(c *trackClock, m *buffers.Meta, jumped bool) {
	seamless := c.seamlessOffset(m)
	// A jump near one of the measures may count as one for only some of the tracks.
	fitsLatestBetter := (l.latest.offset - seamless).Abs() < (c.offset - seamless).Abs()
	switch {
	case c.segment != l.latest && l.latest.holds(m) && (jumped || fitsLatestBetter):
		l.latest.offset = max(l.latest.offset, seamless)
	case jumped:
		l.latest = &segment{offset: seamless}
	default:
		return
	}
	c.segment, c.offset = l.latest, l.latest.offset
}

// holds reports whether a packet's time is near the segment's.
func (s *segment) holds(m *buffers.Meta) bool {
	return (decodingTime(m) + s.offset - s.time).Abs() <= longestPause
}

// jumps reports whether a packet breaks with the track's past. To pause while other tracks go on is no jump.
func (c *trackClock) jumps(m *buffers.Meta) bool {
	now := decodingTime(m) + c.offset
	if now > max(c.due, c.segment.time)+longestPause {
		return true
	}
	if m.DTS == noTime && !m.Flags.Has(buffers.KeyFrame) { // it may be reordered
		return now < c.latest-longestPause
	}
	return now < c.latest-longestStepBack
}

// seamlessOffset returns the offset with which a packet comes right after the track's last.
func (c *trackClock) seamlessOffset(m *buffers.Meta) time.Duration {
	offset := c.due - decodingTime(m)
	if m.Flags.Has(buffers.KeyFrame) && m.PTS != noTime { // the old segment may reorder further than the new
		offset = max(offset, c.shown-m.PTS)
	}
	return offset
}

// advance adds the track's offset to a packet's times, and notes them.
func (c *trackClock) advance(m *buffers.Meta) {
	if m.PTS != noTime {
		m.PTS += c.offset
	}
	if m.DTS != noTime {
		m.DTS += c.offset
	}
	now := decodingTime(m)
	if now > c.latest && c.shift == 0 {
		c.step = now - c.latest
	}
	// FFmpeg gives the last packet of an Ogg page all of a jump in the pages' times as its duration.
	if m.Duration > 0 && (m.Duration <= longestPause || c.step == 0) {
		c.step = m.Duration
	}
	c.step = cmp.Or(c.step, assumedRate.Period(1))
	c.latest, c.due = now, now+c.step
	c.segment.time = max(c.segment.time, now)
	if m.PTS != noTime && m.PTS-now <= max(longestPause, deepestReorder*c.step) { // any later one is damaged
		c.shown = max(c.shown, m.PTS+c.step)
	}
}

// decodingTime returns a packet's DTS, or else its PTS, which may be noTime too.
func decodingTime(m *buffers.Meta) time.Duration {
	if m.DTS != noTime {
		return m.DTS
	}
	return m.PTS
}

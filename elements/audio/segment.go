package audio

import (
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// longestJitter is how far a timestamp may stray from the count of samples, before that is taken for a gap.
const longestJitter = 100 * time.Millisecond

// A segment is unbroken sound that an element cuts into new buffers. Their times come from counting samples,
// so no rounding adds up.
type segment struct {
	from, to     sound
	origin       time.Duration
	taken, given int64        // samples of each channel
	latest       buffers.Meta // of the last buffer taken
	frame        int64
	nextFlags    buffers.Flags // for the next buffer given
	hasEnded     bool          // its tail has been given, so nothing can continue it
}

func (s *segment) continuesWith(b *buffers.Buffer) bool {
	isSameSound := b.Format == s.from.Format && b.FileNumber == s.latest.FileNumber
	drift := b.PTS - s.origin - s.from.period(s.taken)
	isGap := b.Flags.Has(buffers.Discontinuous) || drift.Abs() > longestJitter
	return isSameSound && !isGap && !s.hasEnded
}

// begin starts a segment at b. Within a file, the buffers of each count on from those of the last.
func (s *segment) begin(b *buffers.Buffer, from, to sound) {
	next := segment{from: from, to: to, origin: b.PTS}
	if s.from.Media != "" && b.FileNumber == s.latest.FileNumber {
		next.frame, next.nextFlags = s.frame, buffers.Discontinuous
	}
	*s = next
}

// take appends a buffer's samples.
func (s *segment) take(samples []float32, b *buffers.Buffer) ([]float32, error) {
	s.latest = b.Meta
	s.nextFlags |= b.Flags & (buffers.Discontinuous | buffers.Damaged)
	s.taken += int64(len(b.Bytes()) / (s.from.size * s.from.Channels))
	return s.from.read(samples, b)
}

// give returns the buffer of the next samples.
func (s *segment) give(samples []float32) *buffers.Buffer {
	b := buffers.FromBytes(s.to.Format, s.to.encode(samples))
	b.Meta = s.latest
	b.Results = buffers.Results{Events: slices.Clone(b.Events)} // the pipeline lets each event through once
	b.PTS = s.origin + s.to.period(s.given)
	s.given += int64(len(samples) / s.to.Channels)
	b.DTS = b.PTS
	b.Duration = s.origin + s.to.period(s.given) - b.PTS
	if !b.Time.IsZero() {
		b.Time = b.Time.Add(b.PTS - s.latest.PTS)
	}
	b.Frame, b.Flags = s.frame, s.nextFlags
	s.frame++
	s.nextFlags = 0
	return b
}

package audio

import (
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// longestJitter is how far a timestamp may stray from the count of samples, before that is taken for a gap.
const longestJitter = 100 * time.Millisecond

// A stretch is unbroken sound that an element cuts into new buffers. Their times come from counting samples,
// so no rounding adds up.
type stretch struct {
	from, to     sound
	origin       time.Duration
	taken, given int64        // samples of each channel
	latest       buffers.Meta // of the last buffer taken
	frame        int64
	owed         buffers.Flags // to the next buffer given
}

func (s *stretch) continuesWith(b *buffers.Buffer) bool {
	return b.Format == s.from.Format && b.File == s.latest.File && !b.Flags.Has(buffers.Discontinuous) &&
		(b.PTS-s.origin-s.from.period(s.taken)).Abs() <= longestJitter
}

// begin starts a stretch at b. Within a file, the buffers of each count on from those of the last.
func (s *stretch) begin(b *buffers.Buffer, from, to sound) {
	next := stretch{from: from, to: to, origin: b.PTS}
	if s.from.Media != "" && b.File == s.latest.File {
		next.frame, next.owed = s.frame, buffers.Discontinuous
	}
	*s = next
}

// take appends a buffer's samples.
func (s *stretch) take(samples []float32, b *buffers.Buffer) ([]float32, error) {
	s.latest, s.owed = b.Meta, s.owed|b.Flags&(buffers.Discontinuous|buffers.Damaged)
	s.taken += int64(len(b.Bytes()) / (s.from.size * s.from.Channels))
	return s.from.read(samples, b)
}

// give returns the buffer of the next samples.
func (s *stretch) give(samples []float32) *buffers.Buffer {
	b := buffers.FromBytes(s.to.Format, s.to.encode(samples))
	b.Meta = s.latest
	b.Results = buffers.Results{Events: slices.Clone(b.Events)} // the pipeline lets each event through once
	b.PTS = s.origin + s.to.period(s.given)
	s.given += int64(len(samples) / s.to.Channels)
	b.DTS, b.Duration = b.PTS, s.origin+s.to.period(s.given)-b.PTS
	if !b.Time.IsZero() {
		b.Time = b.Time.Add(b.PTS - s.latest.PTS)
	}
	b.Frame, b.Flags = s.frame, s.owed
	s.frame, s.owed = s.frame+1, 0
	return b
}

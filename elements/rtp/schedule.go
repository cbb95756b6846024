package rtp

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

var defaultRate = buffers.Fraction{Num: 25, Den: 1}

// A schedule gives times to the frames of a raw stream, which has none. Where frames may be reordered, it holds
// each until no later one can be shown before it.
type schedule struct {
	waiting   []scheduled
	reference int // the order count of the last reference picture
	rate      buffers.Fraction
	origin    time.Duration // when that rate began
	fields    int64         // since origin; a frame is two
	decode    decodeClock
}

type scheduled struct {
	*buffers.Buffer
	order        int
	start, shown int64 // in fields: when it starts, and for how long
}

// add takes the next frame in decoding order, and returns those whose times are settled.
func (s *schedule) add(b *buffers.Buffer, p pictureOrder) (settled []*buffers.Buffer) {
	rate := cmp.Or(b.Format.FrameRate, defaultRate)
	if p.restarts || rate != s.rate {
		settled, s.reference = s.release(0), 0
	}
	if rate != s.rate {
		s.rate, s.origin, s.fields = rate, s.at(s.fields), 0
	}
	next, lookAhead := scheduled{Buffer: b, start: s.fields, shown: 2}, 0
	if p.isField {
		next.shown = 1
	}
	if p.bits > 0 {
		lookAhead = 2 * deepestReorder // fields count one each
		s.place(&next, p)
	}
	s.waiting, s.fields = append(s.waiting, next), s.fields+next.shown
	return append(settled, s.release(lookAhead)...)
}

// place moves a picture ahead of those with a greater order count: H.264, 8.2.1.1.
//
// A slice holds only the low bits of the count. The whole count is the number with those bits that is nearest to the
// last reference picture's. With 4 bits and a reference of 14, low bits of 2 stand for 18, and of 12 for 12.
func (s *schedule) place(next *scheduled, p pictureOrder) {
	half := 1 << (p.bits - 1)
	next.order = s.reference + half - (half+s.reference-p.lowBits)&(2*half-1)
	if p.isReference {
		s.reference = next.order
	}
	for i := range s.waiting {
		if earlier := &s.waiting[i]; earlier.order > next.order {
			earlier.start += next.shown
			next.start -= earlier.shown
		}
	}
}

// release returns all but the last frames.
func (s *schedule) release(keep int) (settled []*buffers.Buffer) {
	for ; len(s.waiting) > keep; s.waiting = s.waiting[1:] {
		f := s.waiting[0]
		f.PTS = s.at(f.start)
		f.DTS, f.Duration = s.decode.dts(f.PTS), s.at(f.start+f.shown)-f.PTS
		settled = append(settled, f.Buffer)
	}
	return settled
}

func (s *schedule) at(fields int64) time.Duration { return s.origin + s.rate.Period(fields)/2 }

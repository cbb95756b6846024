//go:build cgo

package libav

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A sharer lends the packets of a file's video track to the pipeline's taps, on the clock of the decoded frames.
type sharer struct {
	host   *pipeline.Host
	format buffers.Format
	keyed  bool          // a key frame has passed
	origin time.Duration // the timestamp that is zero for the decoded frames; before the first, the one that will be
	next   time.Duration // when the latest packet's successor is due
}

// share leaves out what it cannot describe: that must not keep the file from being decoded.
func (s *sharer) share(t *track, p packet, meta buffers.Meta, frames *frameTracker) {
	if codecData := p.newCodecData(); codecData != nil {
		s.format, _ = codedFormat(t, codecData)
	} else if s.format.Media == "" {
		s.format, _ = codedFormat(t, t.codecData())
	}
	b, err := p.buffer(s.format, meta)
	if err != nil {
		return
	}
	defer b.Release()
	s.stamp(b, p, frames)
	if s.format.Media != "" {
		s.host.Share(b)
	}
}

func (s *sharer) stamp(b *buffers.Buffer, p packet, frames *frameTracker) {
	b.Duration = cmp.Or(b.Duration, s.format.FrameRate.Period(1), assumedRate.Period(1))
	if b.DTS == noTime {
		b.DTS = s.next
	}
	if b.PTS == noTime {
		b.PTS = b.DTS
	}
	s.next = b.DTS + b.Duration
	if frames.shown > 0 {
		s.origin = frames.origin
	} else if frames.fromZero && !s.keyed && p.isKey() && !p.isCut() {
		s.origin = b.PTS
	}
	s.keyed = s.keyed || p.isKey()
	b.PTS, b.DTS = b.PTS-s.origin, b.DTS-s.origin
}

//go:build cgo

package libav

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
	"github.com/weft/weft/elements/internal/framing"
	"github.com/weft/weft/pipeline"
)

var containers = buffers.MustParseCaps(buffers.Container + ";" + buffers.MPEGTS)

// LiveDemux takes the coded video and sound out of a stream that comes in pieces, such as MPEG-TS, FLV or Motion JPEG.
//
//	souphttpsrc location=http://camera/live.flv ! livedemux ! decodebin ! fakesink
type LiveDemux struct{ stream streamDemuxing }

// Rule implements [pipeline.Ruled].
func (*LiveDemux) Rule() pipeline.Rule {
	rule := demuxerRule()
	rule.Takes = containers
	return rule
}

// Start implements [pipeline.Starter].
func (e *LiveDemux) Start(h *pipeline.Host) error {
	e.stream.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *LiveDemux) Process(b *buffers.Buffer, _ pipeline.Output) error { return e.stream.process(b) }

// Wake implements [pipeline.Waker].
func (e *LiveDemux) Wake(pipeline.Output) error { return e.stream.interrupt() }

// Flush implements [pipeline.Flusher].
func (e *LiveDemux) Flush(pipeline.Output) error { return e.stream.endConnection() }

// Close implements [io.Closer].
func (e *LiveDemux) Close() error {
	e.stream.close()
	return nil
}

// streamDemuxing is a demuxing element's work on a stream that comes in pieces. Unlike a file, that has no end to
// check, its tracks come and go, and it starts again with each connection.
type streamDemuxing struct {
	host *pipeline.Host
	pads []*livePad

	feed        *feed // nil between connections
	connection  camera.Connection
	latest      buffers.Meta // of the piece that is being read
	holdsFrames bool         // until the next ones begin, as MPEG-TS has no other sign of their ends
	discards    bool         // what the demuxer still gives
	hasWarned   bool
}

// longestHold is how long a stream may be silent before the frames that the demuxer holds are taken to be whole.
// MPEG-TS can be read on from anywhere, so no more than that is lost if it does go on.
const longestHold = 3 * time.Second

func (s *streamDemuxing) process(b *buffers.Buffer) error {
	connection, _ := buffers.Attached[camera.Connection](b)
	if connection != s.connection {
		if err := s.interrupt(); err != nil {
			return err
		}
		s.connection = connection
	}
	if s.feed == nil {
		s.beginConnection(b.Format)
	}
	s.latest = b.Place()
	if s.feed.give(b.Bytes()) {
		if s.holdsFrames && b.Stream.Live() {
			s.host.WakeAt(time.Now().Add(longestHold))
		}
		return nil
	}
	err := s.feed.end()
	s.feed = nil
	hasPlayed := slices.ContainsFunc(s.pads, func(p *livePad) bool { return p.clock.frames > 0 })
	switch {
	case err == nil, !isInputFault(err):
		return err
	case !hasPlayed:
		return inStream(b, err)
	case !s.hasWarned: // a stream that has worked may well do so again
		s.hasWarned = true
		s.host.Log().Warn("skipping what cannot be read", "cause", err)
	}
	return nil
}

func (s *streamDemuxing) beginConnection(f buffers.Format) {
	if s.pads == nil {
		s.pads = livePadsOf(s.host)
	}
	for _, p := range s.pads {
		p.reset()
	}
	s.holdsFrames, s.discards = false, false
	s.host.WakeAt(time.Time{})
	s.feed = startFeed(func(pieces io.Reader) error {
		r := bufio.NewReader(pieces)
		if f.Media == buffers.MPEGTS {
			return s.readContainer(r, "stream.ts")
		}
		if framing.IsMotionJPEG(r) {
			return s.readJPEGs(r)
		}
		return s.readContainer(r, "")
	})
}

// endConnection pushes the frames that the demuxer still holds. That a connection ends in mid-frame is no error.
func (s *streamDemuxing) endConnection() error {
	if s.feed == nil {
		return nil
	}
	err := s.feed.end()
	s.feed = nil
	if err != nil && isInputFault(err) {
		return nil
	}
	return err
}

// interrupt ends a connection in a stream that goes on. What the demuxer holds from before an outage is dropped, since
// it would pass for a sign of life.
func (s *streamDemuxing) interrupt() error {
	if s.feed != nil && !s.latest.Stream.Online() {
		s.discards = true
	}
	return s.endConnection()
}

// close ends the connection, and drops what the demuxer holds.
func (s *streamDemuxing) close() {
	s.discards = true
	_ = s.endConnection() // it can push nothing, and so cannot fail
}

func (s *streamDemuxing) readJPEGs(r *bufio.Reader) error {
	for _, p := range s.pads {
		if !p.carries(video) {
			return fmt.Errorf("it is Motion JPEG, which has no %s_%d", p.kinds[0], p.index)
		}
	}
	for {
		jpeg, err := framing.ReadJPEG(r)
		if err != nil || s.discards {
			return err
		}
		for _, p := range s.pads {
			b := buffers.FromBytes(buffers.Format{Media: "image/jpeg"}, jpeg)
			b.Meta = s.latest
			b.Flags, b.PTS, b.DTS = buffers.KeyFrame, noTime, noTime
			p.clock.stamp(&b.Meta)
			if err := p.Push(b); err != nil {
				return err
			}
		}
	}
}

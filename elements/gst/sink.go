//go:build cgo

package gst

import (
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// mostHeld is how many frames pools allow a bin to hold. They grow only as far as its encoders and queues need.
const mostHeld = 4096

// Sink feeds some of GStreamer's elements.
//
//	&gst.Sink{Line: "x264enc ! mp4mux ! filesink location=" + pipeline.Quote(name)}
type Sink struct {
	Line string `doc:"GStreamer's elements, as a launch line whose first chain takes the input" required:"true"`

	bin   *bin
	inlet int
	err   error
}

// Rule implements [pipeline.Ruled]. A fault in Line is reported by Start.
func (s *Sink) Rule() pipeline.Rule {
	if s.bin == nil {
		s.bin, s.err = binOf(s.Line, true, false)
		if s.err != nil {
			return pipeline.Rule{}
		}
	}
	return pipeline.Rule{
		Takes:  s.bin.inlets[s.inlet].takes,
		Holds:  mostHeld,
		Uses:   pipeline.NoResults,
		Traits: s.bin.traits & pipeline.Records,
	}
}

// Start implements [pipeline.Starter].
func (s *Sink) Start(h *pipeline.Host) error {
	if s.err != nil {
		return s.err
	}
	s.bin.in[s.inlet].host = h
	return s.bin.ready(h)
}

// Consume implements [pipeline.Sink]. All streams share the bin, and any error ends that.
func (s *Sink) Consume(b *buffers.Buffer) error { return pipeline.Fatal(s.bin.in[s.inlet].push(b)) }

// NextFile implements [pipeline.FileFollower].
func (s *Sink) NextFile(buffers.Stream, pipeline.Output) error {
	s.bin.in[s.inlet].nextFile()
	return nil
}

// Flush implements [pipeline.Flusher]. Only the last input to end waits, since one thread may end them all.
func (s *Sink) Flush(pipeline.Output) error {
	if !s.bin.in[s.inlet].end() {
		return nil
	}
	if s.bin.onlyPublishesRTSP() {
		s.awaitRTSPEnd()
	}
	<-s.bin.halted
	return s.bin.err
}

// rtspEndTimeout is well past the two seconds of video that rtspclientsink holds.
const rtspEndTimeout = 10 * time.Second

// awaitRTSPEnd bounds the wait for a stopped bin. Now and then the rtspclientsink of GStreamer 1.22 sends all its
// video, and never reports the end of the stream.
func (s *Sink) awaitRTSPEnd() {
	select {
	case <-s.bin.halted:
	case <-s.bin.host.Context().Done():
	}
	select {
	case <-s.bin.halted:
	case <-time.After(rtspEndTimeout):
		s.bin.host.Log().Warn("rtspclientsink has not confirmed the end of the stream, and is closed")
		_ = s.bin.finish(nil)
	}
}

// onlyPublishesRTSP reports whether every sink is an rtspclientsink, so that there is no file to finalise.
func (d *design) onlyPublishesRTSP() bool {
	isOtherEnd := func(n *node) bool { return n.Kind != "" && n.outputs == nil && n.kind.name != "rtspclientsink" }
	return len(d.outlets) == 0 && !slices.ContainsFunc(d.members, isOtherEnd)
}

// Close implements [io.Closer].
func (s *Sink) Close() error {
	s.bin.close()
	return nil
}

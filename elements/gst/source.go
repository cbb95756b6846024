//go:build cgo

package gst

import (
	"context"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Source gives what some of GStreamer's elements make.
//
//	&gst.Source{Line: "v4l2src device=/dev/video0 ! video/x-raw,width=1280"}
type Source struct {
	Line string `doc:"GStreamer's elements, as a launch line whose last chain gives the output" required:"true"`

	bin    *bin
	outlet int
	err    error
}

// Rule implements [pipeline.Ruled]. A fault in Line is reported by Start.
func (s *Source) Rule() pipeline.Rule {
	if s.bin == nil {
		s.bin, s.err = binOf(s.Line, false, true)
		if s.err != nil {
			return pipeline.Rule{}
		}
	}
	rule := pipeline.Rule{Gives: s.bin.outlets[s.outlet].gives, Traits: s.bin.traits & pipeline.Live}
	// Frames that entered the bin bring their results out again, if those still fit.
	if effect, _ := s.bin.effect(); len(s.bin.inlets) == 0 || effect&pipeline.Displaces != 0 {
		rule.Uses = pipeline.NoResults
		rule.Traits |= effect & pipeline.Displaces
	}
	return rule
}

func binOf(line string, enters, leaves bool) (*bin, error) {
	d, err := designOf(line, enters, leaves)
	if err != nil {
		return nil, pipeline.Invalidf("%w", err)
	}
	return d.shared(), nil
}

// Start implements [pipeline.Starter].
func (s *Source) Start(h *pipeline.Host) error {
	if s.err != nil {
		return s.err
	}
	s.bin.out[s.outlet].host = h
	return s.bin.ready(h)
}

// Run implements [pipeline.Source]. The bin hears of a stop itself, and then ends its stream.
func (s *Source) Run(_ context.Context, out pipeline.Output) error {
	if s.bin.built == nil { // the plan is only being explained, so its sinks have not started
		return nil
	}
	s.bin.running.raise()
	return s.bin.out[s.outlet].pump(out, s.bin.ended)
}

// Close implements [io.Closer].
func (s *Source) Close() error {
	s.bin.close()
	return nil
}

// These two stand for a bin with no link to Weft. The sink starts it, as sinks start last, and the source waits for it.
type (
	standaloneSource struct{ bin *bin }
	standaloneSink   struct{ bin *bin }
)

func (r *standaloneSource) Run(context.Context, pipeline.Output) error {
	if r.bin.built != nil {
		<-r.bin.halted
	}
	return nil
}

func (a *standaloneSink) Start(h *pipeline.Host) error { return a.bin.ready(h) }

func (*standaloneSink) Consume(*buffers.Buffer) error { return nil }

func (a *standaloneSink) Close() error {
	a.bin.close()
	return nil
}

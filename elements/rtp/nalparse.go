package rtp

import "github.com/weft/weft/pipeline"

func init() {
	pipeline.Register[H264Parse]("h264parse",
		`Cuts H.264 into frames, finds their size, and puts the parameter sets before each key frame.

It takes a raw file, or frames from a depayloader or a demuxer. A raw file's times come from the rate
that it states, or else 25 frames a second. Frames that come before any parameter sets are counted and skipped.

	filesrc location=clip.264 ! h264parse ! avdec_h264 ! ...`)
	pipeline.Register[H265Parse]("h265parse", `Does for H.265 what h264parse does for H.264.

	filesrc location=clip.265 ! h265parse ! decodebin ! ...`)
}

// H264Parse gives H.264 access units in byte-stream format, with their size and rate.
// Decoding can start at any of its key frames.
type H264Parse struct {
	ConfigInterval int `doc:"accepted as in GStreamer; the parameter sets always go before every key frame" min:"-1" max:"3600"`

	nalParser
}

// Rule implements [pipeline.Ruled].
func (*H264Parse) Rule() pipeline.Rule { return parserRule(h264Syntax) }

// Start implements [pipeline.Starter].
func (e *H264Parse) Start(h *pipeline.Host) error { return e.start(h, h264Syntax) }

// H265Parse gives H.265 access units in byte-stream format, with their size and rate.
// Decoding can start at any of its key frames.
type H265Parse struct {
	ConfigInterval int `doc:"accepted as in GStreamer; the parameter sets always go before every key frame" min:"-1" max:"3600"`

	nalParser
}

// Rule implements [pipeline.Ruled].
func (*H265Parse) Rule() pipeline.Rule { return parserRule(h265Syntax) }

// Start implements [pipeline.Starter].
func (e *H265Parse) Start(h *pipeline.Host) error { return e.start(h, h265Syntax) }

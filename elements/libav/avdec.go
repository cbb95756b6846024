//go:build cgo

package libav

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// AVDec decodes one codec to raw video, under one of the names below. It takes whole frames; for H.264 and H.265,
// a byte stream that carries its parameter sets, or units after their lengths, with codec_data.
//
//	... ! rtph264depay ! h264parse ! avdec_h264 ! fakesink
type AVDec[C interface{ caps() buffers.Caps }] struct {
	MaxThreads int    `doc:"threads to decode on; 0 is one for each core" default:"1" min:"0" max:"64"`
	Quality    string `doc:"fast leaves out the deblocking filter, which changes the pixels a little" default:"exact" choices:"exact,fast"`
	Device     string `doc:"where to decode video: cpu, auto, or one of vaapi, cuda, qsv, videotoolbox, drm and vulkan, with an optional :N or :PATH" default:"cpu"`

	decoding decoding
}

type (
	// AVDecH264 decodes H.264.
	AVDecH264 = AVDec[takesH264]
	// AVDecH265 decodes H.265.
	AVDecH265 = AVDec[takesH265]
	// AVDecVP8 decodes VP8.
	AVDecVP8 = AVDec[takesVP8]
	// AVDecVP9 decodes VP9.
	AVDecVP9 = AVDec[takesVP9]
	// AVDecAV1 decodes AV1.
	AVDecAV1 = AVDec[takesAV1]
	// AVDecMJPEG decodes JPEG frames.
	AVDecMJPEG = AVDec[takesJPEG]
	// AVDecMPEG4 decodes MPEG-4 part 2.
	AVDecMPEG4 = AVDec[takesMPEG4]
	// AVDecMPEG2Video decodes MPEG-1 and MPEG-2.
	AVDecMPEG2Video = AVDec[takesMPEG2]
)

type (
	takesH264  struct{}
	takesH265  struct{}
	takesVP8   struct{}
	takesVP9   struct{}
	takesAV1   struct{}
	takesJPEG  struct{}
	takesMPEG4 struct{}
	takesMPEG2 struct{}
)

func (takesH264) caps() buffers.Caps  { return capsOf("h264") }
func (takesH265) caps() buffers.Caps  { return capsOf("hevc") }
func (takesVP8) caps() buffers.Caps   { return capsOf("vp8") }
func (takesVP9) caps() buffers.Caps   { return capsOf("vp9") }
func (takesAV1) caps() buffers.Caps   { return capsOf("av1") }
func (takesJPEG) caps() buffers.Caps  { return capsOf("mjpeg") }
func (takesMPEG4) caps() buffers.Caps { return capsOf("mpeg4") }
func (takesMPEG2) caps() buffers.Caps { return capsOf("mpeg2video").Union(capsOf("mpeg1video")) }

// Rule implements [pipeline.Ruled].
func (e *AVDec[C]) Rule() pipeline.Rule {
	var codec C
	return decoderRule(codec.caps(), e.MaxThreads)
}

// Start implements [pipeline.Starter].
func (e *AVDec[C]) Start(h *pipeline.Host) error {
	settings, err := newSettings(h, e.MaxThreads, e.Quality, e.Device)
	e.decoding = decoding{decoderSettings: settings}
	return err
}

// Process implements [pipeline.Filter].
func (e *AVDec[C]) Process(b *buffers.Buffer, out pipeline.Output) error {
	return e.decoding.process(b, out)
}

// StreamOffline implements [pipeline.StreamWatcher].
func (e *AVDec[C]) StreamOffline(buffers.Stream, pipeline.Output) error {
	return e.decoding.goOffline()
}

// Flush implements [pipeline.Flusher].
func (e *AVDec[C]) Flush(out pipeline.Output) error { return e.decoding.flush(out) }

// Close implements [io.Closer].
func (e *AVDec[C]) Close() error {
	e.decoding.close()
	return nil
}

// Package all registers every element, so that launch lines can name them.
//
//	import _ "github.com/weft/weft/elements/all"
//
// It needs cgo, FFmpeg and GStreamer. A program that decodes nothing can import single families instead.
package all

import (
	// Each family registers its elements as it is imported.
	_ "github.com/weft/weft/elements/audio"
	_ "github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/gst"
	_ "github.com/weft/weft/elements/libav"
	_ "github.com/weft/weft/elements/output"
	_ "github.com/weft/weft/elements/rtp"
	_ "github.com/weft/weft/elements/vision"
	_ "github.com/weft/weft/infer/cuda"
	_ "github.com/weft/weft/infer/opencl"
	_ "github.com/weft/weft/infer/ort"
)

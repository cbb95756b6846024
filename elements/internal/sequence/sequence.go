// Package sequence holds what sources and decoders agree on, to make the frames of a video from photos.
package sequence

import (
	"strings"

	"github.com/weft/weft/buffers"
)

// DefaultRate is that of frames which come with neither times nor a rate, as in FFmpeg.
var DefaultRate = buffers.Fraction{Num: 25, Den: 1}

// Photos is the formats of a buffer that holds all the bytes of a photo's file, and has a [buffers.File] attached.
// The media types are GStreamer's. The field "alignment" tells such a buffer from a frame of Motion JPEG.
var Photos = buffers.MustParseCaps(
	"image/jpeg,alignment=file; image/png,alignment=file; image/bmp,alignment=file; image/tiff,alignment=file;" +
		"image/webp,alignment=file; image/gif,alignment=file; image/jp2,alignment=file; image/x-tga,alignment=file;" +
		"image/x-portable-anymap,alignment=file; image/x-portable-pixmap,alignment=file;" +
		"image/x-portable-graymap,alignment=file; image/x-portable-bitmap,alignment=file")

// IsPhoto reports whether a format is one of [Photos].
func IsPhoto(f buffers.Format) bool {
	return strings.HasPrefix(f.Media, "image/") && f.Field("alignment") == "file"
}

// WantedRate returns the frame rate nearest to [DefaultRate] that caps allow for a format. That is zero if they ask
// for framerate=0/1, which is how GStreamer says that there is none.
func WantedRate(wanted buffers.Caps, f buffers.Format) buffers.Fraction {
	f.FrameRate = DefaultRate
	return wanted.Fixate(f).FrameRate
}

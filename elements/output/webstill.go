package output

import (
	"bytes"
	"image/jpeg"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// longestStillSide keeps down the cost of encoding.
const longestStillSide = 960

// stillOf returns a raw frame as a JPEG of what a player would show, or nil if it has no pixels.
// One that lies on a device is downloaded only now.
func stillOf(h *pipeline.Host, frame *buffers.Buffer) []byte {
	b := frame.Retain()
	defer b.Release()
	if err := h.MakeReadable(b); err != nil {
		h.Log().Warn("a picture is left out", "source", b.Source, "cause", err)
		return nil
	}
	p, err := rawframe.Picture(b)
	if err != nil {
		return nil
	}
	p.Deinterlace()
	width, height := b.Format.Upright()
	aspect := pixelAspectOf(b.Format)
	stepY := max(max(float64(width)*aspect, float64(height))/longestStillSide, 1)
	stepX := stepY / aspect
	columns := max(int(float64(width)/stepX), 1)
	rows := max(int(float64(height)/stepY), 1)
	// A videoscale may have left its work to us, so that the planes have another size than the format says.
	storedWidth, storedHeight := b.StoredFormat().Upright()
	stepX *= float64(storedWidth) / float64(width)
	stepY *= float64(storedHeight) / float64(height)
	var still bytes.Buffer
	_ = jpeg.Encode(&still, p.Image(columns, rows, stepX, stepY), nil) // it fails only for a size that this cannot have
	return still.Bytes()
}

// pixelAspectOf returns how many times wider than high a pixel of the upright frame is shown.
func pixelAspectOf(f buffers.Format) float64 {
	aspect := f.UprightPixelAspect()
	return float64(aspect.Num) / float64(aspect.Den)
}

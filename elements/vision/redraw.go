package vision

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/convert"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// A redrawer is what videoconvert and videoscale share: all but the choice of format.
type redrawer struct {
	host      *pipeline.Host
	converter convert.Converter
	from, to  buffers.Format
	defers    bool // the frame is left for those who sample it to convert
}

const redrawing = pipeline.PerSource | pipeline.Relays | pipeline.HidesNothing | pipeline.Samples

// Start implements [pipeline.Starter].
func (r *redrawer) Start(h *pipeline.Host) error {
	r.host = h
	return nil
}

func (r *redrawer) process(b *buffers.Buffer, out pipeline.Output, choose func(buffers.Format, buffers.Caps) buffers.Format) (err error) {
	if b.Format != r.from {
		r.from, r.to = b.Format, choose(b.Format, out.Wanted())
		if r.defers = r.mayDefer(out); r.defers && r.to != r.from {
			r.host.Remark("draws nothing: its work is done in the pass that samples the frame")
		}
	}
	var frame *buffers.Buffer
	switch {
	case r.to == r.from:
		return out.Push(b)
	case r.defers || len(b.Planes) == 0:
		frame = b
		frame.DeferConversion(r.to)
	default:
		if frame, err = out.NewFrame(r.to); err != nil {
			return err
		}
		defer frame.Release()
		if err := r.converter.Draw(frame, b); err != nil {
			return err
		}
		frame.Inherit(b)
	}
	r.scaleDetections(frame)
	return out.Push(frame)
}

// mayDefer reports whether sampling the frame as it is gives the same as sampling what would be drawn. Grey would lose
// the colour, and scaling twice blurs, so a scaled frame must be the size at which every preprocess draws it.
func (r *redrawer) mayDefer(out pipeline.Output) bool {
	if _, most := out.Uses(); most > pipeline.Sampled || modelOf(r.to) == picture.Grey && modelOf(r.from) != picture.Grey {
		return false
	}
	if r.to.Width == r.from.Width && r.to.Height == r.from.Height {
		return true
	}
	width, height := r.to.Upright()
	for _, sampler := range pipeline.Downstream[pipeline.Traced](r.host) {
		if e, known := sampler.(*Preprocess); !known || !e.keepsSize(width, height) {
			return false
		}
	}
	return len(pipeline.Downstream[*VideoScale](r.host)) == 0
}

func (r *redrawer) scaleDetections(frame *buffers.Buffer) {
	oldWidth, oldHeight := r.from.Upright()
	width, height := r.to.Upright()
	x, y := float32(width)/float32(oldWidth), float32(height)/float32(oldHeight)
	scale := func(b buffers.Box) buffers.Box {
		return buffers.Box{X: b.X * x, Y: b.Y * y, Width: b.Width * x, Height: b.Height * y}
	}
	scaleMask := func(m **buffers.Mask) {
		if *m != nil {
			*m = new(**m)
			(*m).Box = scale((*m).Box)
		}
	}
	scaleMask(&frame.Mask)
	for _, detections := range [][]buffers.Detection{frame.Detections, frame.Ignored} {
		for i := range detections {
			d := &detections[i]
			d.Box = scale(d.Box)
			scaleMask(&d.Mask)
			for k, p := range d.Keypoints {
				d.Keypoints[k] = buffers.Point{X: p.X * x, Y: p.Y * y}
			}
		}
	}
}

// withMatrix returns a YUV format with the matrix spelled out, since an unknown one goes by the frame's size.
func withMatrix(f buffers.Format) buffers.Format {
	if weights, _ := rawframe.Describe(f).Colour(); f.Color.Matrix == 0 && modelOf(f) == picture.YUV {
		if f.Color.Matrix = buffers.BT601; weights == picture.BT709 {
			f.Color.Matrix = buffers.BT709
		}
	}
	return f
}

func modelOf(f buffers.Format) picture.Model {
	if layout := picture.LayoutOf(string(f.Pixels)); layout != nil {
		return layout.Model
	}
	return picture.YUV
}

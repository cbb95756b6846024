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

// A formatChooser returns the format to give, for frames of one format and the caps that are wanted downstream.
type formatChooser func(from buffers.Format, wanted buffers.Caps) buffers.Format

func (r *redrawer) process(b *buffers.Buffer, out pipeline.Output, choose formatChooser) (err error) {
	if b.Format != r.from {
		r.from = b.Format
		r.to = choose(b.Format, out.Wanted())
		r.defers = r.mayDefer(out)
		if r.defers && r.to != r.from {
			r.host.Remark("draws nothing: its work is done in the pass that samples the frame")
		}
	}
	staysOnDevice := b.Surface() != nil && out.UseOf(b) < pipeline.Sampled
	var frame *buffers.Buffer
	switch {
	case r.to == r.from:
		return out.Push(b)
	case r.to.Color.Transfer != 0 && !hasSameLight(r.from.Color, r.to.Color):
		const message = "it cannot make the HDR colorimetry %v from %v; ask for bt709, or for none"
		return pipeline.Invalidf(message, r.to.Color, r.from)
	case r.defers, !b.HasPixels(), staysOnDevice:
		frame = b
		frame.DeferConversion(r.to)
	default:
		if err := r.host.MakeReadable(b); err != nil {
			return err
		}
		frame, err = out.NewFrame(r.to)
		if err != nil {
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

func hasSameLight(a, b buffers.Color) bool {
	return a.Transfer == b.Transfer && a.Primaries == b.Primaries
}

// mayDefer reports whether sampling the frame as it is gives the same as sampling what would be drawn. Grey would lose
// the colour, and scaling twice blurs, so a scaled frame must be the size at which every preprocess draws it.
func (r *redrawer) mayDefer(out pipeline.Output) bool {
	_, most := out.Uses()
	losesColour := modelOf(r.to) == picture.Grey && modelOf(r.from) != picture.Grey
	if most > pipeline.Sampled || losesColour {
		return false
	}
	if r.to.Width == r.from.Width && r.to.Height == r.from.Height {
		return true
	}
	for _, sampler := range pipeline.Downstream[pipeline.Traced](r.host) {
		if e, known := sampler.(*Preprocess); !known || !e.keepsSize(r.to) {
			return false
		}
	}
	return len(pipeline.Downstream[*VideoScale](r.host)) == 0
}

func (r *redrawer) scaleDetections(frame *buffers.Buffer) {
	oldWidth, oldHeight := r.from.Upright()
	width, height := r.to.Upright()
	from := buffers.Box{Width: float32(oldWidth), Height: float32(oldHeight)}
	to := buffers.Box{Width: float32(width), Height: float32(height)}
	frame.Mask = frame.Mask.Moved(from, to)
	for _, detections := range [][]buffers.Detection{frame.Detections, frame.Ignored} {
		for i, d := range detections {
			detections[i] = d.Moved(from, to)
		}
	}
}

// withMatrix returns a YUV format with the matrix spelled out, since an unknown one goes by the frame's size.
func withMatrix(f buffers.Format) buffers.Format {
	if modelOf(f) == picture.YUV {
		f.Color.Matrix = rawframe.Matrix(f)
	}
	return f
}

// deinterlaced returns the format of a frame that is drawn from one field wherever two would show.
func deinterlaced(f buffers.Format) buffers.Format {
	if f.Interlace.HasFields() {
		f.Interlace = buffers.Progressive
		f.FieldOrder = 0
	}
	return f
}

func modelOf(f buffers.Format) picture.Model {
	if layout := picture.LayoutOf(string(f.Pixels)); layout != nil {
		return layout.Model
	}
	return picture.YUV
}

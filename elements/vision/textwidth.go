package vision

import (
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/pipeline"
)

// A line of text that does not fit a reader's usual input gets a wider one, if the model leaves its width open.
// The line's own width is then a count: preprocess draws it at the start of a capacity, and infer shows the model only
// that much.

// mostWidening lets an input of 320 by 48 take a line that is 53 times as long as it is high.
const mostWidening = 8

// widthFor returns the width of input in which a crop is drawn at the full height, within those limits.
func (r inputSpec) widthFor(c crop, frame buffers.Format) int {
	if !r.mayWiden {
		return r.Width
	}
	width, height := r.drawnOf(c).shownSize(frame)
	needed := math.Ceil(width * float64(r.Height) / height)
	if !(needed > float64(r.Width)) {
		return r.Width
	}
	return int(min(needed, float64(mostWidening*r.Width)))
}

// capacityFor returns the width of the tensor for a crop, or 0 if it is the usual one.
func (r inputSpec) capacityFor(c crop, frame buffers.Format) int {
	width := r.widthFor(c, frame)
	if width == r.Width {
		return 0
	}
	_, capacity := graph.Capacity(width)
	return capacity
}

// countedAxis returns the axis of the width, if an input has been widened and the model can carry its count.
//
// A model that cannot, such as one with an LSTM, is shown the fill after the line. Readers are trained on padded lines,
// and otherwise it would be compiled again for nearly every one.
func (e *Infer) countedAxis(input array.Type) (axis int, isCounted bool) {
	// These placeholders belong to no call, so a trace that needs the exact width fails.
	x, width := graph.Input(input), graph.Input(array.Type{DType: array.Float32})
	for _, source := range pipeline.Upstream[*Preprocess](e.host) {
		r, err := source.inputSpec()
		if err == nil && r.mayWiden && x.Size(r.widthAxis()) > r.Width {
			_, err = e.apply(withCount(x, r.widthAxis(), width))
			return r.widthAxis(), err == nil
		}
	}
	return 0, false
}

// withCount makes a capacity of an axis, of which a number says how much is real.
func withCount(x *graph.Node, axis int, count *graph.Node) tensor.Tensor {
	least, most := graph.Capacity(x.Size(axis))
	return tensor.Tensor(x.Counted(axis, graph.Count(count.Cast(array.Int64), least, most)).Handle())
}

// withCountedWidth returns a widened input with the line's own width as its count, and any other input as it is.
func (e *Infer) withCountedWidth(t *pipeline.Trace, input tensor.Tensor) tensor.Tensor {
	x := graph.Handle(input).Node()
	axis, isCounted := e.countedAxis(x.Type)
	if !isCounted {
		return input
	}
	width := t.Argument(func(b *buffers.Buffer, values []float32) error {
		c, _, err := cropOf(b)
		values[0] = float32(c.inputWidth)
		return err
	})
	return withCount(x, axis, graph.Handle(width).Node())
}

// applyToLine returns apply, for a widened input and then the line's own width.
func (e *Infer) applyToLine(axis int) infer.Func {
	return func(given ...tensor.Tensor) ([]tensor.Tensor, error) {
		x, width := graph.Handle(given[0]).Node(), graph.Handle(given[1]).Node()
		return e.apply(withCount(x, axis, width))
	}
}

// withoutCounts fills the padding of an output with zeros. To a text reader's head, those steps are blanks.
func withoutCounts(output tensor.Tensor) tensor.Tensor {
	n := graph.Handle(output).Node()
	if !n.IsCounted() {
		return output
	}
	return tensor.Tensor(n.Padded(n.Shape...).Handle())
}

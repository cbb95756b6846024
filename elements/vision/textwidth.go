package vision

import (
	"math"

	"github.com/weft/weft/buffers"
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

// withCountedWidth returns a widened input with the line's own width as its count, and any other input as it is.
//
// A model that cannot carry the count, such as one with an LSTM, is shown the fill after the line. Readers are trained
// on padded lines, and otherwise it would be compiled again for nearly every one.
func (e *Infer) withCountedWidth(t *pipeline.Trace, input tensor.Tensor) tensor.Tensor {
	sources := pipeline.Upstream[*Preprocess](e.host)
	if len(sources) != 1 {
		return input
	}
	r, err := sources[0].inputSpec()
	x, axis := graph.Handle(input).Node(), r.widthAxis()
	if err != nil || !r.mayWiden || x.Size(axis) <= r.Width {
		return input
	}
	counted := func(x, width *graph.Node) tensor.Tensor {
		least, most := graph.Capacity(x.Size(axis))
		return tensor.Tensor(x.Counted(axis, graph.Count(width, least, most)).Handle())
	}
	// These placeholders belong to no call, so a trace that needs the exact width fails.
	if _, err := e.apply(counted(graph.Input(x.Type), graph.Input(array.Type{DType: array.Int64}))); err != nil {
		return input
	}
	width := t.Argument(func(b *buffers.Buffer, values []float32) error {
		c, _, err := cropOf(b)
		values[0] = float32(c.inputWidth)
		return err
	})
	return counted(x, graph.Handle(width).Node().Cast(array.Int64))
}

// withoutCounts fills the padding of an output with zeros. To a text reader's head, those steps are blanks.
func withoutCounts(output tensor.Tensor) tensor.Tensor {
	n := graph.Handle(output).Node()
	if !n.IsCounted() {
		return output
	}
	return tensor.Tensor(n.Padded(n.Shape...).Handle())
}

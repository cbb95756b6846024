package vision

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/pipeline"
)

// A stateLoop is an input of a model that is fed what one of its outputs gave the time before.
type stateLoop struct {
	input  infer.Port
	output int
}

// A history is the values in each stateLoop, for one source.
type history struct {
	pts    time.Duration // of the latest buffer
	values [][]float32
}

func (e *Infer) findState() error {
	inputs, outputs := e.model.Inputs(), e.model.Outputs()
	for _, name := range slices.Sorted(maps.Keys(e.card.State)) {
		in := slices.IndexFunc(inputs, func(p infer.Port) bool { return p.Name == name })
		out := slices.IndexFunc(outputs, func(p infer.Port) bool { return p.Name == e.card.State[name] })
		if in < 0 || out < 0 {
			const message = "its state feeds %q from %q, but the model takes %v and gives %v"
			return e.cardMismatch(message, name, e.card.State[name], inputs, outputs)
		}
		for axis, size := range inputs[in].Shape {
			inputs[in].Shape[axis] = max(size, 1) // an open size is that of the batch
		}
		e.state = append(e.state, stateLoop{inputs[in], out})
	}
	if e.state != nil && e.BatchSize > 1 {
		return pipeline.Invalidf("batch-size: a model with state runs on one buffer at a time")
	}
	return nil
}

// historyOf returns a source's history, which starts again after a gap.
func (e *Infer) historyOf(b *buffers.Buffer) *history {
	h := pipeline.StateOf[history](e.host, b)
	if h.values == nil || b.Flags.Has(buffers.Discontinuous) && h.pts != b.PTS {
		h.values = make([][]float32, len(e.state))
	}
	h.pts = b.PTS
	return h
}

// NextFile implements [pipeline.FileFollower]. A model's state starts again with each file.
func (e *Infer) NextFile(s buffers.Stream, _ pipeline.Output) error {
	*pipeline.StateIn[history](e.host, s) = history{}
	return nil
}

// loadState returns the inputs that hold the state, by name.
func (e *Infer) loadState(t *pipeline.Trace) map[string]tensor.Tensor {
	state := map[string]tensor.Tensor{}
	for i, l := range e.state {
		load := func(b *buffers.Buffer, values []float32) error {
			n := copy(values, e.historyOf(b).values[i])
			clear(values[n:]) // the first state is all zeros
			return nil
		}
		state[l.input.Name] = tensor.Astype(t.Argument(load, l.input.Shape...), l.input.DType)
	}
	return state
}

// storeState stores the outputs that are the next state.
func (e *Infer) storeState(t *pipeline.Trace) error {
	for i, l := range e.state {
		next := t.Tensors[l.output]
		if next.Size() != array.Shape(l.input.Shape).Len() {
			return e.cardMismatch("its state feeds %v from %v", l.input, next)
		}
		t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
			kept := &e.historyOf(b).values[i]
			*kept = append((*kept)[:0], array.As[float32](bytesOf(values[0]))...)
			return nil
		}, tensor.Astype(next, tensor.Float32))
	}
	return nil
}

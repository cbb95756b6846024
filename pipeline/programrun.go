package pipeline

import (
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/panics"
)

// A run is a program's work on one group of a buffer's parts. It has three steps: begin takes the inputs from the
// elements, compute calls no element, and end gives them the results.
type run struct {
	program  *program
	variant  *variant
	group    group
	call     engine.Call
	outputs  []array.Array
	attached []tensor.Tensor
	err      error // of compute
}

// begin returns the run of the group that starts with a part. Incoming is the tensors of all the parts.
func (p *program) begin(first part, b *buffers.Buffer, incoming []tensor.Tensor, h *Host) (r *run, err error) {
	p.group = p.groupFrom(first, b, incoming)
	first.turnTo(b)
	b.Tensors = first.tensorsOf(incoming, p.group.count)
	p.incoming = p.incoming[:0]
	for _, x := range b.Tensors[:len(b.Tensors)/p.group.count] {
		p.incoming = append(p.incoming, nodeOf(x).Type)
	}
	r = p.runs.Take()
	if r == nil {
		r = &run{program: p}
	}
	r.group = p.group
	r.call.Transfers = device.Transfers{}
	r.variant, err = p.function.Resolve(&r.call, b, p.group.keyAfter(p.incoming))
	if err != nil {
		return nil, err
	}
	return r, r.placeOutputs(b, h)
}

// placeOutputs finds memory for each output. The tensors to attach come from a pool, unless the buffer has several
// parts, which could exhaust it.
func (r *run) placeOutputs(b *buffers.Buffer, h *Host) error {
	v := r.variant
	r.outputs = r.outputs[:0]
	r.attached = nil
	for i, of := range v.program.Outputs() {
		var output array.Array
		switch {
		case i < v.attached || i >= v.counts:
			output = r.call.Reserve(of)[0]
		case r.group.first.count > 1:
			output = array.New(of)
			r.attached = append(r.attached, tensorOf(graph.Const(output)))
		default:
			memory, err := h.allocate(of.Bytes(), r.program.mostTensors)
			if err != nil {
				return err
			}
			b.Hold(memory)
			output = array.Array{Type: of, Data: memory.Bytes()}
			r.attached = append(r.attached, tensorOf(graph.Borrowed(output, memory.Alive)))
		}
		r.outputs = append(r.outputs, output)
	}
	return nil
}

// keepInputs copies the arguments, whose memory the next run fills again.
func (r *run) keepInputs() {
	for i, input := range r.call.Inputs {
		if input.Picture == nil {
			r.call.Inputs[i] = r.call.Reserve(input.Type)[0]
			copy(r.call.Inputs[i].Data, input.Data)
		}
	}
}

// compute may be called on any goroutine.
func (r *run) compute() {
	defer panics.Recover(&r.err)
	r.err = r.variant.program.RunCounted(r.call.Inputs, r.outputs, &r.call.Transfers)
}

// end delivers the results, and returns the tensors to attach.
func (r *run) end(b *buffers.Buffer, h *Host) ([]tensor.Tensor, error) {
	defer r.program.runs.Put(r)
	if count := r.call.Transfers; count != (device.Transfers{}) {
		h.Count(b.Stream, Uploads, count.Uploads)
		h.Count(b.Stream, FrameUploads, count.FrameUploads)
		h.Count(b.Stream, Downloads, count.Downloads)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.attached[:len(r.attached)/r.group.size*r.group.count], r.deliver(b)
}

// deliver lends each result's values to the element that asked for them.
func (r *run) deliver(b *buffers.Buffer) error {
	var over atomic.Bool
	defer over.Store(true)
	for _, result := range r.variant.results {
		if result.place >= r.group.count {
			continue
		}
		values := make([]tensor.Tensor, result.count)
		for i := range values {
			value := r.outputs[result.first+i]
			if result.selection >= 0 {
				rows := r.outputs[r.variant.counts+result.selection].Int(0)
				value.Shape = value.Shape.With(0, int(rows))
				value.Data = value.Data[:value.Bytes()]
			}
			values[i] = tensorOf(graph.Borrowed(value, func() bool { return !over.Load() }))
		}
		r.group.part(result.place).turnTo(b)
		if err := result.owner.guard(func() error { return result.use(b, values) }); err != nil {
			return err
		}
	}
	return nil
}

package pipeline

import (
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/stream"
)

func (f *fusion) process(b *buffers.Buffer, out Output) error {
	for _, n := range f.members {
		n.flag(b)
	}
	if f.memories[b.Source] == nil {
		f.memories[b.Source] = &stream.Memory{}
	}
	if b.Flags.Has(buffers.Repeated) {
		b.Tensors = nil
		f.memories[b.Source].Repeat(&b.Results)
		return out.Push(b)
	}
	before := b.Clone()
	if err := f.computeParts(b, out); err != nil {
		return err
	}
	f.memories[b.Source].Learn(before, &b.Results)
	return out.Push(b)
}

func (f *fusion) computeParts(b *buffers.Buffer, out Output) error {
	_, had := stream.PartOf(b)
	incoming, count := b.Tensors, had
	if !f.needsTensors() {
		incoming, count = nil, 1
		if divider, divides := stream.As[stream.Divider](f.members[0].element); divides {
			count = divider.Divide(b)
		}
	}
	var attached []tensor.Tensor
	for i := range count {
		if count != 1 || had != 1 {
			buffers.Attach(b, stream.Part{Index: i, Count: count})
		}
		b.Tensors = incoming[i*len(incoming)/count : (i+1)*len(incoming)/count]
		made, err := f.compute(b, out, count == 1)
		if err != nil {
			return err
		}
		attached = append(attached, made...)
	}
	if b.Tensors = attached; count == 0 {
		buffers.Attach(b, stream.Part{})
	}
	return nil
}

// compute runs the program once, and returns the tensors to attach. Those of many parts would exhaust a pool.
func (f *fusion) compute(b *buffers.Buffer, out Output, pooled bool) (attached []tensor.Tensor, err error) {
	f.incoming = f.incoming[:0]
	for _, x := range b.Tensors {
		f.incoming = append(f.incoming, nodeOf(x).Type)
	}
	v, err := f.function.Resolve(&f.call, b, f.incoming)
	if err != nil {
		return nil, err
	}
	for i := v.attached; i < v.counts; i++ {
		if !pooled {
			v.outputs[i] = array.New(v.outputs[i].Type)
			attached = append(attached, tensorOf(graph.Const(v.outputs[i])))
			continue
		}
		memory, err := out.host.allocate(v.outputs[i].Bytes())
		if err != nil {
			return nil, err
		}
		b.Hold(memory)
		v.outputs[i].Data = memory.Bytes()
		attached = append(attached, tensorOf(graph.Borrowed(v.outputs[i], memory.Alive)))
	}
	if err := v.program.Run(f.call.Inputs, v.outputs); err != nil {
		return nil, err
	}
	if s := v.program.Summary(); s.Uploads+s.Downloads > 0 {
		out.host.Count(b.Source, uploads, s.Uploads)
		out.host.Count(b.Source, downloads, s.Downloads)
	}
	return attached, v.deliver(b)
}

// deliver lends each result's values to the element that asked for them.
func (v *variant) deliver(b *buffers.Buffer) error {
	var over atomic.Bool
	defer over.Store(true)
	for _, r := range v.results {
		values := make([]tensor.Tensor, r.count)
		for i := range values {
			value := v.outputs[r.first+i]
			if r.selection >= 0 {
				value.Shape = value.Shape.With(0, int(v.outputs[v.counts+r.selection].Int(0)))
				value.Data = value.Data[:value.Bytes()]
			}
			values[i] = tensorOf(graph.Borrowed(value, func() bool { return !over.Load() }))
		}
		if err := r.use(b, values); err != nil {
			return r.owner.blame(err)
		}
	}
	return nil
}

package pipeline

import (
	"sync/atomic"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// followFile tells the later members of a new file, before the first computes on their behalf.
func (f *fusion) followFile(b *buffers.Buffer) error {
	for _, n := range f.members[1:] {
		n.mu.Lock()
		err := n.host.Load().followFile(streamOf(b).slotAt(n), b)
		n.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// process computes a frame's results, or repeats the last ones if some member does not pick the frame.
func (f *fusion) process(at *slot, b *buffers.Buffer, out Output) error {
	for _, n := range f.members {
		n.flag(b)
	}
	processScheduler.enter(&f.demand)
	defer processScheduler.leave(&f.demand)
	if b.Flags.Has(buffers.Repeated) {
		skipTurn(b)
		b.Tensors = nil
		at.repeater.repeat(&b.Results)
		return out.Push(b)
	}
	before := b.Clone()
	if err := f.computeInTurn(b, out.host); err != nil {
		return err
	}
	at.repeater.learn(before, &b.Results)
	return out.Push(b)
}

// computeInTurn computes a frame's results once there is a core for that.
func (f *fusion) computeInTurn(b *buffers.Buffer, h *Host) error {
	defer processScheduler.countInferred(streamOf(b), b.Frame)
	if f.needsTurn() {
		t := f.awaitTurn(b, h)
		defer processScheduler.end(t)
	} else {
		skipTurn(b)
	}
	return f.program.Load().computeParts(b, h)
}

// needsTurn is false on a device with its own memory, which takes no core. It is also false for the function that
// [Compose] makes, since its caller may be in a turn already.
func (f *fusion) needsTurn() bool {
	compiled := f.compiled()
	isOnDevice := compiled != nil && compiled.Summary().Uploads > 0
	return !isOnDevice && !f.members[0].pipeline.isComposed
}

func (p *program) computeParts(b *buffers.Buffer, h *Host) error {
	_, count := PartOf(b)
	incoming := b.Tensors
	if !p.fusion.needsTensors() {
		incoming, count = nil, 1
		if divider, divides := h.element.(Divider); divides {
			count = divider.Divide(b)
		}
	}
	var attached []tensor.Tensor
	for next := 0; next < count; next += p.group.count {
		p.group = p.groupFrom(part{next, count}, b, incoming)
		p.group.first.turnTo(b)
		b.Tensors = p.group.first.tensorsOf(incoming, p.group.count)
		made, err := p.compute(b, h, count == 1)
		if err != nil {
			return err
		}
		attached = append(attached, made...)
	}
	b.Tensors = attached
	if count == 0 {
		part{}.turnTo(b)
	}
	return p.fusion.finish(b)
}

// compute runs the program on one group, and returns the tensors to attach. Those of many parts would exhaust a pool.
func (p *program) compute(b *buffers.Buffer, h *Host, pooled bool) (attached []tensor.Tensor, err error) {
	p.incoming = p.incoming[:0]
	for _, x := range b.Tensors[:len(b.Tensors)/p.group.count] {
		p.incoming = append(p.incoming, nodeOf(x).Type)
	}
	v, err := p.function.Resolve(&p.call, b, p.group.keyAfter(p.incoming))
	if err != nil {
		return nil, err
	}
	for i := v.attached; i < v.counts; i++ {
		if !pooled {
			v.outputs[i] = array.New(v.outputs[i].Type)
			attached = append(attached, tensorOf(graph.Const(v.outputs[i])))
			continue
		}
		memory, err := h.allocate(v.outputs[i].Bytes(), p.mostTensors)
		if err != nil {
			return nil, err
		}
		b.Hold(memory)
		v.outputs[i].Data = memory.Bytes()
		attached = append(attached, tensorOf(graph.Borrowed(v.outputs[i], memory.Alive)))
	}
	if err := v.program.Run(p.call.Inputs, v.outputs); err != nil {
		return nil, err
	}
	if s := v.program.Summary(); s.Uploads+s.Downloads > 0 {
		h.Count(b.Stream, uploads, s.Uploads)
		h.Count(b.Stream, downloads, s.Downloads)
	}
	return attached[:len(attached)/p.group.size*p.group.count], v.deliver(b, p.group)
}

// deliver lends each result's values to the element that asked for them.
func (v *variant) deliver(b *buffers.Buffer, g group) error {
	var over atomic.Bool
	defer over.Store(true)
	for _, r := range v.results {
		if r.place >= g.count {
			continue
		}
		values := make([]tensor.Tensor, r.count)
		for i := range values {
			value := v.outputs[r.first+i]
			if r.selection >= 0 {
				value.Shape = value.Shape.With(0, int(v.outputs[v.counts+r.selection].Int(0)))
				value.Data = value.Data[:value.Bytes()]
			}
			values[i] = tensorOf(graph.Borrowed(value, func() bool { return !over.Load() }))
		}
		g.part(r.place).turnTo(b)
		if err := r.owner.guard(func() error { return r.use(b, values) }); err != nil {
			return err
		}
	}
	return nil
}

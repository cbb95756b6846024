package pipeline

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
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
	isRepeated := b.Flags.Has(buffers.Repeated)
	p := f.program.Load()
	overlaps := p.overlaps && !isRepeated
	followsPending := len(out.host.node.pending) > 0
	if overlaps || followsPending {
		return p.submit(at, b, out.host)
	}
	if isRepeated {
		skipTurn(b)
		return at.pushRepeated(b, out)
	}
	return at.pushComputed(b, out, func() error { return f.computeInTurn(b, out.host) })
}

func (at *slot) pushRepeated(b *buffers.Buffer, out Output) error {
	b.Tensors = nil
	at.repeater.repeat(&b.Results)
	return out.Push(b)
}

// pushComputed pushes a frame once addResults has given it its own results, and remembers those.
func (at *slot) pushComputed(b *buffers.Buffer, out Output, addResults func() error) error {
	before := b.Clone()
	if err := addResults(); err != nil {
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
	isOnDevice := compiled != nil && compiled.Summary().IsOnDevice
	return !isOnDevice && !f.members[0].pipeline.isComposed
}

// divide returns the number of a buffer's parts, and the tensors that the run starts from.
func (p *program) divide(b *buffers.Buffer, h *Host) (count int, incoming []tensor.Tensor) {
	if p.fusion.needsTensors() {
		_, count = PartOf(b)
		return count, b.Tensors
	}
	if divider, divides := h.element.(Divider); divides {
		return divider.Divide(b), nil
	}
	return 1, nil
}

func (p *program) computeParts(b *buffers.Buffer, h *Host) error {
	count, incoming := p.divide(b, h)
	var attached []tensor.Tensor
	for next := 0; next < count; next += p.group.count {
		r, err := p.begin(part{next, count}, b, incoming, h)
		if err != nil {
			return err
		}
		r.compute()
		made, err := r.end(b, h)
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

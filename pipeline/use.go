package pipeline

import (
	"slices"

	"github.com/weft/weft/buffers"
)

// A Use is how much of a raw frame is needed downstream. It flows upstream, so that nobody makes more than that.
type Use uint8

// The uses. Each includes those before it.
const (
	Unused    Use = iota // a Picker will leave the frame out
	Described            // only its metadata is read, so it needs no planes
	Sampled              // only traced elements, and those with the trait Samples, read its pixels
	Read
)

// Uses returns the least and the most use that any frame from this output will have.
func (o Output) Uses() (least, most Use) {
	p := o.host.node.pipeline
	if o.link == nil || p.NoFuse {
		return Read, Read
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return o.link.to.need.least, o.link.to.need.most
}

// UseOf returns the use that one frame will have. It goes by format and metadata, so that a decoder can ask before it
// decodes. Ask once for each frame, in display order. The answers of the pickers are attached to b, so the frame must
// be pushed with that metadata.
//
// While a [Previewer] wants pictures, a frame that would be Described is Sampled. An element that [Relays] is not told
// that, so that a gate goes on judging just the frames that its model takes.
func (o Output) UseOf(b *buffers.Buffer) Use {
	if least, _ := o.Uses(); least >= Sampled {
		return least
	}
	s := o.host.label(b)
	use := o.link.target().useOf(b)
	if use == Described && !o.host.node.rule.has(Relays) && wantPictures(o.link.previewers(), s) {
		return Sampled
	}
	return use
}

// ownUse is what the element itself does with a frame.
func (n *node) ownUse() Use {
	switch {
	case n.traced || n.rule.has(Samples):
		return Sampled
	case n.rule.has(Blind):
		return Described
	default:
		return Read
	}
}

// leavesOut reports whether the frames that a Picker does not pick go no further.
func (n *node) leavesOut() bool { return n.picker != nil && !n.picker.repeats }

// stateUses settles a node's part in the needs that flow upstream.
func (n *node) stateUses() (least, most Use) {
	most = n.ownUse()
	if n.rule.Gives.IsAny() {
		most = max(most, n.below.most)
	}
	passesDemandOn := n.rule.has(Relays) && (n.ownUse() <= Sampled || n.below.least == Unused)
	switch {
	case n.leavesOut():
		return Unused, most
	case n.pipeline.NoFuse:
	case n.picker != nil && most <= Sampled:
		return Described, most
	case n.fusion != nil && n != n.fusion.last(), passesDemandOn:
		return n.below.least, most
	}
	return max(most, Sampled), most
}

func (n *node) useOf(b *buffers.Buffer) Use {
	switch {
	case n.need.least >= Sampled, n.picker != nil && !n.picked(b):
		return n.need.least
	case n.picker != nil && (!n.leavesOut() || n.pipeline.NoFuse):
		return max(n.need.most, Sampled)
	}
	use := Unused
	for _, l := range n.outputs {
		use = max(use, l.target().useOf(b))
	}
	if use > Unused && n.fusion == nil && n.ownUse() == Read {
		return Read
	}
	return use
}

// A picker is a node's [Picker]. Its function for each stream is in the stream's slot, under a lock of its own,
// because it may be asked from upstream while the element is at work.
type picker struct {
	Picker
	repeats bool // it is Traced
}

// pickerOf returns nil for an element that takes every frame.
func pickerOf(e Element) *picker {
	if p, ok := e.(Picker); ok && p.NewPick() != nil {
		return &picker{p, is[Traced](e)}
	}
	return nil
}

// verdicts is attached to a frame that pickers were asked about.
type verdicts []verdict

type verdict struct {
	node   *node
	picked bool
}

// picked reports whether a Picker takes a frame. It is asked once, however early that is.
func (n *node) picked(b *buffers.Buffer) bool {
	given, _ := buffers.Attached[verdicts](b)
	if i := slices.IndexFunc(given, func(v verdict) bool { return v.node == n }); i >= 0 {
		return given[i].picked
	}
	s := streamOf(b)
	picked := false
	err := n.guard(func() error {
		picked = s.slotAt(n).ask(b)
		return nil
	})
	if err != nil {
		s.fail(err)
	}
	if !picked {
		n.count(s, "skipped", 1)
	}
	buffers.Attach(b, append(slices.Clip(given), verdict{n, picked}))
	return picked
}

// flag marks a frame that a traced Picker does not pick.
func (n *node) flag(b *buffers.Buffer) {
	if n.picker != nil && !n.picked(b) {
		b.Flags |= buffers.Repeated
	}
}

func (at *slot) ask(b *buffers.Buffer) bool {
	at.pickMu.Lock()
	defer at.pickMu.Unlock()
	outages := at.stream.presence.outages.Load()
	if at.pick == nil || at.pickFile != b.FileNumber || at.pickOutages != outages {
		at.pick, at.pickFile, at.pickOutages = at.node.picker.NewPick(), b.FileNumber, outages
	}
	return at.pick(b)
}

package pipeline

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// cacheFriendly is the pipeline's own wish, which yields to any element's.
var cacheFriendly = allocator.Party{Accepts: []allocator.Requirement{{Align: 64, PitchAlign: 64}}}

// agree returns the memory that suits as many parties as it can, the first ones first, and who they are.
// The others will get a copy, so it is an error if one of those wants memory that no copy can fill.
func agree(parties []allocator.Party) (memory allocator.Requirement, agreed []allocator.Party, err error) {
	for _, party := range parties {
		more := append(slices.Clip(agreed), party)
		if merged, err := allocator.Merge(more...); err == nil {
			memory, agreed = merged, more
		} else if !isPlain(party) || !isPlain(agreed...) {
			return memory, nil, err
		}
	}
	settled := allocator.Party{Accepts: []allocator.Requirement{memory}}
	if both, err := allocator.Merge(settled, cacheFriendly); err == nil && both.MaxPitch == 0 {
		memory = both
	}
	return memory, agreed, nil
}

// isPlain reports whether the parties can all work with rows that the CPU reads.
func isPlain(parties ...allocator.Party) bool {
	_, err := allocator.Merge(append(slices.Clip(parties), allocator.Party{})...)
	return err == nil
}

func (n *node) party() []allocator.Party {
	if n.rule.Memory == nil {
		return nil
	}
	return []allocator.Party{{Name: n.name, Accepts: n.rule.Memory}}
}

func (n *node) ignoresPixels() bool {
	return n.rule.has(Blind|Decodes) || n.traced && n.rule.Reads != 0
}

// stateReaders settles whose requirements a raw frame must meet as it enters the node, and returns those of all who
// are sure to read that same frame, here or further down.
func (n *node) stateReaders() []allocator.Party {
	n.readers, n.branchReaders = nil, nil
	switch {
	case n.ignoresPixels(): // its memory is not for the frames that come in
	case n.fusion != nil: // the first does the work of all
		for _, member := range n.fusion.members {
			n.readers = joinParties(n.readers, member.party())
		}
	default:
		n.readers = n.party()
	}
	if !n.rule.Gives.IsAny() || n.rule.Changes != nil || n.leavesOut() {
		return n.readers
	}
	all := n.readers
	for _, l := range n.outputs {
		all = joinParties(all, l.to.need.readers)
		if len(n.outputs) > 1 {
			n.branchReaders = append(n.branchReaders, l.to.need.readers)
		}
	}
	return all
}

// needsCopy reports whether a frame must move to other memory as it enters the node, and if so tells the plan why.
// That is as late as can be, so that no frame is copied only to be dropped, but before a tee if it serves several
// branches.
func (n *node) needsCopy(b *buffers.Buffer) bool {
	if b.Format.Media != buffers.RawVideo || b.Size() == 0 || b.Surface() != nil {
		return false
	}
	unsuited := firstUnsuited(n.readers, b)
	if unsuited == nil {
		branches := 0
		for _, readers := range n.branchReaders {
			if party := firstUnsuited(readers, b); party != nil {
				unsuited, branches = party, branches+1
			}
		}
		if branches < 2 {
			return false
		}
	}
	if n.useOf(b) < Sampled {
		return false
	}
	const remark = "one copy a frame, into %v, because frames come in memory that does not suit %s"
	n.remark(fmt.Sprintf(remark, n.memory, unsuited.Name))
	return true
}

func firstUnsuited(parties []allocator.Party, b *buffers.Buffer) *allocator.Party {
	isMet := func(r allocator.Requirement) bool { return meets(b, r) }
	for i, party := range parties {
		if len(party.Accepts) > 0 && !slices.ContainsFunc(party.Accepts, isMet) {
			return &parties[i]
		}
	}
	return nil
}

// meets looks at where a frame really lies, whoever made it. Its pixel format is a matter for caps.
func meets(b *buffers.Buffer, r allocator.Requirement) bool {
	domain := allocator.Host
	if b.Memory() != nil && b.Memory().File() != nil {
		domain = allocator.Shared
	}
	if r.Domain != 0 && r.Domain&domain == 0 || r.Modifier != 0 {
		return false
	}
	return !slices.ContainsFunc(b.Planes, func(p buffers.Plane) bool {
		pitch, err := r.Pitch(p.Stride)
		address := uintptr(unsafe.Pointer(unsafe.SliceData(p.Data)))
		isAligned := address%uintptr(max(r.Align, 1)) == 0
		isPadded := cap(p.Data)-len(p.Data) >= r.Padding
		return err != nil || pitch != p.Stride || !isAligned || !isPadded
	})
}

// replaceWithCopy moves a frame into the pool that suits the element and what follows.
func (o Output) replaceWithCopy(b *buffers.Buffer) error {
	frame, err := o.copyFrame(b)
	if err != nil {
		return err
	}
	b.Release()
	*b = *frame
	return nil
}

// copyFrame returns a counted copy of a raw frame, with its metadata.
func (o Output) copyFrame(b *buffers.Buffer) (*buffers.Buffer, error) {
	from, err := rawframe.Picture(b)
	if err != nil {
		return nil, err
	}
	frame, err := o.NewFrame(b.StoredFormat())
	if err != nil {
		return nil, err
	}
	for i, plane := range frame.Planes {
		rowBytes, rows := from.Layout.Planes[i].Size(from.Width, from.Height)
		for y := range rows {
			copy(plane.Data[y*plane.Stride:][:rowBytes], from.Planes[i].Data[y*from.Planes[i].Stride:])
		}
	}
	o.host.Count(b.Stream, Copies, 1)
	frame.Inherit(b)
	frame.DeferConversion(b.Format)
	return frame, nil
}

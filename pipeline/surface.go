package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/interop"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

// A frame that lies on a device stays there for as long as it can. It passes the elements that do not read pixels, and
// those whose rules list memory that its surface offers. It moves to the host as it enters any other, and goes on as
// an ordinary frame. In this line only overlay gets planes, and only for the frames that videorate lets through:
//
//	decodebin device=vaapi ! queue ! preprocess ! infer device=opencl ! nms ! videorate max-rate=1 ! overlay ! ...

// takesSurface reports whether a frame may enter the node in one of these kinds of device memory.
func (n *node) takesSurface(offers []allocator.Requirement) bool {
	if n.ignoresPixels() {
		return true
	}
	if len(n.readers) == 0 { // it has not said what memory it works with
		return false
	}
	_, err := allocator.Merge(append([]allocator.Party{{Accepts: offers}}, n.readers...)...)
	return err == nil
}

// needsHost reports whether a frame must leave its device as it enters the node.
func (n *node) needsHost(b *buffers.Buffer) bool {
	surface := b.Surface()
	if surface == nil || n.takesSurface(surface.Offers()) {
		return false
	}
	skipsModel := n.fusion != nil && b.Flags.Has(buffers.Repeated)
	return !skipsModel && n.useOf(b) >= Sampled
}

func (n *node) remarkMove(from buffers.Surface) {
	text := "needs host pixels, so frames are downloaded from %s: once each, however many elements read them"
	if from.Map() != nil {
		text = "needs host pixels, so frames are mapped from %s, with no copy"
	}
	n.remark(fmt.Sprintf(text, placeOf(from)))
}

// placeOf gives a text such as "vaapi memory".
func placeOf(s buffers.Surface) string {
	own := s.Offers()[0]
	if own.Modifier != 0 {
		return fmt.Sprintf("%s memory (tiled as %#x)", own.Device, own.Modifier)
	}
	return own.Device + " memory"
}

// MakeReadable gives planes to a frame that lies on a device, and does nothing to any other. A download is counted.
// Only an element whose rule lists device memory need call it: the others get their frames on the host.
// It may be called from any goroutine.
func (h *Host) MakeReadable(b *buffers.Buffer) error {
	surface := b.Surface()
	if surface == nil {
		return nil
	}
	n := h.node
	n.remarkMove(surface)
	downloaded, err := b.MoveToHost()
	if err != nil {
		return fmt.Errorf("it cannot read a frame that lies in %s: %w", placeOf(surface), err)
	}
	if downloaded {
		h.Count(b.Stream, FrameDownloads, 1)
	}
	n.noteMove(b)
	return nil
}

// bringToHost is MakeReadable for a frame that is entering the node. It reports whether the frame then needs a copy.
func (h *Host) bringToHost(b *buffers.Buffer) (needsCopy bool, err error) {
	err = h.MakeReadable(b)
	bringsEvents := len(b.Events) > 0 && h.node.rule.readsEvents()
	if errors.Is(err, buffers.ErrCorruptSurface) && bringsEvents {
		h.noteCorrupt(streamOf(b), err)
		keepOnlyEvents(b)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return h.node.needsCopy(b), nil
}

// noteCorrupt counts a frame whose download has shown that it was not decoded, and warns of a stream's first.
func (h *Host) noteCorrupt(s *stream, cause error) {
	h.node.count(s, Corrupt, 1)
	if s == nil {
		return
	}
	s.slotAt(h.node).warnedOfCorrupt.Do(func() {
		const warning = "skipping a frame that its device has not decoded; any more are only counted"
		h.Log().Warn(warning, "source", s.name, "cause", cause)
	})
}

// keepOnlyEvents turns such a frame into a buffer that brings its events, so that they are not lost with it.
func keepOnlyEvents(b *buffers.Buffer) {
	events := b.Events
	b.Release()
	b.Planes = greyPlanes(b.Format)
	b.Flags |= buffers.EventsOnly | buffers.Repeated
	b.Results = b.OnlyCounts()
	b.Events = events
}

// SurfacesHeld returns the most frames of a size, in bytes, that the elements downstream hold at once while those lie
// in one of these kinds of device memory. It is for an element whose device has a fixed pool.
func (o Output) SurfacesHeld(size int, offers []allocator.Requirement) int {
	held := 1 // the one that is being pushed
	if o.link == nil {
		return held
	}
	p := o.host.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	isLast := func(n *node) bool { return !n.takesSurface(offers) || !n.rule.Gives.IsAny() }
	reached := []*node{o.link.to}
	if !isLast(o.link.to) {
		reached = slices.AppendSeq(reached, o.link.to.reach(downwards, isLast))
	}
	for _, n := range reached {
		held += n.surfacesHeld(size, offers)
	}
	return held
}

func (n *node) surfacesHeld(size int, offers []allocator.Requirement) int {
	switch {
	case n.queue != nil: // they wait there before the element has moved any
		return n.queue.mostOfSize(size) + 1
	case !n.takesSurface(offers):
		return 0
	case n.leadsFusion():
		return n.rule.Holds + mostPending
	default:
		return n.rule.Holds
	}
}

// pictureOf returns a frame as a fused run samples it.
func (h *Host) pictureOf(b *buffers.Buffer) (picture.Picture, error) {
	if b.Surface() == nil {
		return rawframe.Deinterlaced(b)
	}
	surface, format := sampledSurface{h, b}, b.StoredFormat()
	if format.Interlace.HasFields() { // the search for combs runs on the host
		return surface.OnHost()
	}
	return picture.OnDevice(rawframe.Describe(format), surface)
}

// A sampledSurface is a picture.Surface for the frame of a fused run. Rules cannot tell whether the run will read it in
// place: it may be of another device of the same kind, or the compiler may have left the sampling to the CPU.
type sampledSurface struct {
	host  *Host
	frame *buffers.Buffer
}

func (s sampledSurface) Images(in interop.OpenCL) []uintptr {
	surface := s.frame.Surface()
	source, mayHave := surface.(interop.Images)
	if !mayHave {
		return nil
	}
	images := source.Images(in)
	if images != nil {
		s.host.Remark("reads frames in place, in " + placeOf(surface))
	}
	return images
}

func (s sampledSurface) OnHost() (picture.Picture, error) {
	moved := s.frame.Retain() // as a second holder, so that the surface keeps the planes
	defer moved.Release()
	if err := s.host.MakeReadable(moved); err != nil {
		return picture.Picture{}, err
	}
	return rawframe.Deinterlaced(moved)
}

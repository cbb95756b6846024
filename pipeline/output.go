package pipeline

import (
	"errors"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// An Output is where an element pushes buffers, and gets the memory for them.
type Output struct {
	host *Host
	link *link
}

// Push lends a buffer downstream, and returns when the rest of this thread's chain is done with it.
// The caller still owns it, and should return any error. What follows gets a copy of the header, so b's metadata stays
// as it is. But it may draw on pixels that nobody else holds: to push a frame twice, push what Retain returns.
//
// On the copy, Stream and an empty Source or Arrived are filled in, and so is Time, from a live source.
// A Source that names no stream of the element's opens a new one.
func (o Output) Push(b *buffers.Buffer) error {
	if o.link == nil {
		return errors.New("a sink has no output")
	}
	if b == nil || b.Format.Media == "" {
		return errors.New("it pushed a buffer with no format")
	}
	h, n := o.host, o.host.node
	start := time.Now()
	n.gate.leave()
	defer n.gate.enter()
	lent := b.Lend()
	defer lent.Release()
	s := h.label(lent)
	if s.isLate && s.origin == n {
		defer n.endOpened(s)
	}
	isSignOfLife := s.beginPush(n, lent, start)
	err := n.blame(o.send(lent, start))
	end := time.Now()
	if isSignOfLife {
		s.endPush(end)
	}
	n.busy.Add(-int64(end.Sub(start)))
	n.resume(end)
	if n.isSource() {
		n.adoptChanges()
	}
	if err == nil {
		return nil
	}
	s.fail(err)
	if !h.concerns(s, err) {
		return nil
	}
	return err
}

// send takes a buffer out of the element's node.
func (o Output) send(b *buffers.Buffer, now time.Time) error {
	n := o.host.node
	isNew := b.Arrived.IsZero()
	if isNew {
		b.Arrived = now
	}
	if b.Time.IsZero() && n.rule.has(Live) && b.Stream.Live() {
		b.Time = b.Arrived
	}
	n.noteSearch(b)
	if err := n.noteExit(b); err != nil {
		return err
	}
	if o.host.IsTapped() && (b.Format.IsCodedVideo() || b.Format.Media == "image/jpeg") {
		o.share(b)
	}
	n.pause(b)
	return o.link.pushWithEvents(b, isNew)
}

// Pad returns the name by which the line linked this output, such as "video_0", or "" if it named none.
func (o Output) Pad() string {
	if o.link == nil {
		return ""
	}
	return o.link.pad
}

// Wanted returns the formats, of those that the element gives, that suit what is downstream, best first.
// If none does, it returns them all, and the pipeline converts.
func (o Output) Wanted() buffers.Caps {
	n := o.host.node
	if o.link == nil {
		return n.rule.Gives
	}
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	if wanted := o.link.to.need.caps.Intersect(n.rule.Gives); !wanted.IsEmpty() {
		return wanted
	}
	return n.rule.Gives
}

// NewFrame returns a raw frame, with arbitrary contents, from a pool that suits the element and all that is
// downstream. The caller must release it.
func (o Output) NewFrame(f buffers.Format) (*buffers.Buffer, error) {
	layout, err := rawframe.Describe(f).Layout()
	if err != nil {
		return nil, err
	}
	n := o.host.node
	planes, size := make([]buffers.Plane, len(layout.Planes)), 0
	var starts, ends [3]int
	for i, plane := range layout.Planes {
		rowBytes, rows := plane.Size(f.Width, f.Height)
		planes[i].Stride, err = n.memory.Pitch(rowBytes)
		if err != nil {
			return nil, err
		}
		starts[i], ends[i] = size, size+planes[i].Stride*rows
		size += n.memory.Span(planes[i].Stride * rows)
	}
	memory, err := o.host.allocate(size, 1)
	if err != nil {
		return nil, err
	}
	for i := range planes {
		planes[i].Data = memory.Bytes()[starts[i]:ends[i]]
	}
	if n.converts {
		o.host.Count(nil, Copies, 1)
	}
	frame := buffers.New(f, memory, planes...)
	frame.Holder = n.name
	return frame, nil
}

// MakeWritable lets the element draw on a raw frame. If someone else holds the pixels, b gets a copy, which is counted.
// From then on the frame counts as altered, unless the element's rule says [HidesNothing].
func (o Output) MakeWritable(b *buffers.Buffer) error {
	if err := o.host.MakeReadable(b); err != nil {
		return err
	}
	if err := o.host.node.noteWrite(o.host.streamFor(b), b); err != nil {
		return err
	}
	if memory := b.Memory(); memory != nil && memory.Exclusive() {
		return nil
	}
	return o.replaceWithCopy(b)
}

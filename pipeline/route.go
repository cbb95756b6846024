package pipeline

import (
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// A route is the way of one stream's coded video to one tap.
//
// Coded video is ahead of the raw frames that are decoded from it. So if an element on their way does not say whether
// it alters them, the route holds each coded frame back until its raw frame has reached the tap's element unaltered.
// The first that an element alters closes the route for good.
type route struct {
	tap    *tap
	stream *stream
	givers map[*node]bool // those whose coded video shows what the raw frames do
	holds  bool

	mu        sync.Mutex
	giver     Output // the first of them to have had any
	portable  bool   // it gives H.264 or H.265
	closed    bool
	cleared   bool              // a raw frame has come unaltered
	held      []*buffers.Buffer // in decoding order
	heldBytes int
}

const (
	// mostHeldBytes bounds what a route holds back. Each frame counts for heldOverhead beside its bytes.
	mostHeldBytes, heldOverhead = 64 << 20, 512
	// longestHold is how long live video waits for a raw frame, which an element on the way may have dropped.
	longestHold = 3 * time.Second
)

// newRoute finds the way from the node at which a stream starts.
func newRoute(t *tap, s *stream) *route {
	source := s.origin
	source.pipeline.mu.Lock()
	defer source.pipeline.mu.Unlock()
	r := &route{tap: t, stream: s, givers: map[*node]bool{}}
	all := lineagesFrom(source)
	arriving := all[t.node]
	if t.Source != "" { // the raw frames may be another source's
		arriving = lineagesFrom(t.node.pipeline.origins()...)[t.node]
	}
	r.closed = arriving == nil
	var encoder *node
	for _, l := range arriving {
		changes := l.changesFor(t.Source)
		r.closed = r.closed || changes.by != nil
		r.holds = r.holds || changes.possible
		if t.Source == "" && l.encoder != nil {
			encoder = l.encoder
		}
	}
	r.givers[source] = encoder == nil || source == encoder
	for n, entering := range all {
		r.givers[n] = slices.ContainsFunc(entering, func(l lineage) bool {
			l = l.through(n)
			if encoder != nil {
				return l.encoder == encoder
			}
			return l.sinceSource.by == nil || t.Source != ""
		})
	}
	return r
}

// offer takes a coded frame from any place that has one. An encoder to H.264 or H.265 takes over from a camera's JPEG.
func (r *route) offer(from Output, coded *buffers.Buffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || !r.givers[from.host.node] {
		return
	}
	portable := coded.Format.Media == "video/x-h264" || coded.Format.Media == "video/x-h265"
	if r.giver.host == nil || portable && !r.portable {
		r.giver, r.portable = from, portable
	}
	switch {
	case r.giver != from:
	case r.holds:
		r.hold(coded)
	default:
		r.give(coded)
	}
}

func (r *route) give(coded *buffers.Buffer) {
	r.tap.tell(r.stream, func() { r.tap.tapper.Tap(coded) })
}

// hold keeps a copy, so that no pool upstream runs dry.
func (r *route) hold(coded *buffers.Buffer) {
	kept := buffers.FromBytes(coded.Format, slices.Clone(coded.Bytes()))
	kept.Meta = coded.Meta
	r.held = append(r.held, kept)
	r.heldBytes += kept.Size() + heldOverhead
	isLive := !r.tap.node.offer.waits
	for len(r.held) > 0 {
		isOverdue := isLive && r.cleared && time.Since(r.held[0].Arrived) > longestHold
		if !isOverdue && r.heldBytes <= mostHeldBytes {
			return
		}
		r.release(1)
	}
}

// release passes the oldest frames on, or drops them if no raw frame has come yet.
func (r *route) release(count int) {
	for _, coded := range r.held[:count] {
		r.heldBytes -= coded.Size() + heldOverhead
		if r.cleared {
			r.give(coded)
		}
	}
	r.held = slices.Delete(r.held, 0, count)
}

// follow takes a raw frame that has reached the tap's element. Had it been altered, the route would be closed by now.
func (r *route) follow(raw *buffers.Buffer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleared = true
	r.release(r.passedBy(raw))
}

// close drops what is held, and tells the tap that no more of the stream's video will come.
func (r *route) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.closed, r.held = true, nil
		r.tap.tell(r.stream, func() { r.tap.tapper.Untap(r.stream) })
	}
}

// passedBy counts the held frames, from the oldest on, that are not shown after a raw one. If they are I0 P3 B1 B2,
// the raw frame 1 passes only I0, and 3 passes all. Timestamps may start again at a key frame, so all before a key
// frame that had arrived by the raw frame's time have passed.
func (r *route) passedBy(raw *buffers.Buffer) (count int) {
	if r.tap.Source != "" { // another source's timestamps tell nothing
		return len(r.held)
	}
	for i, coded := range r.held {
		if coded.Arrived.After(raw.Arrived) {
			break
		}
		if coded.Flags.Has(buffers.KeyFrame) {
			count = i
		}
		if count == i && coded.PTS <= raw.PTS {
			count++
		}
	}
	return count
}

// end passes on all that is held, as no more raw frames will come.
func (r *route) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(len(r.held))
	r.closed = true
}

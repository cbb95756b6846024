package pipeline

import (
	"fmt"
	"slices"

	"github.com/weft/weft/buffers"
)

// Rules tell most of what happens to frames: see lineage. This file catches the rest as it happens, by comparing
// the frame that leaves an element with the one that entered it.
//
// For example, a user's crop has no rule. A frame of 640x480 enters it with two boxes, and one of 320x480 leaves with
// the same two. The picture has changed, so no tap downstream may have the source's coded video any more. Its shape has
// changed too and the boxes have not, so they are removed; and if redact was to use them, the pipeline fails.

// A snapshot is attached to a frame as it enters an element that is watched.
type snapshot struct {
	node           *node
	pixels         any // see pixelsOf
	shape          shape
	boxes, ignored []buffers.Box
	written        bool // the element has called MakeWritable since
}

type shape struct {
	width, height int
	orientation   buffers.Orientation
}

func shapeOf(f buffers.Format) shape { return shape{f.Width, f.Height, f.Orientation} }

// pixelsOf returns what tells a frame's pixels from any others, or nil if it has none.
func pixelsOf(b *buffers.Buffer) any {
	if b.Surface() != nil {
		return b.Memory().Surface()
	}
	if len(b.Bytes()) == 0 {
		return nil
	}
	return &b.Bytes()[0]
}

func boxesOf(detections []buffers.Detection) (boxes []buffers.Box) {
	for _, d := range detections {
		boxes = append(boxes, d.Box)
	}
	return boxes
}

// noteEntry takes a snapshot of a frame, if the node is one whose work must be checked.
func (n *node) noteEntry(b *buffers.Buffer) {
	if n.watched && b.Format.Media == buffers.RawVideo {
		buffers.Attach(b, snapshot{
			node: n, pixels: pixelsOf(b), shape: shapeOf(b.Format),
			boxes: boxesOf(b.Detections), ignored: boxesOf(b.Ignored),
		})
		n.getsSought.Store(b.Sought != nil)
	}
}

// noteMove takes a frame that the node has moved from its device to the host. That has changed nothing in it.
func (n *node) noteMove(b *buffers.Buffer) {
	if entered, _ := buffers.Attached[snapshot](b); entered.node == n {
		entered.pixels = pixelsOf(b)
		buffers.Attach(b, entered)
	}
}

// noteSearch credits an element that may add detections, and has not said of what, with having looked for all.
// One that has made a new frame, and left a detector's results behind, gets no such credit.
func (n *node) noteSearch(b *buffers.Buffer) {
	hasLostThem := n.getsSought.Load() && len(b.Detections) == 0
	if n.detects && b.Sought == nil && b.Format.Media == buffers.RawVideo && !hasLostThem {
		b.Sought = soughtAll
	}
}

var soughtAll = []string{buffers.AnyLabel}

// noteWrite takes a frame that the node is about to draw on.
func (n *node) noteWrite(s *stream, b *buffers.Buffer) error {
	if entered, _ := buffers.Attached[snapshot](b); entered.node == n {
		entered.written = true
		buffers.Attach(b, entered)
	}
	return n.noteAlteration(s, b)
}

// noteAlteration closes the taps downstream to a frame's stream, unless the node's rule has settled that already.
func (n *node) noteAlteration(s *stream, b *buffers.Buffer) error {
	if n.rule.has(HidesNothing|Alters) || n.isSource() || b.Flags.Has(buffers.EventsOnly) {
		return nil
	}
	at := s.slotAt(n)
	at.altered.Do(func() { at.alterErr = n.closeTaps(s) })
	return at.alterErr
}

// noteExit takes a frame that leaves the node. It returns an error if what the node has done to it is bad for an
// element downstream.
func (n *node) noteExit(b *buffers.Buffer) error {
	if !n.watched {
		return nil
	}
	entered, _ := buffers.Attached[snapshot](b)
	if entered.node != n { // it is new, with nothing of any frame that entered
		entered = snapshot{}
	}
	isRawVideo := b.Format.Media == buffers.RawVideo
	isReshaped := entered.shape != shapeOf(b.Format)
	if entered.node != nil && !entered.written && entered.pixels == pixelsOf(b) && !isReshaped {
		return nil
	}
	if isRawVideo {
		if err := n.noteAlteration(streamOf(b), b); err != nil {
			return err
		}
	}
	// A changed picture of the same shape may be a flip, or only other colours. Redaction must allow for the flip.
	mayHaveMoved := isRawVideo && entered.node != nil && (isReshaped || n.below.fresh)
	if mayHaveMoved || n.rule.has(Displaces) {
		return n.removeStaleResults(b, entered)
	}
	return nil
}

// removeStaleResults takes a frame whose picture may have moved, and removes the results that have not moved with it.
func (n *node) removeStaleResults(b *buffers.Buffer, entered snapshot) error {
	// On a new frame, only an element that says nothing of results can have made the boxes itself.
	cannotBeOwn := entered.node == nil && n.rule.statesResults()
	isMissed := false
	if cannotBeOwn || slices.Equal(boxesOf(b.Detections), entered.boxes) {
		if len(b.Detections) > 0 || n.rule.statesResults() {
			b.Sought = nil
		}
		isMissed = len(b.Detections) > 0
		b.Detections, b.Mask, b.Saliency = nil, nil, nil
		buffers.Attach(b, buffers.Shapes(nil))
	}
	if cannotBeOwn || slices.Equal(boxesOf(b.Ignored), entered.ignored) {
		isMissed = isMissed || len(b.Ignored) > 0 && n.below.fresh
		b.Ignored = nil
	}
	if !isMissed {
		return nil
	}
	return n.displacementError()
}

// checkDisplacement refuses the rest of the line, as planning would have if the node's rule had said Displaces.
// An element that does not say whether it reads detections, such as a program's loop, gets a warning instead.
func (n *node) checkDisplacement() error {
	p := n.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	all := lineages{}
	all.spread(n, lineage{results: anyResults}.displaced(n))
	err := p.checkLineages(all)
	if err != nil && !n.rule.has(Displaces) {
		return fmt.Errorf("%w. If %s moves nothing in the picture, give its Rule the trait Alters", err, n.name)
	}
	for reader := range all {
		if err == nil && !reader.rule.statesResults() && reader.takes(rawVideo) {
			p.log().Warn("detections do not fit the frames that it gives, and are removed", "element", n.culprit())
			break
		}
	}
	return err
}

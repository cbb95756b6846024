package pipeline

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weft/weft/buffers"
)

// A Sleeper has no use for a frame's pixels while the picture stands still. If that holds for all that follows a
// decoder, the decoder may sleep: see [Output.NewWatch]. Frames then come with no planes, and the Sleeper must pass
// them on as [buffers.Repeated].
type Sleeper interface {
	// NewMotionCheck returns a function that is shown some of one stream's pictures, and reports whether something has
	// moved since the last for which it said so. They may be far apart, and now and then out of order.
	// Both it and the function may run at the same time as the element's other methods. Nil asks for every frame's
	// pixels.
	NewMotionCheck() func(*buffers.Buffer) (moved bool, err error)
}

// A PromptSleeper is a [Sleeper] that may rule out watching [ByKeyFrames], which makes results late and misses what
// comes and goes between two key frames. The decoder then stays awake unless it can watch [BySizes].
type PromptSleeper interface {
	Sleeper
	// WakesOnlyBySizes is called once the properties are set. One element that says so decides for all the others.
	WakesOnlyBySizes() bool
}

// A stillNeed is what the elements after some point need of a picture that stands still. It flows upstream.
type stillNeed struct {
	sleepers   []*node
	previewers []*node
	reader     *node // one that reads pixels, or needs fresh results, whatever comes before it
	ungated    *node // a model that no Sleeper comes before, or one that Samples on a branch with no Sleeper

	wakesOnlyBySizes bool // a PromptSleeper says so, even if another Sleeper comes before it
}

func (s stillNeed) join(other stillNeed) stillNeed {
	s.sleepers = joinNodes(s.sleepers, other.sleepers...)
	s.previewers = joinNodes(s.previewers, other.previewers...)
	s.reader = cmp.Or(s.reader, other.reader)
	s.ungated = cmp.Or(s.ungated, other.ungated)
	s.wakesOnlyBySizes = s.wakesOnlyBySizes || other.wakesOnlyBySizes
	return s
}

// joinNodes adds those that a list lacks, and never changes it in place.
func joinNodes(nodes []*node, more ...*node) []*node {
	for _, n := range more {
		if !slices.Contains(nodes, n) {
			nodes = append(slices.Clip(nodes), n)
		}
	}
	return nodes
}

// stateStillNeed settles a node's part in it.
func (n *node) stateStillNeed() stillNeed {
	need := n.below.still
	if n.previews {
		need.previewers = joinNodes(need.previewers, n)
	}
	switch {
	case n.rule.has(Decodes):
		return stillNeed{} // what it is given is no picture
	case n.sleeps:
		need.sleepers = []*node{n}
		need.ungated = nil
		need.wakesOnlyBySizes = need.wakesOnlyBySizes || n.isPrompt
	case n.ownUse() == Read, n.rule.has(Fresh):
		need.reader = n
	case n.traced:
		need.ungated = n
	case n.previews: // it says when it wants pictures
	case n.rule.has(Samples) && need.sleepers == nil:
		need.ungated = cmp.Or(need.ungated, n) // a model after it is the better one to name
	}
	return need
}

func isSleeper(e Element) bool {
	sleeper, ok := e.(Sleeper)
	return ok && sleeper.NewMotionCheck() != nil
}

func isPromptSleeper(e Element) bool {
	sleeper, ok := e.(PromptSleeper)
	return ok && sleeper.WakesOnlyBySizes()
}

// A Watching is the way in which a decoder finds out that something moves in a stream.
type Watching string

// The ways of watching.
const (
	// ByPixels is for a stream that does not sleep, or has yet to: the frames that are wanted are decoded.
	ByPixels Watching = "pixels"
	// BySizes is for a stream whose coded frames grow when something moves.
	BySizes Watching = "sizes"
	// ByKeyFrames is for a stream whose sizes cannot be relied on. Its results wait for the next key frame.
	ByKeyFrames Watching = "key frames"
)

// A Watch is a decoder's line to the [Sleeper] elements after it, for one stream.
type Watch struct {
	host   *Host
	link   *link
	need   stillNeed
	checks []motionCheck
}

type motionCheck struct {
	owner *node
	moved func(*buffers.Buffer) (bool, error)
	// isOwed is set while the latest picture is one that did not go to the owner.
	isOwed bool
}

// NewWatch returns nil unless a decoder may sleep while its picture stands still: every branch that samples pixels
// has a [Sleeper], which comes before its models, and nothing else reads pixels. A [Previewer] needs no Sleeper.
func (o Output) NewWatch() *Watch {
	n := o.host.node
	if o.link == nil || n.pipeline.NoFuse {
		return nil
	}
	n.pipeline.mu.Lock()
	need := o.link.to.need.still
	n.pipeline.mu.Unlock()
	if need.sleepers == nil {
		return nil
	}
	if awake := cmp.Or(need.reader, need.ungated); awake != nil {
		n.remark("does not sleep, because " + awake.name + " needs the pixels of every frame")
		return nil
	}
	w := &Watch{host: o.host, link: o.link, need: need}
	for _, sleeper := range need.sleepers {
		moved := sleeper.currentElement().(Sleeper).NewMotionCheck()
		w.checks = append(w.checks, motionCheck{owner: sleeper, moved: moved})
	}
	n.pipeline.dryRun.awaitWatching(n)
	return w
}

// MayCompareKeyFrames reports whether the decoder may watch [ByKeyFrames]. A [PromptSleeper] can rule that out.
func (w *Watch) MayCompareKeyFrames() bool { return !w.need.wakesOnlyBySizes }

// SeesMotion shows a picture to each of the elements, and reports whether any finds that something has moved.
func (w *Watch) SeesMotion(b *buffers.Buffer) (bool, error) {
	if b.Surface() != nil {
		w.host.label(b)
		b = b.Retain() // so that the picture itself stays on its device, which keeps the download for later readers
		defer b.Release()
		err := w.host.MakeReadable(b)
		if errors.Is(err, buffers.ErrCorruptSurface) { // it may have shown anything
			return true, nil
		}
		if err != nil {
			return false, w.host.node.blame(err)
		}
	}
	anyMoved := false
	for _, check := range w.checks {
		err := check.owner.guard(func() error {
			moved, err := check.moved(b)
			anyMoved = anyMoved || moved
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return anyMoved, nil
}

// IsPreviewed reports whether a [Previewer] wants the pictures of a frame's stream for now. NeedsPicture then asks for
// each frame, so the decoder may as well stay awake.
func (w *Watch) IsPreviewed(b *buffers.Buffer) bool {
	return w.need.previewers != nil && wantPictures(w.need.previewers, w.host.label(b))
}

// NeedsPicture takes each frame in display order, with whether the decoder has chosen to decode it, and reports whether
// it must. The frame must then be pushed with the metadata that this leaves it, as for [Output.UseOf].
//
// Branches may take different frames. One that takes a frame in every two seconds may get none in the second for which
// the decoder is awake, and would then repeat its old results for good. So its next frame is owed a picture.
func (w *Watch) NeedsPicture(b *buffers.Buffer, isChosen bool) bool {
	needs := isChosen || w.IsPreviewed(b)
	for i := range w.checks {
		check := &w.checks[i]
		if w.goesTo(check.owner, b) { // pickers must be asked about every frame, or they would get them out of order
			needs = needs || check.isOwed
			check.isOwed = false
		} else if isChosen {
			check.isOwed = true
		}
	}
	return needs
}

// goesTo reports whether a Sleeper is to judge a frame. One that is alone misses no picture, so nobody is asked,
// unless there is a Previewer, whose branch may take other frames.
func (w *Watch) goesTo(sleeper *node, b *buffers.Buffer) bool {
	if len(w.checks) == 1 && w.need.previewers == nil {
		return true
	}
	w.host.label(b)
	return w.link.target().bringsTo(sleeper, b)
}

// bringsTo reports whether a frame that is given to a node comes to a Sleeper, and has its pixels wanted there.
func (n *node) bringsTo(sleeper *node, b *buffers.Buffer) bool {
	switch {
	case n == sleeper:
		return n.useOf(b) >= Sampled
	case !slices.Contains(n.need.still.sleepers, sleeper), n.leavesOut() && !n.picked(b):
		return false
	case !n.rule.has(Relays): // nothing says what it does with the frame
		return true
	}
	brings := false
	for _, l := range n.outputs {
		if l.target().bringsTo(sleeper, b) {
			brings = true
		}
	}
	return brings
}

// Report tells the statistics how the stream is watched from now on, and the plan the same in words for its user.
func (w *Watch) Report(way Watching, text string) {
	n := w.host.node
	if s := w.host.latest.Load(); s != nil {
		s.tally.setWatching(way)
	}
	n.pipeline.mu.Lock()
	n.watching = text
	n.pipeline.mu.Unlock()
	n.pipeline.dryRun.reached(n)
}

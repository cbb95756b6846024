package pipeline

import (
	"slices"

	"github.com/weft/weft/buffers"
)

// A lineage is what the elements along one path have done to the frames that take it, as their rules tell.
// In "decodebin ! preprocess ! infer ! nms ! redact ! x264enc ! decodebin ! clipsink", the frames that reach clipsink
// carry detections, and were altered by redact, but not since their encoder.
type lineage struct {
	results     Results // that the frames can carry
	displacedBy *node   // made their detections void, and none have been added since
	lostBy      *node   // did so, whatever has been added since, and no Fresh element had seen them
	isCovered   bool    // a Fresh element has seen all the detections so far
	isCoded     bool    // the source may give coded video
	encoder     *node   // the last; nil if their coded video is the source's own

	sinceSource, sinceEncoder pixelChanges
}

// pixelChanges is what may have happened to the pixels along part of a path.
type pixelChanges struct {
	by       *node // the last element that says that it alters them
	possible bool  // some element does not say whether it does
}

var (
	rawVideo = buffers.MustParseCaps(buffers.RawVideo)
	rawSound = buffers.MustParseCaps(buffers.RawAudio)
	rawMedia = buffers.MustParseCaps(buffers.RawVideo + ";" + buffers.RawAudio)
)

// through returns the lineage of the frames that leave a node.
func (l lineage) through(n *node) lineage {
	if n.rule.has(Displaces) {
		l = l.displaced(n)
	}
	added := n.addedResults()
	if added == Tracks { // track starts afresh, and drops what was said of other identities
		l.results &^= Counts
	}
	l.results |= added
	if added&Detections != 0 {
		l.displacedBy, l.isCovered = nil, false
	}
	if n.rule.has(Fresh) {
		l.isCovered = true
	}
	if n.rule.has(Alters) && !n.isSource() {
		l = l.altered(n)
	}
	if n.mayAlter() {
		l.sinceSource.possible, l.sinceEncoder.possible = true, true
	}
	if n.encodes() {
		l.encoder, l.sinceEncoder = n, pixelChanges{}
	}
	return l
}

func (l lineage) altered(by *node) lineage {
	l.sinceSource.by, l.sinceEncoder.by = by, by
	return l
}

func (l lineage) displaced(by *node) lineage {
	if l.results&Detections != 0 {
		l.displacedBy = by
		if !l.isCovered {
			l.lostBy = by
		}
	}
	l.results &^= Detections | Tracks
	return l
}

// addedResults is those of the node's rule. If that is silent, any are possible, unless the node has no raw frames
// or sound to find them in.
func (n *node) addedResults() Results {
	if n.rule.AddsToSound != 0 && n.takes(rawSound) {
		return n.rule.Adds | n.rule.AddsToSound
	}
	if n.rule.statesResults() || n.rule.has(Decodes) || !n.hasRaw() {
		return n.rule.Adds
	}
	return anyResults
}

func (n *node) hasRaw() bool {
	return n.takes(rawMedia) || n.isSource() && !n.offer.caps.Intersect(rawMedia).IsEmpty()
}

// mayAlter reports whether the node is a filter of raw frames that does not say what it does to their pixels.
func (n *node) mayAlter() bool {
	return !n.traced && !n.isSink() && !n.rule.has(Blind|Decodes|HidesNothing|Alters) && n.takes(rawVideo)
}

// takes reports whether buffers of some media can come to the node, and be taken, if need be after conversion.
func (n *node) takes(media buffers.Caps) bool {
	return !n.rule.Takes.Intersect(media).IsEmpty() && slices.ContainsFunc(n.inputs, func(l *link) bool {
		return !l.from.offer.caps.Intersect(media).IsEmpty()
	})
}

// encodes reports whether the node gives coded video of its own making.
func (n *node) encodes() bool {
	givesRaw := !n.offer.caps.Intersect(rawVideo).IsEmpty()
	return !n.isSource() && !n.rule.Gives.IsAny() && !givesRaw && (n.takes(rawVideo) || n.rule.has(Alters))
}

// lineages holds, for each node, the lineages of the frames that reach it. Its methods need the graph locked.
type lineages map[*node][]lineage

// lineagesFrom follows frames from some nodes to the ends of the graph, which for a branch lie in its parent.
func lineagesFrom(starts ...*node) lineages {
	all := lineages{}
	for _, n := range starts {
		all.spread(n, n.origin())
	}
	return all
}

// origin is the lineage of the frames that start at a node.
func (n *node) origin() lineage {
	if n.rule.has(Open) { // each branch is checked as it joins
		return lineage{results: anyResults, isCoded: true}
	}
	isOnlyRaw := n.offer.caps.Intersect(rawMedia).String() == n.offer.caps.String()
	// A source whose rule is silent on results is a program's own, and is left to the check while running.
	return lineage{isCoded: !isOnlyRaw || !n.rule.statesResults()}.through(n)
}

func (all lineages) spread(from *node, l lineage) {
	for _, output := range from.outputs {
		if n := output.to; !slices.Contains(all[n], l) {
			all[n] = append(all[n], l)
			all.spread(n, l.through(n))
		}
	}
}

// origins returns the nodes at which frames start: the sources, and each open funnel for the sources to come.
func (p *Pipeline) origins() []*node {
	return slices.DeleteFunc(slices.Clone(p.nodes), func(n *node) bool { return !n.isOrigin() })
}

// originsBefore returns those of the origins whose frames reach the node.
func (n *node) originsBefore() []*node {
	before := slices.Collect(n.reach(upwards, nil))
	return slices.DeleteFunc(before, func(n *node) bool { return !n.isOrigin() })
}

func (n *node) isOrigin() bool { return n.isSource() || n.rule.has(Open) }

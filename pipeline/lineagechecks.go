package pipeline

import (
	"cmp"
	"slices"
)

// checkLineages refuses a pipeline in which an element would lack the results that it is there for,
// or would record what an element before it has hidden.
func (p *Pipeline) checkLineages(all lineages) error {
	for ; p != nil; p = p.parent {
		for _, n := range p.nodes {
			if err := n.checkRecording(all[n]); err != nil {
				return n.blame(err)
			}
			if err := n.checkResults(all[n]); err != nil {
				return n.blame(err)
			}
		}
	}
	return nil
}

// checkRecording refuses to record coded video that would show something other than the frames do.
func (n *node) checkRecording(arriving []lineage) error {
	tap := n.rule.Tap
	if tap == nil || !tap.Required {
		return nil
	}
	for _, l := range arriving {
		if changes := l.changesFor(tap.Source); changes.by != nil {
			return errAltered(changes.by, tap.Source)
		}
	}
	if source := n.pipeline.byName[tap.Source]; source != nil && source.isSource() {
		if by := source.alwaysAlteredBy(); by != nil {
			return errAltered(by, source.name)
		}
	}
	return nil
}

// alwaysAlteredBy returns an element that alters a source's frames, if they go nowhere without being altered.
func (n *node) alwaysAlteredBy() (by *node) {
	for end, arriving := range lineagesFrom(n) {
		if len(end.outputs) > 0 {
			continue
		}
		for _, l := range arriving {
			by = l.through(end).sinceSource.by
			if by == nil {
				return nil
			}
		}
	}
	return by
}

// checkCodedVideo refuses an element that records coded video, if it is sure to get none.
func (p *Pipeline) checkCodedVideo() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.nodes, (*node).recordsOwnSources) || slices.ContainsFunc(p.nodes, (*node).encodes) {
		return nil
	}
	all := lineagesFrom(p.origins()...)
	for _, n := range p.nodes {
		isCoded := slices.ContainsFunc(all[n], func(l lineage) bool { return l.isCoded })
		if n.recordsOwnSources() && !isCoded {
			return n.blame(Invalidf(`its source gives only raw frames, which cannot be recorded; `+
				"put %s before the detector", encoding))
		}
	}
	return nil
}

// recordsOwnSources reports whether the node records the coded video of the sources that feed it.
func (n *node) recordsOwnSources() bool { return n.tap != nil && n.tap.Required && n.tap.Source == "" }

// encoding is the part of a line that gives raw frames coded video of their own.
const encoding = `"videoconvert ! x264enc tune=zerolatency key-int-max=50 ! decodebin"`

// changesFor returns the changes that a tap's coded video lacks. A tap on a named source has that source's own video.
func (l lineage) changesFor(namedSource string) pixelChanges {
	if namedSource != "" {
		return l.sinceSource
	}
	return l.sinceEncoder
}

func errAltered(by *node, namedSource string) error {
	advice := "put " + encoding + " after " + by.culprit()
	if namedSource != "" {
		advice = "leave out from=, and " + advice
	}
	return Invalidf("it records the source's own video, which would show what %s has changed or hidden; "+
		"to record the changed frames, %s", by.culprit(), advice)
}

// culprit is the name by which an error blames the node for what it does to frames.
func (n *node) culprit() string { return cmp.Or(n.rule.Culprit, n.name) }

// checkResults refuses an element whose frames cannot bring what it needs, or have lost the detections that it uses.
func (n *node) checkResults(arriving []lineage) error {
	usesDetections := (n.rule.Uses|n.rule.Needs|n.required)&(Detections|Tracks) != 0
	for _, l := range arriving {
		by := l.displacedBy
		if n.rule.has(Fresh) { // a second detector does not make up for what the first had found
			by = cmp.Or(by, l.lostBy)
		}
		if by != nil && usesDetections {
			return Invalidf("the detections from before %[1]s do not fit the frames that it gives; "+
				"put %[1]s before the detector, or where %[2]s does not follow it", by.culprit(), n.name)
		}
	}
	if err := n.checkNeeds(n.rule.Needs, arriving); err != nil {
		return err
	}
	return n.checkNeeds(n.required, arriving)
}

// checkNeeds asks for at least one of some kinds of results. A filter works on each stream, so each must bring one.
// An element that delivers results collects them, so one stream is enough.
func (n *node) checkNeeds(needs Results, arriving []lineage) error {
	brings := func(l lineage) bool { return l.results&needs != 0 }
	lacks := func(l lineage) bool { return !brings(l) }
	if needs == 0 || !slices.ContainsFunc(arriving, lacks) {
		return nil
	}
	collects := n.isSink() || n.rule.has(MayEnd)
	if collects && (n.pipeline.isOpen() || slices.ContainsFunc(arriving, brings)) {
		return nil
	}
	return errLacks(needs)
}

func (p *Pipeline) isOpen() bool {
	return slices.ContainsFunc(p.nodes, func(n *node) bool { return n.rule.has(Open) })
}

func errLacks(needs Results) error {
	var lack, elements string
	switch {
	case needs&Detections != 0:
		lack, elements = "detections, and no detector comes before it", "preprocess ! infer ! nms"
	case needs&Tracks != 0:
		lack, elements = "tracks, and neither track nor jsonsrc comes before it", "track"
	case needs&Counts != 0:
		lack, elements = "what zones finds, and no zones comes before it", "track ! zones config=FILE"
	case needs&Events != 0:
		lack, elements = "events, and nothing before it gives any", "track ! zones config=FILE"
	default:
		lack, elements = "classes, and no classifier comes before it", "preprocess ! infer ! classify"
	}
	return Invalidf("it needs %s; put %q there", lack, elements)
}

// Require is [Rule.Needs] for an element that learns what it needs only as it starts, or is changed.
// It returns the error to report if the frames cannot bring any of those results.
func (h *Host) Require(results Results) error {
	n, p := h.node, h.node.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	before := n.required
	n.required = results
	err := n.checkResults(lineagesFrom(n.originsBefore()...)[n])
	if err != nil {
		n.required = before
	}
	return err
}

package pipeline

import (
	"fmt"
	"slices"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// An offer is what flows downstream in negotiation: what can come out of a node.
type offer struct {
	caps    buffers.Caps
	tensors Tensors
	live    bool // some source is live
	waits   bool // some source is not
	sources int
}

// A need is what flows upstream: what a node, with those that it feeds, asks of its input.
type need struct {
	caps        buffers.Caps
	tensors     bool // someone reads them
	frames      bool // someone will make frames of packets or pieces
	records     bool
	fresh       bool // no results may be repeated
	paces       bool // a file's frames wait for the clock
	least, most Use
	still       stillNeed
	holds       int
	memory      []allocator.Party // whom a pool upstream should suit
	readers     []allocator.Party // who is sure to read the very frame that comes in
}

// mostCounted bounds the sums along paths, which grow exponentially in a graph that splits and joins again and again.
const mostCounted = 1 << 20

// openSources is how many sources pools allow for, behind an element that takes any number.
const openSources = 64

// longestCaps bounds the text of an offer, whose alternatives can multiply at every link.
const longestCaps = 32 << 10

// converters are the elements that the planner may add where neighbours have no format in common, in the cheaper order.
var converters = []string{"videoscale", "videoconvert"}

// negotiate settles all that can be known before data flows. Each link checks the rest as formats appear: see settle.
func (p *Pipeline) negotiate() error {
	for _, n := range slices.Clone(p.nodes) {
		if n.lacksWindows() {
			if err := p.addWindows(n); err != nil {
				return err
			}
		}
		if err := n.makeOffer(); err != nil {
			return err
		}
	}
	for _, n := range slices.Backward(p.nodes) {
		if err := n.stateNeed(); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) makeOffer() error {
	in := offer{live: n.rule.has(Live), waits: !n.rule.has(Live), sources: 1}
	if n.isSource() && n.rule.has(Joins) {
		in.sources = openSources
	}
	for i, l := range n.inputs {
		next, ok := l.from.offer.into(n.rule)
		if !ok {
			return l.mismatch(l.from.offer)
		}
		if i > 0 {
			next = in.join(next)
		}
		in = next
		if len(in.caps.String()) > longestCaps {
			const message = "cannot link %s to %s: the formats that could pass take over %d bytes to list"
			return fmt.Errorf(message, l.from.name, n.name, longestCaps)
		}
	}
	if n.rule.has(Open) { // cameras may come
		sources := min(in.sources+openSources, mostCounted)
		in = offer{live: true, waits: in.waits && n.inputs != nil, sources: sources}
	}
	n.offer = in.through(n.rule)
	n.detects = n.addedResults()&Detections != 0 && !n.rule.has(Joins) // shmsrc only passes on those of others
	n.watched = n.mayAlter() || n.rule.has(Displaces)
	return nil
}

func (o offer) join(other offer) offer {
	return offer{
		caps: o.caps.Union(other.caps), tensors: o.tensors & other.tensors,
		live: o.live || other.live, waits: o.waits || other.waits,
		sources: min(o.sources+other.sources, mostCounted),
	}
}

// into returns the part of an offer that an element takes, after conversion if need be.
func (o offer) into(r Rule) (offer, bool) {
	taken := o.caps.Intersect(r.Takes)
	for _, name := range converters {
		if !taken.IsEmpty() {
			break
		}
		if kind, err := KindNamed(name); err == nil {
			converter := RuleOf(kind.New())
			o.caps = o.caps.Union(offer{caps: o.caps.Intersect(converter.Takes)}.through(converter).caps)
			taken = o.caps.Intersect(r.Takes)
		}
	}
	o.caps = taken
	return o, !taken.IsEmpty() && (r.Reads == 0 || r.Reads&o.tensors != 0)
}

// through returns what an element can give, from what it took.
func (o offer) through(r Rule) offer {
	if !r.Gives.IsAny() {
		o.caps, o.tensors = r.Gives, 0
	} else if r.Changes != nil {
		o.caps = o.caps.Without(r.Changes...).Intersect(r.Takes)
	}
	if r.Attaches != 0 {
		o.tensors = r.Attaches
	}
	return o
}

// downstreamNeed joins the needs of all that n feeds.
func (n *node) downstreamNeed() (all need) {
	for _, l := range n.outputs {
		next := l.to.need
		// Where branches disagree, the first has its way, and the others get a conversion.
		if both := all.caps.Intersect(next.caps); !both.IsEmpty() {
			all.caps = both
		}
		all.tensors, all.records = all.tensors || next.tensors, all.records || next.records
		all.frames = all.frames || next.frames
		all.fresh = all.fresh || next.fresh
		all.paces = all.paces || next.paces
		all.least, all.most = max(all.least, next.least), max(all.most, next.most)
		all.still = all.still.join(next.still)
		all.holds = min(all.holds+next.holds, mostCounted)
		all.memory = joinParties(all.memory, next.memory)
	}
	return all
}

// joinParties leaves out whoever asks the same as someone before, so that a long line does not make a long list.
func joinParties(parties, more []allocator.Party) []allocator.Party {
	parties = slices.Clip(parties)
	for _, party := range more {
		asksTheSame := func(p allocator.Party) bool { return slices.Equal(p.Accepts, party.Accepts) }
		if !slices.ContainsFunc(parties, asksTheSame) {
			parties = append(parties, party)
		}
	}
	return parties
}

func (n *node) stateNeed() (err error) {
	r, below := n.rule, n.downstreamNeed()
	own := n.party()
	var parties []allocator.Party
	n.memory, parties, err = agree(joinParties(own, below.memory))
	if err != nil {
		return fmt.Errorf("cannot link %s: %w", n.name, err)
	}
	n.below = below
	n.need = need{caps: r.Takes, tensors: r.Reads != 0, holds: r.Holds + 1, memory: own}
	n.need.records = below.records || r.has(Records)
	n.need.frames = below.frames || r.has(Decodes) || n.endsTap
	n.need.fresh = below.fresh || r.has(Fresh)
	n.need.paces = below.paces || r.has(Clocked|ClocksFiles)
	if below.fresh && n.picker != nil && n.picker.repeats {
		n.picker = nil
		n.remarks = append(n.remarks, "runs on every frame, as an element after it cannot use repeated results")
	}
	n.need.least, n.need.most = n.stateUses()
	n.need.still = n.stateStillNeed()
	n.need.readers = n.stateReaders()
	if r.Gives.IsAny() { // its input may go on downstream
		if both := below.caps.Without(r.Changes...).Intersect(r.Takes); !both.IsEmpty() {
			n.need.caps = both
		}
		n.need.tensors = n.need.tensors || below.tensors && r.Attaches == 0
		n.need.holds += below.holds
		n.need.memory = parties
	}
	return nil
}

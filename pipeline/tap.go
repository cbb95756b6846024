package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/buffers"
)

// A Tap in a [Rule] asks for the coded video that an element's raw frames were decoded from, so that the
// element can record or forward it with no encoder. The element must be a [Tapper].
type Tap struct {
	// Source names the source to tap, which need not be linked to anything. If empty, it is each that feeds
	// the element.
	Source string
	// Required says that the element has no other way to deliver frames. A line that cannot give it the video
	// is refused.
	Required bool
}

// A Tapper gets the coded video that its rule's [Tap] asks for. Both methods run on the thread of the video's source,
// at the same time as the element's others, and must not block.
type Tapper interface {
	// Tap borrows each coded frame, before any queue can drop it.
	Tap(coded *buffers.Buffer)
	// Untap says that a stream's frames have turned out to be altered on their way to the element.
	// Its coded video would show something else, so no more of it comes.
	Untap(s buffers.Stream)
}

// A tap is one node's wish for coded video.
type tap struct {
	Tap
	node   *node
	tapper Tapper
	named  atomic.Pointer[route] // the one route, if Source is set; others are in their streams' slots
	closed atomic.Bool           // Source is set, and frames were found to be altered on their way to the node
}

// taps lists those of a pipeline and its branches.
type taps struct {
	all atomic.Pointer[[]*tap] // never changed in place
	mu  sync.Mutex             // held to replace the list
}

func (t *taps) list() []*tap {
	if all := t.all.Load(); all != nil {
		return *all
	}
	return nil
}

// startTap gives a node the tap that its rule asks for.
func (n *node) startTap(h *Host) {
	tapper, ok := h.element.(Tapper)
	if !ok || n.rule.Tap == nil {
		return
	}
	n.tap = &tap{Tap: *n.rule.Tap, node: n, tapper: tapper}
	taps := n.pipeline.taps
	taps.mu.Lock()
	defer taps.mu.Unlock()
	longer := append(slices.Clip(taps.list()), n.tap)
	taps.all.Store(&longer)
}

// removeBranch drops the taps of a branch that has ended.
func (t *taps) removeBranch(branch *Pipeline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(t.list()), func(tap *tap) bool { return tap.node.pipeline == branch })
	t.all.Store(&kept)
}

// IsTapped reports whether any element wants coded video. One that demuxes and decodes by itself then calls Share.
func (h *Host) IsTapped() bool { return len(h.node.pipeline.taps.list()) > 0 }

// Share lends a coded frame to the taps on its stream. What an element pushes is shared already.
func (h *Host) Share(coded *buffers.Buffer) {
	h.label(coded)
	Output{host: h}.share(coded)
}

func (o Output) share(coded *buffers.Buffer) {
	for _, t := range o.host.node.pipeline.taps.list() {
		if r := t.routeOf(streamOf(coded)); r != nil {
			r.offer(o, coded)
		}
	}
}

// routeOf returns the way of a stream's coded video to the tap, or nil if the tap is not for that stream.
func (t *tap) routeOf(s *stream) *route {
	if !s.origin.pipeline.feeds(t.node.pipeline) { // a slot would keep another branch alive after it has left
		return nil
	}
	if t.Source != "" {
		return t.namedRoute(s)
	}
	at := s.slotAt(t.node)
	at.mu.Lock()
	defer at.mu.Unlock()
	if at.route == nil && !at.ended {
		at.route = newRoute(t, s)
	}
	return at.route
}

func (t *tap) namedRoute(s *stream) *route {
	if s.origin.name != t.Source || s.name != t.Source || t.closed.Load() {
		return nil
	}
	if t.named.Load() == nil {
		t.named.CompareAndSwap(nil, newRoute(t, s))
	}
	return t.named.Load()
}

// tell calls one of the tapper's methods. A panic in it fails the stream.
func (t *tap) tell(s *stream, method func()) {
	err := t.node.guard(func() error {
		method()
		return nil
	})
	if err != nil {
		s.fail(err)
	}
}

// followTap shows a raw frame to the route of its coded video.
func (n *node) followTap(at *slot, raw *buffers.Buffer) {
	if n.tap == nil || raw.Flags.Has(buffers.EventsOnly) {
		return
	}
	if r := cmp.Or(n.tap.named.Load(), at.knownRoute()); r != nil {
		r.follow(raw)
	}
}

func (at *slot) knownRoute() *route {
	at.mu.Lock()
	defer at.mu.Unlock()
	return at.route
}

func (at *slot) endRoute() {
	if r := at.knownRoute(); r != nil {
		r.end()
	}
}

// endNamedRoute may be called on a nil tap.
func (t *tap) endNamedRoute() {
	if t == nil {
		return
	}
	if r := t.named.Load(); r != nil {
		r.end()
	}
}

// closeTaps stops the coded video of each tap downstream that would show what the node has altered in a stream's
// frames. It returns an error if one of those taps is required.
func (n *node) closeTaps(s *stream) (err error) {
	n.pipeline.mu.Lock()
	all := lineages{}
	all.spread(n, lineage{}.altered(n).through(n))
	n.pipeline.mu.Unlock()
	for _, t := range n.pipeline.taps.list() {
		isAltered := func(l lineage) bool { return l.changesFor(t.Source).by != nil }
		if !slices.ContainsFunc(all[t.node], isAltered) {
			continue
		}
		t.close(s)
		if t.Required {
			err = t.node.blame(errAltered(n, t.Source))
		}
	}
	return err
}

// close stops the coded video that stands for a stream's frames.
func (t *tap) close(s *stream) {
	var r *route
	if t.Source == "" {
		r = t.routeOf(s)
	} else {
		t.closed.Store(true)
		r = t.named.Load()
	}
	if r != nil {
		r.close()
	}
}

// addTapped sees that each source which an element taps gives coded frames, though nothing else needs them.
func (p *Pipeline) addTapped() error {
	for _, n := range slices.Clone(p.nodes) {
		if n.rule.Tap != nil && n.rule.Tap.Source != "" {
			if err := p.completeTapped(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// completeTapped ends the chain of the source that a node taps by name, with a depayloader if it gives RTP.
func (p *Pipeline) completeTapped(n *node) error {
	name := n.rule.Tap.Source
	source := p.byName[name]
	if source == nil || !source.isSource() {
		return n.blame(Invalidf("no source is named %q", name))
	}
	reason := "because " + n.name + " taps " + name
	if source.givesOnlySound() {
		sink := p.addDiscard(source, reason)
		sink.inputs[0].pad = "video_0"
	}
	last := source
	if l := source.videoLink(); l != nil && l.to.pipeline == p {
		last = l.to
	}
	for len(last.outputs) == 1 && last.outputs[0].to.pipeline == p {
		last = last.outputs[0].to
	}
	if last == source && last.offer.media() == buffers.WholeFile {
		const advice = `follow it with a demuxer, such as "! qtdemux"`
		return n.blame(Invalidf("%s gives a file, not its frames; %s", name, advice))
	}
	if last.outputs == nil && !last.isSink() && (last == source || last.offer.media() != buffers.RawVideo) {
		last = p.addDiscard(last, reason)
		source.isOnlyTapped = true
	}
	last.endsTap = last.isSink() && last.rule.Takes.IsAny()
	if last.endsTap && givesRTP(last.inputs[0]) {
		return p.addDepayloader(last.inputs[0], reason)
	}
	return nil
}

// givesOnlySound reports whether a source that has a pad for video, as rtspsrc has, is linked for its sound alone.
// It would then not play its video.
func (n *node) givesOnlySound() bool {
	return slices.Contains(n.rule.Pads, "video_%u") && n.outputs != nil && n.videoLink() == nil
}

// videoLink returns the first of the node's links that is not for sound, or nil.
func (n *node) videoLink() *link {
	for _, l := range n.outputs {
		if !strings.HasPrefix(l.pad, "audio") && (l.pad != "" || !l.to.leadsOnlyToSound()) {
			return l
		}
	}
	return nil
}

// leadsOnlyToSound reports whether each path from the node has an element that takes sound, and no pictures.
func (n *node) leadsOnlyToSound() bool {
	takes := func(media buffers.Caps) bool { return !n.rule.Takes.Intersect(media).IsEmpty() }
	if takes(rawSound) && !takes(rawVideo) {
		return true
	}
	leadsElsewhere := func(l *link) bool { return !l.to.leadsOnlyToSound() }
	return n.outputs != nil && !slices.ContainsFunc(n.outputs, leadsElsewhere)
}

// media returns the media type that is offered first.
func (o offer) media() string { return o.caps.Fixate(buffers.Format{}).Media }

// addDiscard ends a chain.
func (p *Pipeline) addDiscard(last *node, reason string) *node {
	sink, _ := p.newNode(named{element: &discard{}}) // it has no properties, and no name
	sink.reason = reason
	p.nodes = append(p.nodes, sink)
	_ = connect(end{node: last}, end{node: sink}) // neither is linked, unless it has pads
	return sink
}

type discard struct{}

func (*discard) Rule() Rule { return Rule{Uses: NoResults, Traits: Blind} }

func (*discard) Consume(*buffers.Buffer) error { return nil }

package pipeline

import (
	"fmt"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
)

// rememberedFormats bounds the formats that a link knows to be fine: a folder of photos has no end of them.
const rememberedFormats = 64

// settle checks a format that a stream has revealed or changed to, and adds a converter if one is needed and can help.
func (l *link) settle(f buffers.Format) error {
	// A frame that has no planes has met no pool, which would have checked this.
	if err := limit.FrameSide.Check(int64(max(f.Width, f.Height))); err != nil {
		return l.from.blame(err)
	}
	known := slices.Contains(l.settled, f)
	if !known && f.IsContainer() && l.leadsToDecoder() {
		if err := l.add("livedemux", "because "+l.from.name+" gives a container", false); err != nil {
			return l.to.blame(err)
		}
	}
	if !known && !l.to.rule.Takes.Accepts(f) {
		if err := l.convert(f); err != nil {
			return l.to.blame(err)
		}
	}
	p := l.from.pipeline
	p.mu.Lock()
	l.format = f
	p.mu.Unlock()
	if !known {
		l.settled = append(l.settled[max(len(l.settled)+1-rememberedFormats, 0):], f)
		p.log().Debug("format", "from", l.from.name, "to", l.to.name, "caps", f)
	}
	return nil
}

func (l *link) convert(f buffers.Format) error {
	given := offer{caps: f.Caps(), tensors: l.from.offer.tensors}
	if _, ok := given.into(l.to.rule); !ok {
		return invalid{l.mismatch(given)}
	}
	nearest := l.to.rule.Takes.Fixate(f)
	differs := func(field string) bool { return f.Field(field) != "" && f.Field(field) != nearest.Field(field) }
	for _, name := range converters {
		kind, err := KindNamed(name)
		if err != nil || l.follows(name) || !slices.ContainsFunc(RuleOf(kind.New()).Changes, differs) {
			continue
		}
		return l.add(name, fmt.Sprintf("because %s does not take %v", l.to.name, f), true)
	}
	return invalid{l.mismatch(given)}
}

// leadsToDecoder reports whether what the link carries goes to a decoder or a tap, and nowhere else, through elements
// that take anything. A container is then demuxed here, so that a queue on the way holds whole frames.
func (l *link) leadsToDecoder() bool {
	l.from.pipeline.mu.Lock()
	defer l.from.pipeline.mu.Unlock()
	n := l.to
	for n.rule.Takes.IsAny() && n.rule.Gives.IsAny() && len(n.outputs) == 1 {
		n = n.outputs[0].to
	}
	return n.rule.has(Decodes) || n.endsTap
}

// add puts an element into the link as data flows, and starts it. Converts says that its work is a copy of each frame.
func (l *link) add(kind, reason string, converts bool) error {
	n, err := l.addNode(kind, reason, converts)
	if n == nil {
		return err
	}
	defer n.mu.Unlock()
	if err != nil { // it is in the graph now, so it must refuse what comes
		n.host.Store(n.newHost(&inlet{}))
		n.host.Load().err.set(err)
		return err
	}
	return n.start() // with the graph unlocked, since Start may ask about it
}

// follows reports whether the planner has already put a converter of this kind before the link.
func (l *link) follows(kind string) bool {
	l.from.pipeline.mu.Lock()
	defer l.from.pipeline.mu.Unlock()
	for n := l.from; n.converts; n = n.inputs[0].from {
		if n.kind == kind {
			return true
		}
	}
	return false
}

// addNode returns the new node locked, so that no event reaches it before it has started.
func (l *link) addNode(kind, reason string, converts bool) (*node, error) {
	p, next := l.from.pipeline, l.to
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.splice(l, kind, reason)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	p.nodes = slices.Insert(p.nodes, slices.Index(p.nodes, next), n)
	n.thread, n.lane = l.from.thread, l.from.lane
	n.converts, n.offer = converts, l.from.offer.through(n.rule)
	return n, n.blame(n.stateNeed())
}

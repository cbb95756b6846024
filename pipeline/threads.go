package pipeline

import (
	"slices"

	"github.com/weft/weft/buffers"
)

// addDepayloaders lets a decoder that takes RTP have whole frames, so that the queue before it holds those.
func (p *Pipeline) addDepayloaders() error {
	for _, n := range slices.Clone(p.nodes) {
		if n.rule.has(Decodes) && givesRTP(n.inputs[0]) {
			if err := p.addDepayloader(n.inputs[0], "because "+n.name+" is given RTP"); err != nil {
				return err
			}
		}
	}
	return nil
}

func givesRTP(l *link) bool {
	return l.from.offer.caps.Intersect(l.to.rule.Takes).Fixate(buffers.Format{}).Media == buffers.RTP
}

func (p *Pipeline) addDepayloader(l *link, reason string) error {
	next := l.to
	depayloader, err := p.splice(l, "rtpdepay", reason)
	if err == nil {
		p.nodes = slices.Insert(p.nodes, slices.Index(p.nodes, next), depayloader)
	}
	return err
}

// mostCodedFrames is how many may wait for a live decoder, within the queue's bytes. A server may start with all of the
// group so far, which for a smart codec is minutes.
const mostCodedFrames = 8192

// addQueues puts a thread boundary wherever one is needed and the line has none: so that a live source is
// never kept from reading, a live decoder never from decoding, and one branch never waits for another.
// It leaves p.nodes to be sorted again.
func (p *Pipeline) addQueues() error {
	owed := map[*node]string{} // why what comes out of a node should change threads
	for _, n := range slices.Clone(p.nodes) {
		for _, l := range slices.Clone(n.inputs) {
			reason := owed[l.from]
			if reason == "" && n.rule.has(Decodes) && n.offer.live && l.followsQueueOfPackets() {
				reason = "so that what waits for " + n.name + " is whole frames"
			}
			switch {
			case reason == "" || n.queue != nil:
			case n.isQuick():
				owed[n] = reason
			default:
				queue, err := p.splice(l, "queue", reason)
				if err != nil {
					return err
				}
				p.nodes = append(p.nodes, queue)
				if n.rule.has(Decodes) && n.offer.live {
					queue.queue.MaxBuffers = mostCodedFrames
				}
			}
		}
		switch {
		case n.rule.has(Live):
			owed[n] = "so that " + n.name + " never waits"
		case len(n.outputs) > 1:
			owed[n] = "so that the branches of " + n.name + " run side by side"
		case n.rule.has(Decodes) && n.offer.live:
			owed[n] = "so that " + n.name + " keeps up"
		}
	}
	return nil
}

// followsQueueOfPackets reports whether the nearest queue before a link holds RTP. Such a queue cannot tell a decoder
// that is behind where to skip to.
func (l *link) followsQueueOfPackets() bool {
	n := l.from
	for n.queue == nil && len(n.inputs) == 1 {
		n = n.inputs[0].from
	}
	return n.queue != nil && n.offer.media() == buffers.RTP
}

// isQuick reports whether a node can run on the thread before it. A demuxer that is given a file reads all of it in one
// call, however quick it is with a camera's pieces.
func (n *node) isQuick() bool {
	takesFiles := !n.rule.Takes.IsAny() && n.rule.Takes.Accepts(buffers.Format{Media: buffers.WholeFile})
	mayReadFile := takesFiles && !n.offer.live
	return n.rule.has(Quick) && !n.isSink() && !mayReadFile
}

// numberThreads gives each node the thread that calls it, or that it pushes from if it has its own.
func (p *Pipeline) numberThreads() {
	threads := 0
	for i, n := range p.nodes {
		if n.inputs == nil || n.queue != nil {
			threads++
			n.thread = threads
		} else {
			n.thread, n.lane = n.inputs[0].from.thread, n.inputs[0].from.lane
		}
		if len(n.inputs) != 1 || n.queue != nil {
			n.lane = i + 1
		}
	}
}

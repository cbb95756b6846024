package pipeline

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
)

// counters is what one node has counted.
type counters struct {
	received, busy atomic.Int64
	progress       atomic.Uint64

	namedMu sync.Mutex
	named   map[string]int64
}

// A tally is the totals of one stream, or of all that a pipeline and its branches have had.
type tally struct {
	mu        sync.Mutex
	totals    Totals
	latencies histogram

	// A stream's frames.
	bySink      map[*node]int64
	mostAtASink int64
}

// Count adds to one of the element's counters in [Stats], and to that of a stream.
// A nil stream stands for the one that the element handled last, or for a source's own.
func (h *Host) Count(s buffers.Stream, counter string, n int) {
	counted, _ := s.(*stream)
	if counted == nil {
		counted = h.latest.Load()
	}
	h.node.count(counted, counter, int64(n))
}

// ReportDecoder tells the statistics and the plan what decodes the stream that the element handled last, and why.
func (h *Host) ReportDecoder(decoder, reason string) {
	s, n := h.latest.Load(), h.node
	if s == nil {
		return
	}
	s.tally.setDecoder(decoder, reason)
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	if n.decoders == nil {
		n.decoders = map[string]string{}
	}
	if _, isListed := n.decoders[s.name]; isListed || len(n.decoders) < openSources {
		n.decoders[s.name] = fmt.Sprintf("the decoder of %s is %s: %s", s.name, decoder, reason)
	}
}

// Progress tells what share of its input a source has read, from 0 to 1.
func (h *Host) Progress(share float64) { h.node.progress.Store(math.Float64bits(share)) }

// count adds to a counter of the node, of a stream if that is not nil, and of the pipelines that those are part of.
func (n *node) count(s *stream, counter string, amount int64) {
	n.namedMu.Lock()
	if n.named == nil {
		n.named = map[string]int64{}
	}
	n.named[counter] += amount
	n.namedMu.Unlock()

	p := n.pipeline
	if s != nil {
		p = s.owner
		s.tally.add(counter, amount)
	} else if n.isSource() {
		p.tallyOf(n.name).add(counter, amount)
	}
	for ; p != nil; p = p.parent {
		p.tally.add(counter, amount)
	}
}

// countDelivery counts a buffer that a sink is done with.
func (s *stream) countDelivery(sink *node, b *buffers.Buffer) {
	if strings.HasPrefix(b.Format.Media, "application/") { // packets and pieces of files are not frames
		return
	}
	latency, frames := time.Since(b.Arrived), s.tally.newFrames(sink)
	s.tally.addFrames(frames, latency)
	for p := s.owner; p != nil; p = p.parent {
		p.tally.addFrames(frames, latency)
	}
}

// newFrames counts a frame at a sink. It returns 1 if no other sink has got as many, and otherwise 0.
func (t *tally) newFrames(sink *node) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySink == nil {
		t.bySink = map[*node]int64{}
	}
	t.bySink[sink]++
	if t.bySink[sink] <= t.mostAtASink {
		return 0
	}
	t.mostAtASink++
	return 1
}

func (t *tally) addFrames(frames int64, latency time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.totals.Frames += frames
	t.latencies.add(latency)
}

func (t *tally) add(counter string, n int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch counter {
	case Dropped:
		t.totals.Dropped += n
	case Copies:
		t.totals.Copies += n
	case PacketsLost:
		t.totals.PacketsLost += n
	case Uploads:
		t.totals.Uploads += n
	case Downloads:
		t.totals.Downloads += n
	case FrameUploads:
		t.totals.FrameUploads += n
		t.totals.Uploads += n
	case FrameDownloads:
		t.totals.FrameDownloads += n
		t.totals.Downloads += n
		t.totals.Copies += n
	case Reconnects:
		t.totals.Reconnects += n
	}
}

func (t *tally) read() Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	totals := t.totals
	totals.Latency = t.latencies.latency()
	return totals
}

// tallyOf returns the tally that Stats shows under a name. It outlasts its stream, so that Stats has it at the end.
func (p *Pipeline) tallyOf(name string) *tally {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tallies[name] == nil {
		p.tallies[name] = &tally{}
	}
	return p.tallies[name]
}

package pipeline

import (
	"maps"
	"math"
	"time"
)

// The counters, for [Host.Count], that [Totals] adds up.
const (
	Dropped     = "dropped"      // buffers discarded to keep up
	Copies      = "copies"       // full-size passes over a frame or tensor that no element was asked for
	Corrupt     = "corrupt"      // frames that could not be decoded; only an element has this count
	PacketsLost = "packets_lost" // packets that never came, or came too late
	Reconnects  = "reconnects"   // times that a source has connected again

	Uploads        = "uploads"         // transfers of tensors to a device
	Downloads      = "downloads"       // transfers of tensors from a device
	FrameUploads   = "frame_uploads"   // uploads of frames, which the totals also count as uploads
	FrameDownloads = "frame_downloads" // downloads of frames, which the totals also count as downloads and as copies
)

// Stats is what a pipeline has done so far.
type Stats struct {
	Totals
	Sources  map[string]Totals       `json:"sources"`
	Elements map[string]ElementStats `json:"elements"`
	// Progress is the share of its files that the pipeline has read, from 0 to 1. It stays 0 if no source can tell.
	Progress float64 `json:"-"`
	// Live is whether any source is live. One that has called [Output.MarkAsFile] is not.
	Live bool `json:"-"`
	// Started is whether every element has started. An error before that came from no data.
	Started bool `json:"-"`
}

// Totals covers one source, or all.
type Totals struct {
	// Online is whether the source's frames are coming, or for all, whether any are. See [buffers.Stream.Online].
	Online bool `json:"-"`
	// Err is why the source has failed, or nil. It has no secret in it. The totals of all have none.
	Err error `json:"-"`
	// Frames is those that reached a sink; with several sinks, the one that got most.
	Frames         int64 `json:"frames"`
	Dropped        int64 `json:"dropped"`
	Copies         int64 `json:"copies"`
	Uploads        int64 `json:"uploads"`
	Downloads      int64 `json:"downloads"`
	FrameUploads   int64 `json:"frame_uploads"`
	FrameDownloads int64 `json:"frame_downloads"`
	PacketsLost    int64 `json:"packets_lost"`
	Reconnects     int64 `json:"reconnects"`
	// Decoder is "software", or the device that decodes the source's video, and DecoderReason says why.
	// The totals of all have neither.
	Decoder       string `json:"decoder,omitempty"`
	DecoderReason string `json:"decoder_reason,omitempty"`
	// Watching is how the source's decoder finds motion, if it may sleep. The totals of all have none.
	Watching Watching `json:"watching,omitempty"`
	// Latency runs from the arrival of a frame's last byte until a sink is done with it.
	Latency Latency `json:"latency_ms"`
}

// Latency holds percentiles, in milliseconds, to within 3%.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

// ElementStats covers one element.
type ElementStats struct {
	// Buffers is those that it received.
	Buffers int64 `json:"buffers"`
	// Time is the milliseconds that it spent on them. The first element of a fused run has the time of all.
	Time     float64          `json:"time_ms"`
	Counters map[string]int64 `json:"counters,omitempty"`
}

// Stats returns the statistics so far. It may be called at any time.
func (p *Pipeline) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := Stats{
		Totals: p.tally.read(), Started: p.running.Load(),
		Sources: map[string]Totals{}, Elements: map[string]ElementStats{},
	}
	files := 0
	for _, n := range p.family() {
		if !is[*inlet](n.element) {
			s.Elements[n.name] = n.stats()
		}
		s.Live = s.Live || n.rule.has(Live|Open) && !n.hasMetFile.Load()
		if n.isSource() {
			s.Sources[n.name] = Totals{}
		}
		if n.isSource() && !n.rule.has(Live) {
			s.Progress += math.Float64frombits(n.progress.Load())
			files++
		}
	}
	s.Progress /= float64(max(files, 1))
	p.readTallies(s.Sources)
	for _, source := range s.Sources {
		s.Online = s.Online || source.Online
	}
	return s
}

func (p *Pipeline) readTallies(into map[string]Totals) {
	for name, t := range p.tallies {
		into[name] = t.read()
	}
	for s := range p.streams {
		if !s.Online() {
			continue
		}
		setOnline(into, s.name)
		if s.origin.isSource() { // one such as shmsrc has no stream under its own name
			setOnline(into, s.origin.name)
		}
	}
	for _, b := range p.branches {
		b.readTallies(into)
	}
}

func setOnline(sources map[string]Totals, name string) {
	totals := sources[name]
	totals.Online = true
	totals.Err = nil // that was an earlier stream's of the same name
	sources[name] = totals
}

// fail keeps the error of a stream or source, for [Totals].
func (t *tally) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.totals.Err = err
}

func (t *tally) setWatching(way Watching) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.totals.Watching = way
}

func (t *tally) setDecoder(decoder, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.totals.Decoder = decoder
	t.totals.DecoderReason = reason
}

func (n *node) stats() ElementStats {
	n.namedMu.Lock()
	defer n.namedMu.Unlock()
	busy := time.Duration(max(n.busy.Load(), 0))
	e := ElementStats{Buffers: n.received.Load(), Counters: map[string]int64{}}
	e.Time = float64(busy.Microseconds()) / 1000
	maps.Copy(e.Counters, n.named)
	return e
}

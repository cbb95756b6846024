package pipeline

import (
	"context"
	"sync"
	"time"
)

const (
	// explainWait is how long Explain waits for a live source to reveal its format.
	explainWait = 3 * time.Second
	// explainWatchWait is how long it waits for a decoder to find out how it can sleep. That may take two key frames.
	explainWatchWait = 12 * time.Second
)

// Explain runs the pipeline until a buffer has reached each sink, and returns the plan. The sinks are not
// started, so nothing is written. If a live source is silent for three seconds, it returns what is known without it.
// A decoder that may sleep is given some seconds more, to find out how it will watch its stream.
func (p *Pipeline) Explain(ctx context.Context) (Plan, error) {
	if err := p.claim(); err != nil {
		return Plan{}, err
	}
	dry := &dryRun{waiting: map[*node]bool{}, stop: p.Stop}
	for _, n := range p.snapshot() {
		if n.isSink() {
			dry.waiting[n] = true
		}
	}
	p.dryRun = dry
	err := p.run(ctx)
	return p.Plan(), err
}

// IsExplaining reports whether the pipeline runs only for [Pipeline.Explain], so that the element must store nothing.
func (h *Host) IsExplaining() bool { return h.node.pipeline.dryRun != nil }

// A dryRun stops the pipeline once it has learnt all that it can. It is nil in a real run, where it does nothing.
type dryRun struct {
	stop func()

	mu      sync.Mutex
	waiting map[*node]bool
	timer   *time.Timer
	isLong  bool // the timer has been put off for a decoder
}

// begin must come before data flows.
func (d *dryRun) begin() (end func() bool) {
	d.timer = time.AfterFunc(explainWait, d.stop)
	return d.timer.Stop
}

// awaitWatching keeps the run going until a decoder has reported how it watches its stream.
func (d *dryRun) awaitWatching(decoder *node) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting[decoder] = true
	if !d.isLong {
		d.isLong = true
		d.timer.Reset(explainWatchWait)
	}
}

func (d *dryRun) reached(n *node) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.waiting, n)
	if len(d.waiting) == 0 {
		d.stop()
	}
}

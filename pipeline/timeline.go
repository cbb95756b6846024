package pipeline

import (
	"bufio"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// A recorder writes the timeline in Chrome's trace format. A stretch is an element's own work: it ends where it pushes.
type recorder struct {
	began time.Time

	mu  sync.Mutex
	out *bufio.Writer
}

type traceEvent struct {
	Name     string         `json:"name"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"` // microseconds
	Duration float64        `json:"dur,omitempty"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args"`
}

func (p *Pipeline) beginTimeline() *recorder {
	if p.Timeline == nil {
		return nil
	}
	t := &recorder{began: time.Now(), out: bufio.NewWriter(p.Timeline)}
	t.write("[", traceEvent{Name: "process_name", Phase: "M", Args: map[string]any{"name": "pipeline"}})
	named := map[int]bool{}
	for _, n := range p.snapshot() {
		if !named[n.lane] {
			named[n.lane] = true
			args := map[string]any{"name": "from " + n.name}
			t.write(",", traceEvent{Name: "thread_name", Phase: "M", Thread: n.lane, Args: args})
		}
		if n.leadsFusion() && !n.fusion.needsTurn() {
			args := map[string]any{"name": "the device of " + n.name}
			t.write(",", traceEvent{Name: "thread_name", Phase: "M", Thread: n.deviceLane(), Args: args})
		}
	}
	return t
}

func (t *recorder) write(separator string, e traceEvent) {
	text, _ := json.Marshal(e) // it holds nothing that cannot be
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(t.out, "%s\n%s", separator, text)
}

func (t *recorder) end(p *Pipeline) {
	if t == nil {
		return
	}
	fmt.Fprintln(t.out, "\n]")
	if err := t.out.Flush(); err != nil {
		p.fail(fmt.Errorf("writing the timeline: %w", err))
	}
}

func (n *node) resume(at time.Time) {
	if t := n.pipeline.timeline; t != nil {
		n.resumed.Store(int64(at.Sub(t.began)))
	}
}

// pause ends a stretch. What only waits has none, nor have the later members of a fused run.
func (n *node) pause(b *buffers.Buffer) {
	t := n.pipeline.timeline
	if t == nil || n.rule.has(Live) || n.fusion != nil && !n.leadsFusion() {
		return
	}
	n.record(n.lane, t.began.Add(time.Duration(n.resumed.Load())), time.Now(), b)
}

// record writes a stretch of the node's work on a buffer, if there is a timeline.
func (n *node) record(lane int, start, end time.Time, b *buffers.Buffer) {
	t := n.pipeline.timeline
	if t == nil || end.Sub(start) < shortestStretch {
		return
	}
	e := traceEvent{
		Name: n.name, Phase: "X", Thread: lane,
		Start: float64(start.Sub(t.began)) / 1e3, Duration: float64(end.Sub(start)) / 1e3,
		Args: map[string]any{"source": b.Source, "frame": b.Frame},
	}
	if n.fusion != nil && n != n.fusion.last() {
		e.Name += " to " + n.fusion.last().name
	}
	t.write(",", e)
}

// deviceLane returns the lane for what a fused run computes while its thread goes on.
func (n *node) deviceLane() int { return firstDeviceLane + n.fusion.number }

// firstDeviceLane is past the lane of any thread.
const firstDeviceLane = 1_000_000

// shortestStretch leaves out what is only a call passing through.
const shortestStretch = 2 * time.Microsecond

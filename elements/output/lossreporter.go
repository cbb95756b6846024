package output

import (
	"fmt"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// undelivered counts the messages that are lost.
const undelivered = "undelivered"

// A lossReporter counts and logs what becomes of all a sink's messages, so that twenty cameras tell of an outage once.
type lossReporter struct {
	host    *pipeline.Host
	peer    string // what the messages go to, such as "the broker"
	address string

	mu        sync.Mutex
	progress  time.Time // when a message last left for good
	outage    error     // why the peer is away, if it is
	lost      int
	firstLoss error
	warned    map[string]bool // the reasons for a loss that were logged
}

func newLossReporter(h *pipeline.Host, peer, address string) *lossReporter {
	return &lossReporter{host: h, peer: peer, address: address, warned: map[string]bool{}}
}

func (r *lossReporter) delivered(source buffers.Stream, counter string) {
	r.host.Count(source, counter, 1)
	r.progressed()
}

func (r *lossReporter) progressed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = time.Now()
}

// stalledFor returns how long no message has left, counted from since at the earliest.
func (r *lossReporter) stalledFor(since time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(time.Since(since), time.Since(r.progress))
}

// dropped counts messages that will never be delivered, while the pipeline goes on. Each reason is logged once.
func (r *lossReporter) dropped(source buffers.Stream, n int, reason error, attributes ...any) {
	r.abandoned(source, n, reason)
	r.mu.Lock()
	defer r.mu.Unlock()
	why := reason.Error()
	if r.warned[why] {
		return
	}
	r.warned[why] = true
	attributes = append([]any{"source", source.Name()}, attributes...)
	r.host.Log().Warn("a message was dropped, as "+why+"; all such are counted as "+undelivered, attributes...)
}

// abandoned counts messages that will never be delivered.
func (r *lossReporter) abandoned(source buffers.Stream, n int, reason error) {
	r.host.Count(source, undelivered, n)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost == 0 {
		r.firstLoss = reason
	}
	r.lost += n
}

func (r *lossReporter) disconnected(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	beganRefusing := isError[refusedError](err) && !isError[refusedError](r.outage)
	if r.outage == nil || beganRefusing {
		text := r.peer + " at " + r.address + " cannot be reached; messages wait while it is tried again"
		r.host.Log().Warn(text, "cause", err)
	}
	r.outage = err
}

func (r *lossReporter) connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outage != nil {
		r.host.Log().Info(r.peer + " at " + r.address + " is back")
	}
	r.outage = nil
}

// stallReason returns the reason for giving up on the peer.
func (r *lossReporter) stallReason(timeout time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outage != nil {
		return fmt.Errorf("%s took none for %v (%w)", r.peer, timeout, r.outage)
	}
	return fmt.Errorf("%s took none for %v", r.peer, timeout)
}

// loss returns an error if any message was not delivered.
func (r *lossReporter) loss() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.lost {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("1 message was not delivered to %s: %w", r.address, r.firstLoss)
	}
	return fmt.Errorf("%d messages were not delivered to %s; the first because %w", r.lost, r.address, r.firstLoss)
}

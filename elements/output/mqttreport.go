package output

import (
	"fmt"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// The counters of mqttsink.
const published, undelivered = "published", "undelivered"

// An mqttReport counts and logs for all the publishers of a sink, so that twenty cameras tell of an outage once.
type mqttReport struct {
	host    *pipeline.Host
	address string

	mu        sync.Mutex
	progress  time.Time // when a message last left for good
	outage    error     // why the broker is away, if it is
	lost      int
	firstLoss error
	warned    map[string]bool // the reasons for a loss that were logged
}

func (r *mqttReport) delivered(source buffers.Stream) {
	r.host.Count(source, published, 1)
	r.progressed()
}

func (r *mqttReport) progressed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = time.Now()
}

// stalledFor returns how long no message has left, counted from since at the earliest.
func (r *mqttReport) stalledFor(since time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(time.Since(since), time.Since(r.progress))
}

// dropped counts messages that will never be delivered, while the pipeline goes on. Each reason is logged once.
func (r *mqttReport) dropped(source buffers.Stream, n int, reason error, attributes ...any) {
	r.abandoned(source, n, reason)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.warned[reason.Error()] {
		r.warned[reason.Error()] = true
		r.host.Log().Warn("a message was dropped, as "+reason.Error()+"; all such are counted as "+undelivered,
			append([]any{"source", source.Name()}, attributes...)...)
	}
}

// abandoned counts messages that will never be delivered.
func (r *mqttReport) abandoned(source buffers.Stream, n int, reason error) {
	r.host.Count(source, undelivered, n)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost == 0 {
		r.firstLoss = reason
	}
	r.lost += n
}

func (r *mqttReport) disconnected(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outage == nil || isError[refusedError](err) && !isError[refusedError](r.outage) {
		r.host.Log().Warn("the broker at "+r.address+" cannot be reached; messages wait while it is tried again",
			"cause", err)
	}
	r.outage = err
}

func (r *mqttReport) connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outage != nil {
		r.host.Log().Info("the broker at " + r.address + " is back")
	}
	r.outage = nil
}

// stall returns the reason for giving up on the broker.
func (r *mqttReport) stall(patience time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outage != nil {
		return fmt.Errorf("the broker took none for %v (%w)", patience, r.outage)
	}
	return fmt.Errorf("the broker took none for %v", patience)
}

// loss returns an error if any message was not delivered.
func (r *mqttReport) loss() error {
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

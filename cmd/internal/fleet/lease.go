package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/weft/weft/internal/statefile"
)

const (
	// DefaultHeartbeat is how often a worker tells Temporal that it still runs a pipeline or a file.
	DefaultHeartbeat = time.Second
	// LongestHeartbeat bounds that period, since a worker hears of a stop or a change only at a heartbeat.
	LongestHeartbeat = 5 * time.Minute
	// beatsInLease is how many heartbeats may be missed before Temporal gives an activity to another worker.
	beatsInLease = 6
	// callTime bounds a worker's wait for an answer from Temporal.
	callTime = 3 * time.Second
)

// A lease is a worker's right to one attempt of an activity.
type lease struct {
	worker *worker
	info   activity.Info
	began  time.Time // by this machine's clock
	beat
	refusalsSent int // how many refused logins Temporal has heard of
	statesSent   statefile.Copies
}

// A leaseState is what Temporal says of a lease.
type leaseState int

const (
	held    leaseState = iota // or Temporal cannot be asked
	lapsed                    // the attempt is over, by time or with its workflow
	revoked                   // someone has cancelled, paused or reset it
)

func (w *worker) leaseOf(ctx context.Context, attemptsBefore int64) *lease {
	l := &lease{worker: w, info: activity.GetInfo(ctx), began: time.Now()}
	_ = activity.GetHeartbeatDetails(ctx, &l.beat) // the first attempt has none
	l.Worker = w.identity
	l.Attempt = attemptsBefore + int64(l.info.Attempt)
	l.Frames = 0
	l.Sources = l.refusedLogins() // the rest was only true of the last attempt
	l.refusalsSent = len(l.Sources)
	l.statesSent = l.States
	return l
}

// serverTime returns the time by Temporal's clock, from which this machine's may differ.
func (l *lease) serverTime() time.Time { return l.info.StartedTime.Add(time.Since(l.began)) }

// renew sends a heartbeat. It does not use activity.RecordHeartbeat, which holds heartbeats back for most of the lease,
// and cancels the activity when one fails to arrive.
func (l *lease) renew() leaseState {
	w := l.worker
	ctx, cancel := context.WithTimeout(context.Background(), callTime)
	defer cancel()
	err := w.client.RecordActivityHeartbeat(ctx, l.info.TaskToken, l.beat)
	answer := held
	switch {
	case isNotFound(err):
		answer = lapsed
	case isRevoked(err):
		answer = revoked
	case err != nil:
		if !w.disconnected.Swap(true) {
			w.log.Warn("Temporal does not answer; the pipelines run on", "cause", err)
		}
		return held
	}
	l.refusalsSent = len(l.refusedLogins())
	l.statesSent = l.States
	if w.disconnected.Swap(false) {
		w.log.Info("Temporal answers again")
	}
	return answer
}

func isRevoked(err error) bool {
	return temporal.IsCanceledError(err) ||
		errors.Is(err, activity.ErrActivityPaused) ||
		errors.Is(err, activity.ErrActivityReset)
}

// hasNews reports whether a login was refused, or a state has changed, that the next attempt would not know of.
func (l *lease) hasNews() bool {
	return len(l.refusedLogins()) > l.refusalsSent || !maps.EqualFunc(l.States, l.statesSent, slices.Equal)
}

// keep renews the lease until done is closed, or it is no longer held. Update brings each heartbeat up to date.
func (l *lease) keep(done <-chan struct{}, update func(*beat)) leaseState {
	period := l.info.HeartbeatTimeout / beatsInLease
	due := time.Now().Add(period)
	for {
		select {
		case <-done:
			update(&l.beat)
			return held
		case <-time.After(min(time.Until(due), DefaultHeartbeat)):
		}
		update(&l.beat)
		if time.Now().Before(due) && !l.hasNews() { // that cannot wait for a long period to end
			continue
		}
		if answer := l.renew(); answer != held {
			return answer
		}
		due = time.Now().Add(period)
	}
}

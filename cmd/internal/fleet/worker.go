package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
)

const (
	// drainTime is how long a pipeline may take to drain before it is aborted.
	drainTime = 20 * time.Second
	// handOverTime is how long a drained worker tries to tell Temporal so.
	handOverTime = 3 * time.Second
)

type worker struct {
	*Fleet
	stopping     context.Context
	slots        int
	disconnected atomic.Bool // from Temporal
	busy         sync.WaitGroup
	refusals     recentRefusals
	pollers      pollerCache

	mu      sync.Mutex
	taken   int                      // of the slots
	running map[string]*pipelineTask // by name
}

// Work runs up to so many pipelines until ctx is done. It then drains them, and hands them over.
func (f *Fleet) Work(ctx context.Context, slots int) error {
	stopping, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &worker{Fleet: f, stopping: stopping, slots: slots, running: map[string]*pipelineTask{}}
	poller := sdk.New(f.client, f.queue, sdk.Options{
		MaxConcurrentActivityExecutionSize: slots,
		// Each open poll of a machine that has lost power swallows a pipeline for one more lease.
		MaxConcurrentActivityTaskPollers: 1,
		DisableEagerActivities:           true, // they would pile up on whichever worker runs the workflows
		WorkerStopTimeout:                drainTime + handOverTime,
		DeadlockDetectionTimeout:         6 * time.Second, // the cores are busy by design
		OnFatalError:                     stop,
	})
	registerWorkflows(poller)
	poller.RegisterActivityWithOptions(w.runPipeline, activity.RegisterOptions{Name: pipelineActivity})
	poller.RegisterActivityWithOptions(w.processFile, activity.RegisterOptions{Name: fileActivity})
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot start the worker: %w", err)
	}
	f.log.Info("ready", "worker", f.identity, "slots", slots, "queue", f.queue)

	<-stopping.Done()
	f.log.Info("draining, and handing over; interrupt again to abort")
	polling, pollerStopped := context.WithCancel(context.Background())
	go func() {
		defer pollerStopped()
		poller.Stop()
	}()
	w.mu.Lock()
	w.slots = 0
	w.mu.Unlock()
	w.busy.Wait()
	pause(polling, handOverTime)
	if ctx.Err() == nil {
		return context.Cause(stopping)
	}
	return nil
}

// takeSlot needs the lock.
func (w *worker) takeSlot() bool {
	if w.taken >= w.slots {
		return false
	}
	w.taken++
	w.busy.Add(1)
	return true
}

// freeSlot needs the lock.
func (w *worker) freeSlot() {
	w.taken--
	w.busy.Done()
}

// errReleased ends an attempt, so that the next begins at once.
var errReleased = outcome(movedType, "the worker has let it go", temporal.ApplicationErrorOptions{})

// noRoom declines an attempt. The SDK counts slots too, but not those of pipelines that have outlived their leases.
// The delay is random, or two workers could each be offered the other's pipeline for ever.
func noRoom() error {
	options := temporal.ApplicationErrorOptions{NextRetryDelay: rand.N(2 * time.Second)}
	return outcome(movedType, "the worker has no room for it", options)
}

// outcome is an activity's error, which the SDK need not log.
func outcome(kind, message string, options temporal.ApplicationErrorOptions) error {
	options.Category = temporal.ApplicationErrorCategoryBenign
	return temporal.NewApplicationErrorWithOptions(message, kind, options)
}

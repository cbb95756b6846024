package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/temporal"

	sinks "github.com/weft/weft/elements/output"
	"github.com/weft/weft/internal/statefile"
	"github.com/weft/weft/pipeline"
)

const (
	// A pipeline that fails waits a second, and then twice as long each time, up to longestWait.
	longestWait = 30 * time.Second
	// steadyTime is how long it must run for that to start afresh.
	steadyTime = time.Minute
	// untilApplied is the wait of a pipeline that no further attempt can mend. It holds no slot meanwhile.
	untilApplied = 50 * 365 * 24 * time.Hour
)

// A pipelineTask is a named pipeline in one of a worker's slots.
//
// It can outlive its activity. When Temporal returns from an outage every lease has lapsed, though no pipeline has
// moved, and stopping them all would lose video for nothing. So a pipeline whose lease has lapsed runs on. If Temporal
// gives the next attempt to the same worker, that attempt adopts it. If another worker gets it, this one is stopped.
type pipelineTask struct {
	pipelineJob
	run      string // of its workflow
	began    time.Time
	attempt  atomic.Int64
	pipeline atomic.Pointer[pipeline.Pipeline]
	stopping context.Context
	stop     context.CancelFunc
	done     chan struct{}
	refused  map[string]sourceTrouble // the logins that earlier attempts were refused
	played   []string                 // the sources that have given frames in earlier attempts
	states   *statefile.Carrier
	warnings sync.Map // see warningRecorder

	err error // once it is done: errReleased, unless it ended by itself
}

// runPipeline is the activity that makes one attempt at a named pipeline. It starts the pipeline, or adopts the one
// that is still running, and sends heartbeats until that ends or the lease is lost.
func (w *worker) runPipeline(ctx context.Context, job pipelineJob) (beat, error) {
	l := w.leaseOf(ctx, job.AttemptsBefore)
	if l.States == nil {
		l.States = job.States
	}
	run := l.info.WorkflowExecution.RunID
	if r, refuses := w.refusals.find(run, file{}); refuses && !w.haveAllRefused(l, l.Refusals.with(r)) {
		return beat{}, w.handOver(l, r)
	}
	w.refusals.forget(run, file{})
	l.Refusals = l.Refusals.without(w.identity)

	t, adopted := w.admit(job, run, l.beat)
	if t == nil {
		return beat{}, noRoom()
	}
	l.Frames = t.stats().Frames
	l.States = t.states.Copies()
	t.noteSources(&l.beat)
	answer := l.renew() // which tells the last owner that it has moved
	if !adopted {
		if answer != held {
			t.stop()
		}
		go w.runToEnd(t)
	}
	if answer == held {
		answer = l.keep(t.done, t.update)
	}
	switch answer {
	case lapsed:
		go w.stopOnceMoved(t, l.Attempt)
		return beat{}, errReleased
	case revoked:
		t.stop()
		<-t.done
		l.States = t.states.Copies()
	}
	if errors.Is(t.err, errReleased) && l.hasNews() {
		l.renew()
	}
	if t.err == nil || errors.Is(t.err, errReleased) {
		return l.beat, t.err
	}
	return beat{}, w.pipelineFailed(l, t)
}

// pipelineFailed ends an attempt, and says when the next is due.
func (w *worker) pipelineFailed(l *lease, t *pipelineTask) error {
	message := reason(t.err, t.Line)
	if fault, isWorkers := errors.AsType[workerFault](t.err); isWorkers {
		r := w.refusalOf(fault, t.Line)
		w.refusals.add(t.run, r)
		l.Refusals = l.Refusals.with(r)
		if !w.haveAllRefused(l, l.Refusals) {
			return w.handOver(l, r)
		}
		message = l.Refusals.message()
	}
	wait := t.retryDelay(l.beat)
	l.Setbacks++
	l.renew()
	return outcome(failedType, message, temporal.ApplicationErrorOptions{NextRetryDelay: wait})
}

// handOver leaves a pipeline that this worker cannot run to those that have not tried it. The first retries come
// quickly, while this worker does not poll. If it is still offered the pipeline again and again, the others are full,
// so the retries slow down.
func (w *worker) handOver(l *lease, r refusal) error {
	wait := backOff(pollPause/8, l.Handovers)
	if wait < pollPause {
		w.pollDelay.set(pollPause)
	}
	l.Handovers++
	l.Refusals = l.Refusals.with(r)
	l.renew()
	return outcome(failedType, r.Reason, temporal.ApplicationErrorOptions{NextRetryDelay: wait})
}

func backOff(first time.Duration, failures int) time.Duration {
	return min(first<<min(failures, 10), longestWait)
}

// admit returns the pipeline for an attempt: the one of an earlier attempt if that can be adopted, or else a new one.
// It returns nil if no slot is free, or if another of that name has yet to drain.
func (w *worker) admit(job pipelineJob, run string, first beat) (t *pipelineTask, adopted bool) {
	attempt := first.Attempt
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.running[job.Name]; old != nil {
		canAdopt := old.run == run && old.attempt.Load() < attempt && old.stopping.Err() == nil
		if !canAdopt {
			return nil, false
		}
		w.log.Info("kept", "pipeline", job.Name, "attempt", attempt)
		old.attempt.Store(attempt)
		return old, true
	}
	if !w.takeSlot() {
		return nil, false
	}
	t = &pipelineTask{pipelineJob: job, run: run, began: time.Now(), done: make(chan struct{})}
	t.stopping, t.stop = context.WithCancel(w.stopping)
	t.attempt.Store(attempt)
	t.refused = first.refusedLogins()
	t.played = first.Played
	t.states = statefile.NewCarrier(job.Name, first.States)
	w.running[job.Name] = t
	return t, false
}

// runToEnd builds and runs a pipeline, and then frees its slot.
func (w *worker) runToEnd(t *pipelineTask) {
	log := w.log.With("pipeline", t.Name)
	files := recordings{attempt: t.attempt.Load()}
	p, err := files.build(t.Line, placeholders{"attempt": strconv.FormatInt(files.attempt, 10)})
	if err == nil {
		err = t.recallLogins(p)
	}
	if err == nil && t.stopping.Err() == nil {
		log.Info("started", "attempt", t.attempt.Load())
		p.Log = slog.New(warningRecorder{Handler: log.Handler(), latest: &t.warnings})
		t.pipeline.Store(p)
		err = t.runUntilStopped(p)
	}
	files.release()
	if err != nil {
		log.Error("failed", "cause", reason(err, t.Line))
		err = classify(err, p, t.Line)
	} else {
		log.Info("stopped", "frames", t.stats().Frames)
	}
	t.err = err
	if t.stopping.Err() != nil {
		t.err = errReleased
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	t.stop()
	delete(w.running, t.Name)
	w.freeSlot()
	close(t.done)
}

func (t *pipelineTask) runUntilStopped(p *pipeline.Pipeline) error {
	ctx := sinks.WithAttempt(context.Background(), &t.attempt)
	ctx, abort := context.WithCancel(statefile.WithCarrier(ctx, t.states))
	defer abort()
	defer context.AfterFunc(t.stopping, func() {
		p.Stop()
		pause(ctx, drainTime)
		abort()
	})()
	err := p.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("it was aborted, as it had not drained after %v", drainTime)
	case err == nil && t.stopping.Err() == nil && p.Stats().Live:
		return errors.New("its live source has ended")
	}
	return err
}

// update notes the frames, sources and states, and forgets the failures of a pipeline that has run well since.
func (t *pipelineTask) update(b *beat) {
	b.States = t.states.Copies()
	b.Frames = t.stats().Frames
	t.noteSources(b)
	if time.Since(t.began) > steadyTime && hasStarted(t.pipeline.Load()) {
		b.Setbacks, b.Refusals, b.Handovers = 0, nil, 0
	}
}

func (t *pipelineTask) stats() pipeline.Stats {
	if p := t.pipeline.Load(); p != nil {
		return p.Stats()
	}
	return pipeline.Stats{}
}

// stopOnceMoved watches a pipeline whose lease has lapsed, until it is adopted. It stops the pipeline if that runs
// elsewhere first, or is no longer wanted.
func (w *worker) stopOnceMoved(t *pipelineTask, attempt int64) {
	for t.attempt.Load() == attempt {
		r, err := w.lookUp(t.stopping, t.Name)
		isSuperseded := !r.open || r.run != t.run || r.last.Attempt > attempt
		w.mu.Lock() // so that admit cannot adopt it between the check and the stop
		if err == nil && isSuperseded && t.attempt.Load() == attempt {
			t.stop()
		}
		w.mu.Unlock()
		if !pause(t.stopping, retryEvery) {
			return
		}
	}
}

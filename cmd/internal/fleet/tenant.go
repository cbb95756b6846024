package fleet

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/pipeline"
)

const (
	// A pipeline that fails waits a second, and then twice as long each time, up to longestWait.
	longestWait = 30 * time.Second
	// steadyTime is how long it must run for that to start afresh.
	steadyTime = time.Minute
)

// A tenant is a named pipeline in one of a worker's slots. It can outlive its activity: when Temporal returns from
// an outage, every lease has lapsed, though nothing has moved. It then runs on until it has, or the next attempt adopts it.
type tenant struct {
	pipelineJob
	run      string // of its workflow
	began    time.Time
	attempt  atomic.Int64
	pipeline atomic.Pointer[pipeline.Pipeline]
	leaving  context.Context
	leave    context.CancelFunc
	done     chan struct{}

	err error // once it is done: errLetGo, unless it ended by itself
}

func (w *worker) runPipeline(ctx context.Context, job pipelineJob) (beat, error) {
	l := w.leaseOf(ctx, job.AttemptsBefore)
	run := l.info.WorkflowExecution.RunID
	if r, refuses := w.refusals.find(run, file{}); refuses && !w.haveAllRefused(l, l.Refusals.with(r)) {
		return beat{}, w.handOver(l, r)
	}
	w.refusals.forget(run, file{})
	l.Refusals = l.Refusals.without(w.identity)

	t, adopted := w.admit(job, run, l.Attempt)
	if t == nil {
		return beat{}, noRoom()
	}
	l.Frames = t.frames()
	answer := l.renew() // which tells the last owner that it has moved
	if !adopted {
		if answer != held {
			t.leave()
		}
		go w.host(t)
	}
	if answer == held {
		answer = l.keep(t.done, t.update)
	}
	switch answer {
	case lapsed:
		go w.evictOnceMoved(t, l.Attempt)
		return beat{}, errLetGo
	case revoked:
		t.leave()
		<-t.done
	}
	if t.err == nil || errors.Is(t.err, errLetGo) {
		return l.beat, t.err
	}
	return beat{}, w.pipelineFailed(l, t)
}

// pipelineFailed ends an attempt, and says when the next is due.
func (w *worker) pipelineFailed(l *lease, t *tenant) error {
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
	wait := backOff(time.Second, l.Setbacks)
	l.Setbacks++
	l.renew()
	return outcome(failedType, message, temporal.ApplicationErrorOptions{NextRetryDelay: wait})
}

// handOver leaves a pipeline that this worker cannot run to those that have not tried it. The first tries come while
// this worker rests. If it is offered the pipeline again and again, the others are full, and there is no hurry.
func (w *worker) handOver(l *lease, r refusal) error {
	wait := backOff(restTime/8, l.Handovers)
	if wait < restTime {
		w.pollDelay.set(restTime)
	}
	l.Handovers++
	l.Refusals = l.Refusals.with(r)
	l.renew()
	return outcome(failedType, r.Reason, temporal.ApplicationErrorOptions{NextRetryDelay: wait})
}

func backOff(first time.Duration, failures int) time.Duration {
	return min(first<<min(failures, 10), longestWait)
}

// admit returns the tenant for an attempt, or nil if there is no room for it yet.
func (w *worker) admit(job pipelineJob, run string, attempt int64) (t *tenant, adopted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch t = w.tenants[job.Name]; {
	case t != nil && t.run == run && t.attempt.Load() < attempt && t.leaving.Err() == nil:
		w.log.Info("kept", "pipeline", job.Name, "attempt", attempt)
		adopted = true
	case t != nil || !w.takeSlot():
		return nil, false
	default:
		t = &tenant{pipelineJob: job, run: run, began: time.Now(), done: make(chan struct{})}
		t.leaving, t.leave = context.WithCancel(w.stopping)
		w.tenants[job.Name] = t
	}
	t.attempt.Store(attempt)
	return t, adopted
}

// host runs a tenant to its end, and frees its slot.
func (w *worker) host(t *tenant) {
	log := w.log.With("pipeline", t.Name)
	files := recordings{attempt: t.attempt.Load()}
	p, err := files.build(t.Line, blanks{"attempt": strconv.FormatInt(files.attempt, 10)})
	if err == nil && t.leaving.Err() == nil {
		log.Info("started", "attempt", t.attempt.Load())
		p.Log = log
		t.pipeline.Store(p)
		err = t.runUntilLeaving(p)
	}
	files.release()
	if err != nil {
		log.Error("failed", "cause", reason(err, t.Line))
		err = classify(err, p, t.Line)
	} else {
		log.Info("stopped", "frames", t.frames())
	}
	t.err = err
	if t.leaving.Err() != nil {
		t.err = errLetGo
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	t.leave()
	delete(w.tenants, t.Name)
	w.freeSlot()
	close(t.done)
}

func (t *tenant) runUntilLeaving(p *pipeline.Pipeline) error {
	ctx, abort := context.WithCancel(stream.WithAttempt(context.Background(), &t.attempt))
	defer abort()
	defer context.AfterFunc(t.leaving, func() {
		p.Stop()
		pause(ctx, drainTime)
		abort()
	})()
	err := p.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("it was aborted, as it had not drained after %v", drainTime)
	case err == nil && t.leaving.Err() == nil && p.Stats().Live:
		return errors.New("its live source has ended")
	}
	return err
}

// update counts the frames, and forgets the failures of a pipeline that has run well since.
func (t *tenant) update(b *beat) {
	b.Frames = t.frames()
	if time.Since(t.began) > steadyTime && hasStarted(t.pipeline.Load()) {
		b.Setbacks, b.Refusals, b.Handovers = 0, nil, 0
	}
}

func (t *tenant) frames() int64 {
	if p := t.pipeline.Load(); p != nil {
		return p.Stats().Frames
	}
	return 0
}

// evictOnceMoved watches a tenant whose lease has lapsed, until it is adopted, runs elsewhere, or is no longer wanted.
func (w *worker) evictOnceMoved(t *tenant, attempt int64) {
	for t.attempt.Load() == attempt {
		r, err := w.lookUp(t.leaving, t.Name)
		w.mu.Lock()
		if err == nil && t.attempt.Load() == attempt && (!r.open || r.run != t.run || r.last.Attempt > attempt) {
			t.leave()
		}
		w.mu.Unlock()
		if !pause(t.leaving, retryEvery) {
			return
		}
	}
}

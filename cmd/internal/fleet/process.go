package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

const (
	// maxSetbacks keeps a file that crashes its decoder from taking down worker after worker for ever.
	maxSetbacks = 3
	// joinTime is how long a new file waits for a worker that can run it to start, when none of those there can.
	joinTime = 10 * time.Second
)

// processFile is the activity that runs a batch's line on one file. It ends in one of three ways:
//
//   - The outputs are written, and it returns nil.
//   - The file is at fault, or every worker has refused it. It returns an error that Temporal does not retry.
//   - This worker is full, stopping or at fault. It returns an error after which Temporal offers the file again.
func (w *worker) processFile(ctx context.Context, job fileJob) error {
	w.mu.Lock()
	admitted := w.takeSlot()
	w.mu.Unlock()
	if !admitted {
		return noRoom()
	}
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.freeSlot()
	}()

	l := w.leaseOf(ctx, 0)
	batch := batchOf(l.info.WorkflowExecution.ID)
	if r, refuses := w.refusals.find(batch, job.file); refuses {
		// Where no other worker is left, this one tries after all, in case its fault has been fixed.
		if _, othersMay := w.refuseFile(l, job, r); othersMay {
			return errRefused
		}
	}
	l.Refusals = l.Refusals.without(w.identity)

	err := w.attemptInDrafts(l, job)
	fault, isWorkers := errors.AsType[workerFault](err)
	switch {
	case err == nil:
		w.refusals.forget(batch, job.file)
		return nil
	case errors.Is(err, errReleased):
		return err
	case !isWorkers:
		return failure{Reason: reason(err, job.Line), Invalid: errors.Is(err, pipeline.ErrInvalid)}.outcome()
	}
	r := w.refusalOf(fault, job.Line)
	w.refusals.add(batch, r)
	w.log.Error("this worker cannot run a file", "file", string(job.Input), "cause", r.Reason)
	all, othersMay := w.refuseFile(l, job, r)
	if othersMay {
		return errRefused
	}
	return failure{Reason: all.message(), Invalid: all.areInvalid(), WholeLine: all.areOfWholeLine()}.outcome()
}

// batchOf returns the start that the ids of a batch's workflows share.
func batchOf(workflowID string) string { return workflowID[:strings.LastIndex(workflowID, "/")+1] }

var errRefused = outcome(movedType, "the worker cannot run it", temporal.ApplicationErrorOptions{})

// outcome is the error with which a file's activity ends for good.
func (f failure) outcome() error {
	kind := failedType
	if f.Invalid {
		kind = invalidType
	}
	return outcome(kind, f.Reason, temporal.ApplicationErrorOptions{NonRetryable: true, Details: []any{f.WholeLine}})
}

// refuseFile records a refusal. It returns all that hold for the file, and whether another worker may yet run it.
func (w *worker) refuseFile(l *lease, job fileJob, own refusal) (all refusals, othersMay bool) {
	w.pollDelay.set(pollPause) // at once, or more files would come meanwhile
	l.Refusals = l.Refusals.with(own)
	l.renew()
	if l.serverTime().Sub(l.info.ScheduledTime) < joinTime {
		return l.Refusals, true
	}

	// What a worker has said of another file may hold for this one. Else each file would have to visit every worker.
	ctx, cancel := context.WithTimeout(context.Background(), callTime)
	defer cancel()
	all = l.Refusals
	part, _ := w.client.DescribeWorkflow(ctx, l.info.WorkflowExecution.ID, l.info.WorkflowExecution.RunID)
	for _, r := range refusalsIn(part) {
		if r.covers(job.file) && !all.has(r.Worker) {
			all = all.with(r)
		}
	}
	if !w.haveAllRefused(l, all) {
		return all, true
	}
	w.pollDelay.set(0)
	return all, false
}

// attemptInDrafts makes an attempt in a folder of its own, and tidies up.
func (w *worker) attemptInDrafts(l *lease, job fileJob) error {
	drafts := job.drafts(l.info.WorkflowExecution.RunID)
	err := w.attemptFile(l, job, filepath.Join(drafts, fmt.Sprint(l.Attempt)))
	if errors.Is(err, errReleased) {
		_ = os.Remove(drafts) // unless another attempt is using it
	} else {
		_ = os.RemoveAll(drafts) // with what dead workers have left; a failure here does no harm
	}
	return err
}

// drafts returns a hidden folder beside the file's outputs.
func (job fileJob) drafts(run string) string {
	digest := sha256.Sum256([]byte(run + string(job.Output)))
	return filepath.Join(filepath.Dir(string(job.Output)), fmt.Sprintf(".partial-%x", digest[:8]))
}

// attemptFile runs the line on a file while it keeps the lease. It returns errReleased if the lease is lost, or the
// worker is stopping.
func (w *worker) attemptFile(l *lease, job fileJob, folder string) error {
	written, err := outputsOf(job.Line)
	switch {
	case err != nil || written.exist(job.Output):
		return err
	case l.Setbacks >= maxSetbacks:
		return fmt.Errorf("%d workers were lost while they ran it", l.Setbacks)
	}
	l.Setbacks++ // counted in advance, since a worker that crashes cannot report it
	if l.renew() != held {
		return errReleased
	}
	defer os.RemoveAll(folder)

	ctx, abort := context.WithCancel(w.stopping) // half an output is of no use, so there is nothing to drain
	defer abort()
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = w.runFile(ctx, job, written, folder, l.info.Attempt)
	}()
	if l.keep(done, func(*beat) {}) != held {
		abort()
	}
	<-done
	l.Setbacks--
	if err == nil {
		return nil
	}
	// Once a lease has lapsed, the next attempt may clear the drafts away, which is no fault of the file's.
	if l.renew() != held || ctx.Err() != nil {
		return errReleased
	}
	return err
}

// runFile writes a file's outputs in a folder, and then gives them their names. Its error may be a [workerFault].
func (w *worker) runFile(ctx context.Context, job fileJob, written outputs, folder string, attempt int32) error {
	// The submitter has made that folder. A worker that made one of its own would write where nobody looks.
	if job.Out != "" && !exists(string(job.Out)) {
		return workerFault{fmt.Errorf("the folder %s is not there, or is hidden from the worker", job.Out), job.Out}
	}
	final := filepath.Dir(string(job.Output))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return workerFault{fmt.Errorf("cannot write in %s: %w", final, errors.Unwrap(err)), firstMissing(path(final))}
	}
	draft := filepath.Join(folder, filepath.Base(string(job.Output)))
	if err := written.prepare(draft); err != nil {
		return job.classify(err, nil, draft)
	}
	files := recordings{attempt: int64(attempt), drafts: path(folder)}
	defer files.release()
	p, err := files.build(job.Line, placeholders{"input": string(job.Input), "output": draft})
	if err != nil {
		return job.classify(err, nil, draft)
	}
	p.Log = w.log.With("file", string(job.Input))
	err = p.Run(fileio.WithDraftFolder(ctx, folder, final))
	if err == nil {
		err = written.publish(draft, job.Output)
	}
	if err != nil {
		return job.classify(err, p, draft)
	}
	return nil
}

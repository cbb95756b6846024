package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/weft/weft/pipeline"
)

// maxOpenParts bounds what is left to run if the submitter is killed, and with it the files that run at once.
const maxOpenParts = 20

// An Observer hears how a batch goes. It gets one call at a time.
type Observer struct {
	// Failed takes a file's error, which wraps [pipeline.ErrInvalid] if the line is at fault.
	Failed func(input string, err error)
	// Progress takes the number of files that have succeeded or failed.
	Progress func(ended int)
	// Refused takes a worker that leaves files to the others, once. It may miss one whose files end within a second.
	Refused func(worker, reason string)
}

type submission struct {
	*Fleet
	Observer

	mu     sync.Mutex
	open   map[string]int // by workflow, how many files it has
	ended  int            // the files of the closed ones
	warned time.Time
}

// Submit runs a batch to its end, through any outage. If ctx ends first, it withdraws what is left.
func (f *Fleet) Submit(ctx context.Context, b *Batch, heartbeat time.Duration, o Observer) error {
	s := &submission{Fleet: f, Observer: o, open: map[string]int{}}
	defer s.withdraw()
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	defer watcher.Wait()
	defer stop()
	parts, ctx := errgroup.WithContext(ctx)
	parts.SetLimit(maxOpenParts)
	prefix := f.queue + filesInfix + rand.Text()
	reported := make([]bool, len(b.parts))
	for i, part := range b.parts {
		part.Heartbeat = periodOf(heartbeat)
		parts.Go(func() error {
			failures, err := s.runPart(ctx, fmt.Sprintf("%s/%d", prefix, i), part)
			if err != nil {
				return err
			}
			s.report(part, failures)
			reported[i] = true
			return checkRunnable(failures)
		})
	}
	err := parts.Wait()
	cause, isUnrunnable := errors.AsType[unrunnable](err)
	if !isUnrunnable {
		return err
	}
	for i, part := range b.parts {
		if !reported[i] {
			s.report(part, cause.failuresOf(part, b.written))
		}
	}
	return nil
}

// unrunnable ends a batch early, when no worker could run the line on any file of a whole part.
type unrunnable struct{ failure }

func (u unrunnable) Error() string { return u.Reason }

func checkRunnable(failures []failure) error {
	isOfOneFile := func(f failure) bool { return !f.WholeLine }
	if len(failures) < maxFilesInPart || slices.ContainsFunc(failures, isOfOneFile) {
		return nil
	}
	return unrunnable{failures[0]}
}

// failuresOf gives the same failure to each file of a part that has not been done.
func (u unrunnable) failuresOf(part filesJob, written outputs) (failures []failure) {
	for i, f := range part.Files {
		if !written.exist(f.Output) {
			failures = append(failures, failure{File: i, Reason: u.Reason, Invalid: u.Invalid})
		}
	}
	return failures
}

func (s *submission) runPart(ctx context.Context, id string, part filesJob) ([]failure, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.mu.Lock()
	s.open[id] = len(part.Files)
	s.mu.Unlock()

	var failures []failure
	options := client.StartWorkflowOptions{
		ID:                    id,
		TaskQueue:             s.queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}
	for {
		run, err := s.client.ExecuteWorkflow(ctx, options, filesWorkflow, part) // or finds the one that it has started
		if err == nil {
			err = run.Get(ctx, &failures)
		}
		if err == nil {
			break
		}
		if !isOutage(err) || !pause(ctx, retryEvery) {
			return nil, err
		}
		s.warn(err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, id)
	s.ended += len(part.Files)
	return failures, nil
}

func (s *submission) report(part filesJob, failures []failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range failures {
		err := errors.New(f.Reason)
		if f.Invalid {
			err = pipeline.Invalidf("%w", err)
		}
		s.Failed(string(part.Files[f.File].Input), err)
	}
}

func isOutage(err error) bool {
	code := serviceerror.ToStatus(err).Code()
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.ResourceExhausted
}

func (s *submission) warn(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.warned) > time.Minute {
		s.warned = time.Now()
		s.log.Warn("Temporal does not answer; waiting for it", "cause", err)
	}
}

// watch tells the observer of the progress, and of workers that refuse files.
func (s *submission) watch(ctx context.Context) {
	most, reported := 0, map[string]bool{}
	for pause(ctx, retryEvery/2) {
		s.mu.Lock()
		open, ended := maps.Clone(s.open), s.ended
		s.mu.Unlock()
		var refused []refusal
		for id, files := range open {
			part, err := s.client.DescribeWorkflow(ctx, id, "")
			if err != nil {
				continue
			}
			areScheduled := part.RawResponse.GetWorkflowExecutionInfo().GetHistoryLength() > int64(files)
			if areScheduled {
				ended += files - len(part.RawResponse.GetPendingActivities())
			}
			refused = append(refused, refusalsIn(part)...)
		}
		most = max(most, ended)

		s.mu.Lock()
		s.Progress(most)
		for _, r := range refused {
			if !reported[r.Worker] && r.Reason != "" {
				reported[r.Worker] = true
				s.Refused(r.Worker, r.Reason)
			}
		}
		s.mu.Unlock()
	}
}

// withdraw ends the open workflows. Their workers hear of it at the next heartbeat, and remove their drafts.
func (s *submission) withdraw() {
	ctx, cancel := context.WithTimeout(context.Background(), dialTime)
	defer cancel()
	for id := range s.open {
		if err := s.client.TerminateWorkflow(ctx, id, "", "the batch was interrupted"); err != nil && !isNotFound(err) {
			s.log.Warn("the files that were submitted may still run", "cause", err)
			return
		}
	}
}

// IsUnattended reports whether Temporal says that no worker has asked for work in the last few minutes.
func (f *Fleet) IsUnattended(ctx context.Context) bool {
	queue, err := f.client.DescribeTaskQueue(ctx, f.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err == nil && len(queue.GetPollers()) == 0
}

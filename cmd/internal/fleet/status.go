package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"
)

// A Status is how one pipeline does.
type Status struct {
	// State is "waiting", "running", "failed" (until it is tried again) or "finished".
	State   string `json:"state"`
	Worker  string `json:"worker"`
	Frames  int64  `json:"frames"`
	Attempt int64  `json:"attempt,omitempty"`
	// Error is why it has failed, or while it runs, why the first of its failed sources has.
	Error string `json:"error,omitempty"`
	// Sources has those that are not online, by name.
	Sources map[string]SourceStatus `json:"sources,omitempty"`
}

// A SourceStatus says why one of a pipeline's sources gives no frames.
type SourceStatus struct {
	// State is "offline" or "failed".
	State string `json:"state"`
	Error string `json:"error"`
	// LoginRefused is set if its password is refused, and will not be tried again until the next Apply.
	LoginRefused bool `json:"login_refused,omitempty"`
}

// Status returns that of each pipeline, by name. It needs no worker.
func (f *Fleet) Status(ctx context.Context) (map[string]Status, error) {
	names, err := f.listNames(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	all := map[string]Status{}
	return all, forEachName(ctx, names, func(ctx context.Context, name string) error {
		r, err := f.lookUp(ctx, name)
		mu.Lock()
		defer mu.Unlock()
		if r.open {
			all[name] = r.status
		}
		return err
	})
}

// forEachName makes a call for every name, a few at a time, until one fails.
func forEachName(ctx context.Context, names []string, call func(context.Context, string) error) error {
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxCalls)
	for _, name := range names {
		calls.Go(func() error {
			if err := call(ctx, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	return calls.Wait()
}

func (f *Fleet) pipelineID(name string) string { return f.queue + pipelineInfix + name }

// listNames returns the names in Temporal's index of open workflows, which lags a little behind them.
func (f *Fleet) listNames(ctx context.Context) (names []string, _ error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Running'", pipelineWorkflow),
	}
	for {
		page, err := f.client.ListWorkflow(ctx, request)
		if err != nil {
			return nil, fmt.Errorf("cannot list the pipelines: %w", err)
		}
		for _, e := range page.GetExecutions() {
			if name, ours := strings.CutPrefix(e.GetExecution().GetWorkflowId(), f.pipelineID("")); ours {
				names = append(names, name)
			}
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

// A record is what Temporal knows of the latest workflow under a name. It is zero if there is none.
type record struct {
	open     bool
	run      string
	version  version
	attempts int64 // so far, with any that is yet to begin
	last     beat
	status   Status
}

// lookUp reads a pipeline's state from Temporal alone. The workflow's memos tell its version and whether it has
// finished. Its pending activity has the latest heartbeat: the pipeline is running if that is from the current attempt,
// and else it has failed or waits for a worker.
func (f *Fleet) lookUp(ctx context.Context, name string) (record, error) {
	described, err := f.client.DescribeWorkflow(ctx, f.pipelineID(name), "")
	if isNotFound(err) {
		return record{}, nil
	}
	if err != nil {
		return record{}, err
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	r := record{
		open:   info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING,
		run:    info.GetExecution().GetRunId(),
		status: Status{State: "waiting"},
	}

	decoder := converter.GetDefaultDataConverter()
	memos := info.GetMemo().GetFields()
	versionErr := decoder.FromPayload(memos[versionMemo], &r.version)
	finishedErr := decoder.FromPayload(memos[finishedMemo], &r.last)
	err = errors.Join(versionErr, finishedErr)
	r.attempts = max(r.version.AttemptsBefore, r.last.Attempt)
	if memos[finishedMemo] != nil {
		r.status = r.last.as("finished")
	}

	for _, activity := range described.RawResponse.GetPendingActivities() {
		err = errors.Join(err, decoder.FromPayloads(activity.GetHeartbeatDetails(), &r.last))
		r.attempts = r.version.AttemptsBefore + int64(activity.GetAttempt())
		failure := activity.GetLastFailure()
		if r.last.Attempt == r.attempts {
			r.status = r.last.as("running")
		} else if failure.GetApplicationFailureInfo().GetType() == failedType {
			r.status = r.last.as("failed")
			r.status.Error = failure.GetMessage()
		}
	}
	return r, err
}

func (b beat) as(state string) Status {
	s := Status{State: state, Worker: b.Worker, Frames: b.Frames, Attempt: b.Attempt}
	for _, name := range slices.Sorted(maps.Keys(b.Sources)) {
		trouble := b.Sources[name]
		source := SourceStatus{State: "offline", Error: trouble.Reason, LoginRefused: trouble.LoginRefused}
		if trouble.Failed {
			source.State = "failed"
			s.Error = cmp.Or(s.Error, trouble.Reason)
		} else if state != "running" { // they all are offline then
			continue
		}
		if s.Sources == nil {
			s.Sources = map[string]SourceStatus{}
		}
		s.Sources[name] = source
	}
	return s
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}

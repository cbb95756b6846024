package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/weft/weft/internal/statefile"
)

const (
	// changeover is the time for a changed pipeline to drain before the new line starts, once its worker has heard.
	changeover = time.Second
	// indexTime bounds the wait for Temporal's index.
	indexTime = 30 * time.Second
)

// Apply makes the running set match a manifest, and needs no worker for that. It reports each pipeline, one at a time,
// as "started", "restarted", "stopped" or "unchanged". If it fails part of the way, another call does the rest.
// A pipeline with a refused login is restarted even if its line is the same, as its password is on the workers.
// A heartbeat of 0 keeps the period that the fleet has.
func (f *Fleet) Apply(
	ctx context.Context, wanted Manifest, heartbeat time.Duration, report func(name, change string),
) error {
	names, err := f.listNames(ctx)
	if err != nil {
		return err
	}
	if heartbeat == 0 {
		heartbeat, err = f.heartbeatOf(ctx, names)
		if err != nil {
			return err
		}
	}
	names = slices.AppendSeq(names, maps.Keys(wanted))
	slices.Sort(names)
	names = slices.Compact(names)
	var reporting sync.Mutex
	err = forEachName(ctx, names, func(ctx context.Context, name string) error {
		change, err := f.match(ctx, name, string(wanted[name]), heartbeat)
		reporting.Lock()
		defer reporting.Unlock()
		if err == nil && change != "" {
			report(name, change)
		}
		return err
	})
	if err != nil {
		return err
	}
	return f.awaitIndex(ctx, wanted)
}

// heartbeatOf returns the period of the pipelines that run, which Apply keeps the same for all.
func (f *Fleet) heartbeatOf(ctx context.Context, names []string) (time.Duration, error) {
	for _, name := range names {
		r, err := f.lookUp(ctx, name)
		if err != nil || r.open && r.status.State != "finished" {
			return r.version.Heartbeat.duration(), err
		}
	}
	return DefaultHeartbeat, nil
}

// match makes the pipeline of a name run a line, or stops it if the line is "". It returns what it has changed.
func (f *Fleet) match(ctx context.Context, name, line string, heartbeat time.Duration) (change string, _ error) {
	now, err := f.lookUp(ctx, name)
	if err != nil {
		return "", err
	}
	next := version{
		Digest:         fmt.Sprintf("%x", sha256.Sum256([]byte(line))),
		AttemptsBefore: now.attempts,
		Heartbeat:      periodOf(heartbeat),
	}
	options := client.StartWorkflowOptions{
		ID:                       f.pipelineID(name),
		TaskQueue:                f.queue,
		Memo:                     map[string]any{versionMemo: next},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}
	sameLine := now.version.Digest == next.Digest
	sameHeartbeat := now.version.Heartbeat.duration() == next.Heartbeat.duration() || now.status.State == "finished"
	switch {
	case line == "" && !now.open:
		return "", nil
	case line == "": // its worker still drains it
		return "stopped", f.client.TerminateWorkflow(ctx, options.ID, now.run, "it is no longer in the fleet's file")
	case !now.open:
		change = "started"
	case sameLine && sameHeartbeat && len(now.last.refusedLogins()) == 0:
		return "unchanged", nil
	default:
		change = "restarted"
		options.StartDelay = now.version.Heartbeat.duration() + changeover
	}
	job := pipelineJob{Name: name, Line: line, AttemptsBefore: next.AttemptsBefore, Heartbeat: next.Heartbeat}
	job.States, err = f.statesOf(ctx, name, now)
	if err != nil {
		return "", err
	}
	_, err = f.client.ExecuteWorkflow(ctx, options, pipelineWorkflow, job)
	return change, err
}

// statesOf returns the latest state files of a pipeline that is about to be replaced. One that has sent no heartbeat
// yet still has them in its input, from the line before it.
func (f *Fleet) statesOf(ctx context.Context, name string, r record) (statefile.Copies, error) {
	switch {
	case !r.open:
		return nil, nil
	case r.last.Attempt != 0:
		return r.last.States, nil
	}
	const allEvents = enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT
	history := f.client.GetWorkflowHistory(ctx, f.pipelineID(name), r.run, false, allEvents)
	if !history.HasNext() {
		return nil, errors.New("its workflow has no history")
	}
	first, err := history.Next()
	if err != nil {
		return nil, err
	}
	var job pipelineJob
	input := first.GetWorkflowExecutionStartedEventAttributes().GetInput()
	err = converter.GetDefaultDataConverter().FromPayloads(input, &job)
	return job.States, err
}

// awaitIndex returns once the next Apply or Status would find every pipeline.
func (f *Fleet) awaitIndex(ctx context.Context, wanted Manifest) error {
	ctx, cancel := context.WithTimeout(ctx, indexTime)
	defer cancel()
	for wait := 20 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		names, err := f.listNames(ctx)
		names = slices.DeleteFunc(names, func(name string) bool { return wanted[name] == "" })
		if err == nil && len(names) == len(wanted) {
			return nil
		}
		if !pause(ctx, wait) {
			const message = "the changes are made, but after %v Temporal lists only %d of the %d pipelines"
			return fmt.Errorf(message, indexTime, len(names), len(wanted))
		}
	}
}

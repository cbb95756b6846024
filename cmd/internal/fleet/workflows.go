package fleet

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// Workers replay these functions against histories that older versions wrote. To change what one schedules, use
// workflow.GetVersion.

func registerWorkflows(r sdk.WorkflowRegistry) {
	r.RegisterWorkflowWithOptions(keepPipeline, workflow.RegisterOptions{Name: pipelineWorkflow})
	r.RegisterWorkflowWithOptions(processFiles, workflow.RegisterOptions{Name: filesWorkflow})
}

// A free slot goes to a pipeline before a file.
const pipelinePriority, filePriority = 2, 4

// withActivityOptions sets up an activity that may take any time, and goes to another worker as soon as its heartbeats
// stop. The retry interval is constant, since Temporal's back-off would grow with every move over the years.
func withActivityOptions(ctx workflow.Context, priority int, heartbeat period) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 50 * 365 * 24 * time.Hour,
		HeartbeatTimeout:    beatsInLease * heartbeat.duration(),
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1},
		Priority:            temporal.Priority{PriorityKey: priority},
	})
}

// keepPipeline has a history of a few events for ever: neither heartbeats nor retries add any.
func keepPipeline(ctx workflow.Context, job pipelineJob) error {
	var last beat
	activityCtx := withActivityOptions(ctx, pipelinePriority, job.Heartbeat)
	run := workflow.ExecuteActivity(activityCtx, pipelineActivity, job)
	if err := run.Get(ctx, &last); err != nil {
		return err
	}
	if err := workflow.UpsertMemo(ctx, map[string]any{finishedMemo: last}); err != nil {
		return err
	}
	return workflow.Await(ctx, func() bool { return false }) // it stays one of the set, so that it is not run again
}

func processFiles(ctx workflow.Context, job filesJob) (failures []failure, _ error) {
	var outcomes []workflow.Future
	ctx = withActivityOptions(ctx, filePriority, job.Heartbeat)
	for _, f := range job.Files {
		outcomes = append(outcomes, workflow.ExecuteActivity(ctx, fileActivity, fileJob{job.Line, job.Out, f}))
	}
	for i, outcome := range outcomes {
		err := outcome.Get(ctx, nil)
		if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			f := failure{File: i, Reason: cause.Message(), Invalid: cause.Type() == invalidType}
			_ = cause.Details(&f.WholeLine) // it may have none
			failures = append(failures, f)
		} else if err != nil {
			return nil, err
		}
	}
	return failures, nil
}

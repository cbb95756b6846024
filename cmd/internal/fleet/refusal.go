package fleet

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/weft/weft/pipeline"
)

// Temporal offers work to any worker of the task queue, and cannot be told to leave one out. So a worker that has met
// a fault of its own remembers it, and for a time refuses the same work untried. It adds its refusal to the
// activity's heartbeat, which Temporal hands to each later attempt. Once every worker is there, none can run it.

const (
	// refusalTime is how long a worker refuses work untried. It then tries again, in case its fault has been fixed.
	refusalTime = 30 * time.Second
	// pollPause is how long it asks for no work after a refusal. That leaves the work to the other workers, and bounds
	// the refusals, which Temporal Cloud bills.
	pollPause = time.Second
	// maxReasons bounds the size of a heartbeat. Later refusals name only their workers.
	maxReasons = 5
)

func (w *worker) refusalOf(fault workerFault, line string) refusal {
	return refusal{
		Worker:  w.identity,
		Reason:  reason(fault, line),
		Path:    fault.path,
		Invalid: errors.Is(fault, pipeline.ErrInvalid),
	}
}

// covers reports whether a refusal holds for a file of the same batch. One of a whole line also covers the zero file.
func (r refusal) covers(f file) bool {
	return r.Path == "" || r.Path.contains(f.Input) || r.Path.contains(f.Output)
}

// refusalsIn returns those of the files that a part of a batch has left. The part may be nil.
func refusalsIn(part *client.WorkflowExecutionDescription) (all []refusal) {
	if part == nil {
		return nil
	}
	for _, activity := range part.RawResponse.GetPendingActivities() {
		var last beat
		_ = converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &last) // it may have none
		all = append(all, last.Refusals...)
	}
	return all
}

// recentRefusals are a worker's own.
type recentRefusals struct {
	mu   sync.Mutex
	list []recentRefusal
}

type recentRefusal struct {
	refusal
	job     string // the id of a batch, or of the run of a pipeline's workflow
	expires time.Time
}

func (all *recentRefusals) add(job string, r refusal) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = append(all.list, recentRefusal{r, job, time.Now().Add(refusalTime)})
}

func (all *recentRefusals) find(job string, f file) (refusal, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	all.list = slices.DeleteFunc(all.list, func(r recentRefusal) bool { return now.After(r.expires) })
	for _, r := range all.list {
		if r.job == job && r.covers(f) {
			return r.refusal, true
		}
	}
	return refusal{}, false
}

func (all *recentRefusals) forget(job string, f file) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(r recentRefusal) bool { return r.job == job && r.covers(f) })
}

// refusals has one for each worker that cannot run something.
type refusals []refusal

func (all refusals) has(worker string) bool {
	return slices.ContainsFunc(all, func(r refusal) bool { return r.Worker == worker })
}

func (all refusals) without(worker string) refusals {
	return slices.DeleteFunc(slices.Clone(all), func(r refusal) bool { return r.Worker == worker })
}

func (all refusals) with(r refusal) refusals {
	all = all.without(r.Worker)
	if len(all) >= maxReasons {
		r.Reason = ""
	}
	return append(all, r)
}

// areInvalid reports whether every worker has found the line wrong.
func (all refusals) areInvalid() bool {
	return !slices.ContainsFunc(all, func(r refusal) bool { return !r.Invalid })
}

// areOfWholeLine reports whether no worker's fault is just with a file or a folder.
func (all refusals) areOfWholeLine() bool {
	return !slices.ContainsFunc(all, func(r refusal) bool { return r.Path != "" })
}

// message reads "no worker can run it: on a, b: REASON; on c: REASON".
func (all refusals) message() string {
	byWorker := func(a, b refusal) int { return strings.Compare(a.Worker, b.Worker) }
	var reasons []string
	workers := map[string][]string{}
	for _, r := range slices.SortedFunc(slices.Values(all), byWorker) {
		if r.Reason != "" && workers[r.Reason] == nil {
			reasons = append(reasons, r.Reason)
		}
		workers[r.Reason] = append(workers[r.Reason], r.Worker)
	}
	for i, reason := range reasons {
		reasons[i] = "on " + strings.Join(workers[reason], ", ") + ": " + reason
	}
	return shorten("no worker can run it: " + strings.Join(reasons, "; "))
}

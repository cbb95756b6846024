package fleet

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

// A poll is a worker's request for work. Temporal holds one open for up to a minute, and remembers who has made them.

// goneAfter is the time without a poll after which a worker counts as gone. Even a full one polls for workflows.
const goneAfter = 75 * time.Second

// waitForConnection makes a poll wait for the connection instead of failing. After a failure the SDK would back off,
// and take no work for up to ten seconds after the server's return.
func waitForConnection(
	ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	options = append(options, grpc.WaitForReady(strings.Contains(method, "/Poll")))
	return invoke(ctx, method, request, reply, conn, options...)
}

// A pollDelay holds back a worker's polls for activities, which the SDK has no call for.
type pollDelay struct {
	mu    sync.Mutex
	until time.Time
}

// set replaces any earlier delay.
func (d *pollDelay) set(length time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.until = time.Now().Add(length)
}

func (d *pollDelay) isOver() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !time.Now().Before(d.until)
}

func (d *pollDelay) intercept(
	ctx context.Context, method string, request, reply any,
	conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	const checkEvery = 10 * time.Millisecond // it may be cut short
	for strings.HasSuffix(method, "/PollActivityTaskQueue") && !d.isOver() && ctx.Err() == nil {
		pause(ctx, checkEvery)
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// A pollerCache spares Temporal the same questions for each file of a batch.
type pollerCache struct {
	mu      sync.Mutex
	asked   time.Time
	pollers []*taskqueue.PollerInfo
	err     error
}

// haveAllRefused reports whether every worker that is alive is among the refusals. If Temporal cannot say, it is false.
func (w *worker) haveAllRefused(l *lease, all refusals) bool {
	cache := &w.pollers
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.asked) > retryEvery {
		ctx, cancel := context.WithTimeout(context.Background(), callTime)
		defer cancel()
		cache.pollers, cache.err = w.listPollers(ctx)
		cache.asked = time.Now()
	}
	mayRunIt := func(p *taskqueue.PollerInfo) bool {
		return !all.has(p.GetIdentity()) && l.serverTime().Sub(p.GetLastAccessTime().AsTime()) < goneAfter
	}
	return cache.err == nil && !slices.ContainsFunc(cache.pollers, mayRunIt)
}

// listPollers returns who has polled for workflows in the last few minutes. A task queue has several partitions,
// each of which knows only its own pollers, so a worker may come more than once.
func (f *Fleet) listPollers(ctx context.Context) ([]*taskqueue.PollerInfo, error) {
	root, err := f.client.DescribeTaskQueue(ctx, f.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return nil, err
	}
	all := root.GetPollers()
	// A server that hides its partitions still has the root, to which the others forward their idle polls.
	request := &workflowservice.ListTaskQueuePartitionsRequest{
		Namespace: f.namespace,
		TaskQueue: &taskqueue.TaskQueue{Name: f.queue, Kind: enums.TASK_QUEUE_KIND_NORMAL},
	}
	listed, _ := f.client.WorkflowService().ListTaskQueuePartitions(ctx, request)
	for _, partition := range listed.GetWorkflowTaskQueuePartitions() {
		if partition.GetKey() != f.queue {
			described, _ := f.client.DescribeTaskQueue(ctx, partition.GetKey(), enums.TASK_QUEUE_TYPE_WORKFLOW)
			all = append(all, described.GetPollers()...)
		}
	}
	return all, ctx.Err()
}

package output

import (
	"context"
	"errors"
	"time"

	"github.com/weft/weft/pipeline"
)

// How long a sink waits for a broker or a server that takes no message. They are variables for the tests.
var (
	fileTimeout = 30 * time.Second
	stopTimeout = 5 * time.Second // at the end of live sources, or once the pipeline is asked to stop
)

// errFinished is the cause with which a sink ends its context when all has gone well.
var errFinished = errors.New("the stream has ended")

// untilAborted returns a context for delivering messages. Unlike the host's, it lasts while the pipeline drains.
// The sink must cancel it by the end of its Flush.
func untilAborted(h *pipeline.Host) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	h.Go(func() error {
		select {
		case <-h.Aborted():
			cancel(nil)
		case <-ctx.Done():
		}
		return nil
	})
	return ctx, cancel
}

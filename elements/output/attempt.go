package output

import (
	"context"
	"sync/atomic"
)

type attemptKey struct{}

// WithAttempt returns a context in which to run one of a fleet's pipelines, whose results then carry the number.
// It may rise during the run.
func WithAttempt(ctx context.Context, number *atomic.Int64) context.Context {
	return context.WithValue(ctx, attemptKey{}, number)
}

// attemptOf returns the number of the attempt, or 0 outside a fleet.
func attemptOf(ctx context.Context) int64 {
	if number, ok := ctx.Value(attemptKey{}).(*atomic.Int64); ok {
		return number.Load()
	}
	return 0
}

package main

import (
	"context"
	"sync"
	"time"
)

// inBackground runs some functions. Calling stop ends their context, and waits for them.
func inBackground(functions ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, run := range functions {
		running.Go(func() { run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// pause waits, and reports whether ctx is still not done.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// A wakeup wakes a goroutine that does a chore now and then.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) wake() {
	select {
	case w <- struct{}{}:
	default: // it has been woken already
	}
}

// wait returns when it is woken, or after some time. It reports whether ctx is still not done.
func (w wakeup) wait(ctx context.Context, longest time.Duration) bool {
	select {
	case <-w:
	case <-time.After(longest):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

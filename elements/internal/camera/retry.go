package camera

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/pipeline"
)

// The time from the start of one try to the next doubles from firstRetry to lastRetry, which is short enough
// for results to resume soon after a camera does.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Second
)

// mostCauses bounds the warnings for one outage.
const mostCauses = 8

// An outage is the time since a camera last began to play.
type outage struct {
	hasPlayed bool     // ever
	isPlaying bool     // in the present try
	causes    []string // as logged
	latest    string   // the last problem
	// awaitsVerdict is set while the camera has been sent a login in this try, and has neither taken nor refused it.
	awaitsVerdict atomic.Bool
}

// AwaitVerdict is for a protocol that does not say when it refuses a login. Call it in a try that has failed so.
func (c *Camera) AwaitVerdict() { c.outage.awaitsVerdict.Store(true) }

// A Fallback is a failure after which the source will try another way, which Next names.
type Fallback struct {
	Err  error
	Next string
}

func (f Fallback) Error() string { return f.Err.Error() }

// Unwrap returns the failure.
func (f Fallback) Unwrap() error { return f.Err }

// KeepPlaying calls try, which plays one connection to its end, again and again. It returns once ctx is done,
// try returns nil, or the camera has said that no try can succeed.
func (c *Camera) KeepPlaying(ctx context.Context, try func() error) error {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		c.outage.isPlaying = false
		c.outage.awaitsVerdict.Store(false)
		err := try()
		if failure, ok := errors.AsType[permanent](err); ok {
			return failure.error
		}
		if err == nil || ctx.Err() != nil {
			return nil
		}
		pause, err := c.recoverFrom(err)
		if err != nil {
			return err
		}
		if c.outage.isPlaying && time.Since(began) > lastRetry {
			wait = firstRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(wait-time.Since(began), firstRetry, pause)):
		}
	}
}

// recoverFrom tells the user of a failure, and returns the least time to wait before the next try.
func (c *Camera) recoverFrom(err error) (time.Duration, error) {
	if errors.Is(err, ErrUnauthorized) {
		pause, failure := c.account.refuse(c.URL.Host, err)
		if pause > 0 {
			c.Warn(fmt.Sprintf("it refuses a login that has worked (%v); trying again in %v", err, pause))
		}
		return pause, failure
	}
	if c.outage.awaitsVerdict.Load() && !errors.Is(err, ErrSilence) {
		if pause := c.account.doubt(); pause > 0 {
			c.Warn(fmt.Sprintf("%s, as it may for a wrong password; trying again in %v", c.Explain(err), pause))
			return pause, nil
		}
	}
	if err := c.certificateError(err); err != nil {
		return 0, err
	}
	next := "again until it plays"
	if fallback, ok := errors.AsType[Fallback](err); ok {
		next = fallback.Next
	}
	c.Warn(c.Explain(err) + "; trying " + next)
	return 0, nil
}

// Warn logs a problem of the camera's, once in an outage. If it comes back after another, it is logged at level Debug
// with the attribute "again", so that a program can always show the present one.
func (c *Camera) Warn(problem string) {
	message := c.URL.Host + ": " + problem
	switch {
	case len(c.outage.causes) < mostCauses && !slices.Contains(c.outage.causes, problem):
		c.outage.causes = append(c.outage.causes, problem)
		c.host.Log().Warn(message)
	case problem != c.outage.latest:
		c.host.Log().Debug(message, "again", true)
	}
	c.outage.latest = problem
}

// NotePlaying says that the camera is sending, and over what. Only the first call in a try counts.
func (c *Camera) NotePlaying(transport string) {
	if c.outage.isPlaying {
		return
	}
	if c.outage.hasPlayed {
		c.host.Count(nil, pipeline.Reconnects, 1)
	}
	c.host.Log().Info(fmt.Sprintf("%s: playing over %s", c.URL.Host, transport))
	c.outage.hasPlayed, c.outage.isPlaying, c.outage.causes = true, true, nil
	c.account.notePlaying()
}

// HasPlayed reports whether any try has.
func (c *Camera) HasPlayed() bool { return c.outage.hasPlayed }

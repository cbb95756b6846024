package main

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

const (
	// outletRetry is the wait before an outlet's pipeline runs again, as after a broker has refused its login.
	outletRetry = 30 * time.Second
	// mostWaitingFrames have events, and wait for that. While the pipeline runs, its sinks keep what waits.
	mostWaitingFrames = 1000
)

// An outlet keeps a pipeline running that takes one camera's alerts to one server, and knows whether they arrive.
type outlet struct {
	title         string
	newSink       func() pipeline.Element
	types         []string // of the events to send
	wantsPictures bool
	wantsCounts   bool
	// followsCamera makes the pipeline's source online and offline with the camera, as MQTT's status must be.
	followsCamera bool

	waiting   chan *buffers.Buffer
	withdraws atomic.Bool // the camera's sensors, when it stops
	stop      func()

	mu              sync.Mutex
	pipeline        *pipeline.Pipeline
	cause           string // of the last failure
	isFailing       bool
	delivered, lost int64 // by the pipeline, when it was last asked
}

func (o *outlet) start(c *camera) {
	name := c.settings().AlertName
	o.waiting = make(chan *buffers.Buffer, mostWaitingFrames)
	o.stop = inBackground(func(ctx context.Context) {
		for {
			chain := pipeline.Chain{pipeline.Named(name, &feed{outlet: o, camera: c}), o.newSink()}
			if err := o.run(ctx, chain); err != nil {
				o.hear(slog.LevelError, alertCause(err))
			}
			if !pause(ctx, outletRetry) {
				return
			}
		}
	})
}

func (o *outlet) run(ctx context.Context, chain pipeline.Chain) error {
	p, err := pipeline.New(chain)
	if err != nil {
		return err
	}
	p.Log = slog.New(logListener(o.hear))
	o.mu.Lock()
	o.pipeline, o.delivered, o.lost = p, 0, 0
	o.mu.Unlock()
	return runUntil(ctx, p)
}

// offer never waits.
func (o *outlet) offer(b *buffers.Buffer) {
	select {
	case o.waiting <- b:
	default:
		o.hear(slog.LevelError, "too many were waiting")
	}
}

// hear takes a record of the pipeline's log. One at level Info says that the server is back.
func (o *outlet) hear(level slog.Level, message string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.followCounters()
	o.isFailing = level > slog.LevelInfo
	if cause := withoutAdvice(message); o.isFailing && cause != o.cause {
		o.cause = cause
		log.Printf("%s: %s", o.title, cause)
	}
}

// failure returns why alerts do not arrive, or "" if the latest did.
func (o *outlet) failure() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.followCounters()
	if !o.isFailing {
		return ""
	}
	return o.cause
}

// followCounters goes by the sinks' statistics, since they log each cause only once. The caller holds o.mu.
func (o *outlet) followCounters() {
	if o.pipeline == nil {
		return
	}
	var delivered, lost int64
	for _, e := range o.pipeline.Stats().Elements {
		delivered += e.Counters["posted"] + e.Counters["published"]
		lost += e.Counters["undelivered"]
	}
	switch {
	case lost > o.lost:
		o.isFailing = true
	case delivered > o.delivered:
		o.isFailing = false
	}
	o.delivered, o.lost = delivered, lost
}

// alertCause puts the error of a sink in words for the page.
func alertCause(err error) string {
	if failure, ok := errors.AsType[*pipeline.Error](err); ok {
		err = failure.Err
	}
	return withoutAdvice(err.Error())
}

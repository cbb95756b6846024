package main

import (
	"context"
	"log"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

const (
	// senderRetry is the wait before an alertSender's pipeline runs again, as after a broker has refused its login.
	senderRetry = 30 * time.Second
	// mostWaitingFrames bounds the frames with events that wait for the pipeline to run. Its sink has a queue too.
	mostWaitingFrames = 1000
)

// An alertSender keeps a pipeline running that takes one camera's alerts to one server, and knows whether they arrive.
type alertSender struct {
	title         string
	newSink       func() pipeline.Element
	types         []string // of the events to send
	wantsPictures bool
	wantsCounts   bool
	// followsCamera makes the pipeline's source online and offline with the camera, as MQTT's status must be.
	followsCamera bool

	waiting chan *buffers.Buffer
	cleanup atomic.Int32 // to make as it stops
	stop    func()

	mu              sync.Mutex
	pipeline        *pipeline.Pipeline
	cause           string // of the last failure
	isFailing       bool
	delivered, lost int64 // by the pipeline, when it was last asked
}

func (s *alertSender) start(c *camera) {
	name := c.settings().AlertName
	s.stop = inBackground(func(ctx context.Context) {
		for {
			chain := pipeline.Chain{pipeline.Named(name, &alertSource{sender: s, camera: c}), s.newSink()}
			if err := s.run(ctx, chain); err != nil {
				s.onLog(slog.LevelError, alertCause(err))
			}
			if !pause(ctx, senderRetry) {
				return
			}
		}
	})
}

func (s *alertSender) run(ctx context.Context, chain pipeline.Chain) error {
	p, err := pipeline.New(chain)
	if err != nil {
		return err
	}
	p.Log = slog.New(logListener(s.onLog))
	s.mu.Lock()
	s.pipeline, s.delivered, s.lost = p, 0, 0
	s.mu.Unlock()
	return runUntil(ctx, p)
}

// offer never waits.
func (s *alertSender) offer(b *buffers.Buffer) {
	select {
	case s.waiting <- b:
	default:
		s.onLog(slog.LevelError, "too many were waiting")
	}
}

// onLog takes a record of the pipeline's log. One at level Info says that the server is back.
func (s *alertSender) onLog(level slog.Level, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followCounters()
	s.isFailing = level > slog.LevelInfo
	if cause := withoutAdvice(message); s.isFailing && cause != s.cause {
		s.cause = cause
		log.Printf("%s: %s", s.title, cause)
	}
}

// failure returns why alerts do not arrive, or "" if the latest did.
func (s *alertSender) failure() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followCounters()
	if !s.isFailing {
		return ""
	}
	return s.cause
}

// followCounters goes by the sinks' statistics, since they log each cause only once. The caller holds s.mu.
func (s *alertSender) followCounters() {
	if s.pipeline == nil {
		return
	}
	var delivered, lost int64
	for _, e := range s.pipeline.Stats().Elements {
		delivered += e.Counters["posted"] + e.Counters["published"]
		lost += e.Counters["undelivered"]
	}
	switch {
	case lost > s.lost:
		s.isFailing = true
	case delivered > s.delivered:
		s.isFailing = false
	}
	s.delivered, s.lost = delivered, lost
}

// alertCause puts the error of a sink in words for the page.
func alertCause(err error) string { return withoutAdvice(withoutElement(err).Error()) }

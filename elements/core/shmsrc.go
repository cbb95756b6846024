package core

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/weft/weft/elements/core/internal/shm"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[ShmSrc]("shmsrc",
		`Borrows frames, with their results, from shmsink in another process, without a copy.

Formats come with the frames, so it needs no caps. It ends when the writer does, and fails if the writer dies.
It needs Linux.

	shmsrc socket-path=frames.sock ! track ! jsonsink`)
}

// ShmSrc borrows buffers from the [ShmSink] of another process.
type ShmSrc struct {
	SocketPath string        `doc:"the Unix socket that shmsink makes" required:"true"`
	IsLive     bool          `doc:"act as a camera: when the pipeline is too slow, drop the oldest frames rather than fall behind"`
	Timeout    time.Duration `doc:"how long to wait for the writer to start; 0 in a line is no limit" default:"5s" min:"0"`
}

// Rule implements [pipeline.Ruled].
func (s *ShmSrc) Rule() pipeline.Rule {
	rule := pipeline.Rule{Traits: pipeline.Joins}
	if s.IsLive {
		rule.Traits |= pipeline.Live
	}
	return rule
}

// Start implements [pipeline.Starter]. It does not connect, or the writer would take a model's loading for a stall.
func (s *ShmSrc) Start(*pipeline.Host) error { return shm.CheckPath(s.SocketPath) }

// Run implements [pipeline.Source].
func (s *ShmSrc) Run(ctx context.Context, out pipeline.Output) error {
	reader, err := shm.Dial(ctx, s.SocketPath, s.Timeout)
	if err != nil {
		return unlessEnded(ctx, err)
	}
	defer reader.Close()
	reader.StreamEnded = out.EndStream
	reader.StreamOffline = out.MarkOffline
	for {
		b, err := reader.Read()
		if err != nil {
			return unlessEnded(ctx, err)
		}
		err = out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
	}
}

// unlessEnded returns err, or nil if it only means that the writer has ended or the pipeline was stopped.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

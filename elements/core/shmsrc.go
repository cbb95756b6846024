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
	pipeline.Register[ShmSrc]("shmsrc", `Borrows frames, with their results, from shmsink in another process, without a copy.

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
	return pipeline.Rule{Traits: either(s.IsLive, pipeline.Live, 0) | pipeline.Joins}
}

// Start implements [pipeline.Starter]. It does not connect, or the writer would take a model's loading for a stall.
func (s *ShmSrc) Start(*pipeline.Host) error { return shm.CheckPath(s.SocketPath) }

// Run implements [pipeline.Source].
func (s *ShmSrc) Run(ctx context.Context, out pipeline.Output) error {
	reader, err := shm.Dial(ctx, s.SocketPath, s.Timeout)
	if err != nil {
		return either(ctx.Err() == nil, err, nil)
	}
	defer reader.Close()
	reader.StreamEnded = out.EndStream
	for {
		b, err := reader.Read()
		if err != nil {
			return either(ctx.Err() == nil && !errors.Is(err, io.EOF), err, nil)
		}
		err = out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
	}
}

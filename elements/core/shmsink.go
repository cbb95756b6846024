package core

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core/internal/shm"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[ShmSink]("shmsink",
		`Lends frames, with their results, to shmsrc in other processes, without a copy.

Only the socket's owner can open it. Readers may come and go, and frames are dropped for one that stalls.
Coded frames and sound are copied. It needs Linux.

	filesrc location=clip.mp4 ! decodebin ! preprocess ! infer ! nms ! shmsink socket-path=frames.sock`)
}

// ShmSink lends buffers to the [ShmSrc] elements of other processes.
type ShmSink struct {
	SocketPath        string        `doc:"the Unix socket to make" required:"true"`
	WaitForConnection *bool         `doc:"hold a file back until the first reader comes; a live stream never waits" default:"true"`
	MaxBuffers        int           `doc:"the most raw frames that each reader may hold" default:"16" min:"1" max:"128"`
	MaxWait           time.Duration `doc:"how long a file waits for a reader to give a buffer back, before dropping for it; that fails the line at its end, unless the wait was set shorter; a live stream never waits" default:"30s" min:"0" max:"24h"`
	Sync              bool          `doc:"take each buffer when the clock reaches its timestamp"`

	host    *pipeline.Host
	writer  *shm.Writer
	waits   bool // for the first reader
	hasFile bool // some buffer has been of a stream that is not live
	lost    int  // buffers of a file, that a stalled reader did not get
}

// losslessWait is the default of MaxWait. Whoever sets it shorter has chosen to drop frames.
const losslessWait = 30 * time.Second

// Rule implements [pipeline.Ruled].
func (s *ShmSink) Rule() pipeline.Rule {
	rule := pipeline.Rule{
		Memory: []allocator.Requirement{{Domain: allocator.Shared}},
		Holds:  s.MaxBuffers * shm.MostReaders,
	}
	if s.Sync {
		rule.Traits = pipeline.Clocked
	}
	return rule
}

// Start implements [pipeline.Starter].
func (s *ShmSink) Start(h *pipeline.Host) error {
	s.host = h
	s.writer = &shm.Writer{MostFrames: s.MaxBuffers, Aborted: h.Aborted(), Log: h.Log()}
	s.waits = *s.WaitForConnection
	return s.writer.Listen(s.SocketPath)
}

// Consume implements [pipeline.Sink].
func (s *ShmSink) Consume(b *buffers.Buffer) error {
	if b.Format.Media == buffers.WholeFile {
		return errors.New(`it passes frames, not whole files; put "decodebin" or a demuxer before it`)
	}
	s.writer.MaxWait = 0 // a live stream never waits
	if !b.Stream.Live() {
		s.writer.MaxWait = s.MaxWait
		s.hasFile = true
	}
	// A reader may never come, so a file that shares the element with cameras does not hold them up for one.
	if s.waits && !b.Stream.Live() && !slices.ContainsFunc(s.host.Streams(), buffers.Stream.Live) {
		s.waits = false
		s.awaitReader()
	}
	outcome, err := s.writer.Send(b, pipeline.StateOf[shm.Stream](s.host, b))
	if outcome.Copied {
		s.host.Count(b.Stream, pipeline.Copies, 1)
	}
	if outcome.Dropped > 0 {
		s.host.Count(b.Stream, pipeline.Dropped, outcome.Dropped)
		if s.writer.MaxWait >= losslessWait {
			s.lost++
		}
	}
	return err
}

func (s *ShmSink) awaitReader() {
	const message = "waiting for a reader; wait-for-connection=false would go on without one"
	notice := time.After(time.Second)
	for {
		select {
		case <-notice:
			s.host.Log().Info(message, "socket", s.SocketPath)
		case <-s.writer.Connected():
			return
		case <-s.host.Context().Done():
			return
		}
	}
}

// StreamOffline implements [pipeline.StreamWatcher].
func (s *ShmSink) StreamOffline(stream buffers.Stream, _ pipeline.Output) error {
	s.writer.MarkOffline(stream.Name(), pipeline.StateIn[shm.Stream](s.host, stream))
	return nil
}

// EndStream implements [pipeline.StreamEnder].
func (s *ShmSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	s.writer.EndStream(stream.Name(), pipeline.StateIn[shm.Stream](s.host, stream))
	return nil
}

// Flush implements [pipeline.Flusher].
func (s *ShmSink) Flush(pipeline.Output) error {
	if s.hasFile {
		s.writer.MaxWait = s.MaxWait
	}
	s.writer.End()
	if s.lost > 0 {
		return fmt.Errorf("a reader took nothing for %v, and has missed %d buffers", s.MaxWait, s.lost)
	}
	return nil
}

// Close implements [io.Closer].
func (s *ShmSink) Close() error { return s.writer.Close() }

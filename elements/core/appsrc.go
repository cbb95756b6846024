package core

import (
	"context"
	"errors"
	"fmt"
	"image"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[AppSrc]("appsrc", `Takes images, planes or coded bytes from the Go program that runs the pipeline.

	appsrc name=in ! preprocess ! infer ! nms ! appsink`)
}

// ErrEnded is the error of pushing to an [AppSrc] after [AppSrc.End], or once its pipeline has stopped.
var ErrEnded = errors.New("the stream has ended")

// AppSrc takes buffers from the program. Its methods are safe for concurrent use.
//
// It has no queue: a push waits until the pipeline runs and is ready for the buffer. So push from another goroutine
// than the one that ranges over the results.
type AppSrc struct {
	Caps   buffers.Caps `doc:"the formats that will be pushed; they fill in what a buffer's format leaves out"`
	IsLive bool         `doc:"act as a camera: when the pipeline is too slow, drop frames rather than wait"`

	prepared sync.Once
	ending   sync.Once
	pushed   chan *buffers.Buffer
	ended    chan struct{}
}

// Rule implements [pipeline.Ruled].
func (s *AppSrc) Rule() pipeline.Rule {
	rule := pipeline.Rule{Gives: s.Caps}
	if s.IsLive {
		rule.Traits = pipeline.Live
	}
	return rule
}

// prepare makes the channels. It is not a Start method: an element without one is closed however the pipeline fails,
// and it is Close that unblocks the callers of Push.
func (s *AppSrc) prepare() {
	s.prepared.Do(func() {
		s.pushed = make(chan *buffers.Buffer)
		s.ended = make(chan struct{})
	})
}

// Push gives the pipeline an image, and a value that comes back in Meta.Value. It returns once the pipeline has
// taken it. Most images are not copied (see [buffers.FromImage]), so leave it unchanged until its result is out.
func (s *AppSrc) Push(ctx context.Context, img image.Image, value any) error {
	if img == nil {
		return errors.New("the image is nil")
	}
	b := buffers.FromImage(img)
	b.Value = value
	return s.PushBuffer(ctx, b)
}

// PushBuffer is [AppSrc.Push] for planes or coded bytes. It retains b, which the caller still owns.
// Frame is filled in. So are PTS and DTS if both are zero: by the frame rate, or if there is none or the source
// is live, by the time since the first buffer.
func (s *AppSrc) PushBuffer(ctx context.Context, b *buffers.Buffer) error {
	if b == nil {
		return errors.New("the buffer is nil")
	}
	kept := b.Retain()
	kept.Stream = nil
	kept.Source = ""
	kept.Arrived = time.Now()
	err := s.complete(kept)
	if err == nil {
		err = s.send(ctx, kept)
	}
	if err != nil {
		kept.Release()
	}
	return err
}

// complete fills in a buffer's format and checks it, so that a bad one fails its caller and not the pipeline.
func (s *AppSrc) complete(b *buffers.Buffer) error {
	if b.Format.Media != "" && !s.Caps.Accepts(b.Format) {
		return fmt.Errorf("the buffer is %v, but the caps of appsrc are %v", b.Format, s.Caps)
	}
	b.Format = s.Caps.Fixate(b.Format)
	switch b.Format.Media {
	case "":
		return errors.New("the buffer has no format; give it one, or set the caps of appsrc")
	case buffers.RawVideo:
		_, err := rawframe.Picture(b)
		return err
	default:
		return limit.CodedFrame.Check(int64(b.Size()))
	}
}

func (s *AppSrc) send(ctx context.Context, b *buffers.Buffer) error {
	s.prepare()
	// Look for an end first. A select picks at random among its ready cases, so the next one might send in spite of it.
	select {
	case <-s.ended:
		return ErrEnded
	case <-ctx.Done():
		return ctx.Err()
	default:
	}
	select {
	case s.pushed <- b:
		return nil
	case <-s.ended:
		return ErrEnded
	case <-ctx.Done():
		return ctx.Err()
	}
}

// End ends the stream. What was pushed before it drains, and then the pipeline ends.
func (s *AppSrc) End() {
	s.prepare()
	s.ending.Do(func() { close(s.ended) })
}

// Run implements [pipeline.Source].
func (s *AppSrc) Run(ctx context.Context, out pipeline.Output) error {
	s.prepare()
	defer s.End()
	var first time.Time
	for n := int64(0); ctx.Err() == nil; n++ {
		select {
		case b := <-s.pushed:
			if n == 0 {
				first = time.Now()
			}
			s.stamp(b, n, first)
			err := out.Push(b)
			b.Release()
			if err != nil {
				return err
			}
		case <-s.ended:
			return nil
		case <-ctx.Done():
		}
	}
	return nil
}

// stamp numbers the nth buffer, and gives it timestamps if it has none. The first buffer came at the time first.
func (s *AppSrc) stamp(b *buffers.Buffer, n int64, first time.Time) {
	b.Frame = n
	if n == 0 || b.PTS != 0 || b.DTS != 0 {
		return
	}
	b.PTS = b.Format.FrameRate.Period(n)
	if b.PTS == 0 || s.IsLive {
		b.PTS = time.Since(first)
	}
	b.DTS = b.PTS
}

// Close implements [io.Closer], and lets go of every caller that waits to push.
func (s *AppSrc) Close() error {
	s.End()
	return nil
}

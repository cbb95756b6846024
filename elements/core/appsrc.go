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
	Caps   buffers.Caps `doc:"the formats that will be pushed; they fill in what a buffer's format leaves out, such as its framerate"`
	IsLive bool         `doc:"act as a camera: when the pipeline is too slow, drop frames rather than wait"`

	prepared sync.Once
	ending   sync.Once
	pushed   chan push
	ended    chan struct{}
}

// A push is a buffer on its way from a caller to Run.
type push struct {
	buffer  *buffers.Buffer
	isTimed bool // by the caller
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
		s.pushed = make(chan push)
		s.ended = make(chan struct{})
	})
}

// Push gives the pipeline an image, and a value that comes back in Meta.Value. It returns once the pipeline has
// taken it. Most images are not copied (see [buffers.FromImage]), so leave it unchanged until its result is out.
//
// Images are timed by the frame rate in Caps or in a caps filter that follows, or else at 25 a second.
// Those of a live source are timed as they arrive.
func (s *AppSrc) Push(ctx context.Context, img image.Image, value any) error {
	if img == nil {
		return errors.New("the image is nil")
	}
	b := buffers.FromImage(img)
	b.Value = value
	return s.PushBuffer(ctx, b)
}

// PushAt is [AppSrc.Push] for an image whose time the caller knows. PTS counts from the start of the stream.
func (s *AppSrc) PushAt(ctx context.Context, img image.Image, pts time.Duration, value any) error {
	if img == nil {
		return errors.New("the image is nil")
	}
	b := buffers.FromImage(img)
	b.Value = value
	b.PTS = pts
	b.DTS = pts
	return s.pushBuffer(ctx, b, true)
}

// PushBuffer is [AppSrc.Push] for planes or coded bytes. It retains b, which the caller still owns.
// Frame is filled in. So are PTS and DTS if both are zero: for video as Push does it, and for anything else by the time
// since the first buffer.
func (s *AppSrc) PushBuffer(ctx context.Context, b *buffers.Buffer) error {
	if b == nil {
		return errors.New("the buffer is nil")
	}
	return s.pushBuffer(ctx, b, b.PTS != 0 || b.DTS != 0)
}

func (s *AppSrc) pushBuffer(ctx context.Context, b *buffers.Buffer, isTimed bool) error {
	kept := b.Retain()
	kept.Stream = nil
	kept.Source = ""
	kept.Arrived = time.Now()
	err := s.complete(kept)
	if err == nil {
		err = s.send(ctx, push{kept, isTimed})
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

func (s *AppSrc) send(ctx context.Context, p push) error {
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
	case s.pushed <- p:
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
	clock := appClock{wanted: out.Wanted(), isLive: s.IsLive}
	for n := int64(0); ctx.Err() == nil; n++ {
		select {
		case p := <-s.pushed:
			b := p.buffer
			b.Frame = n
			clock.stamp(b, p.isTimed)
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

// Close implements [io.Closer], and lets go of every caller that waits to push.
func (s *AppSrc) Close() error {
	s.End()
	return nil
}

package core

import (
	"context"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoTestSrc]("videotestsrc", `Makes frames of a test pattern.

They are 320x240 I420 at 30 a second, unless what follows wants another size, format, rate or colorimetry.

	videotestsrc num-buffers=30 pattern=ball ! video/x-raw,width=640,height=480 ! jsonsink`)
}

// VideoTestSrc makes frames of a test pattern.
type VideoTestSrc struct {
	NumBuffers int    `doc:"how many frames to make; -1 is no end" default:"-1" min:"-1"`
	IsLive     bool   `doc:"act as a camera: make each frame when it is due, and wait for nobody"`
	Pattern    string `doc:"what to draw; smpte, snow and ball move" default:"smpte" choices:"smpte,snow,black,white,red,green,blue,ball"`

	host *pipeline.Host
}

var testFormat = buffers.Format{
	Media:     buffers.RawVideo,
	Pixels:    buffers.I420,
	Width:     320,
	Height:    240,
	FrameRate: buffers.Fraction{Num: 30, Den: 1},
}

// Rule implements [pipeline.Ruled].
func (s *VideoTestSrc) Rule() pipeline.Rule {
	rule := pipeline.Rule{Gives: buffers.KnownVideo, Uses: pipeline.NoResults}
	if s.IsLive {
		rule.Traits = pipeline.Live
	}
	return rule
}

// Start implements [pipeline.Starter].
func (s *VideoTestSrc) Start(h *pipeline.Host) error {
	s.host = h
	return nil
}

// Run implements [pipeline.Source].
func (s *VideoTestSrc) Run(ctx context.Context, out pipeline.Output) error {
	format := out.Wanted().Fixate(testFormat)
	start := time.Now()
	rate := format.FrameRate
	if rate.Num == 0 { // "framerate=0/1" stands for a varying rate, which any will do for
		rate = testFormat.FrameRate
	}
	for n := int64(0); n != int64(s.NumBuffers); n++ {
		if s.IsLive {
			sleep(ctx, time.Until(start.Add(rate.Period(n))))
		}
		if ctx.Err() != nil {
			break
		}
		if err := s.push(out, format, rate, n); err != nil {
			return err
		}
		if s.NumBuffers > 0 {
			s.host.Progress(float64(n+1) / float64(s.NumBuffers))
		}
	}
	return nil
}

func (s *VideoTestSrc) push(out pipeline.Output, format buffers.Format, rate buffers.Fraction, n int64) error {
	frame, err := out.NewFrame(format)
	if err != nil {
		return err
	}
	defer frame.Release()
	frame.Frame = n
	frame.PTS = rate.Period(n)
	frame.DTS = frame.PTS
	frame.Duration = rate.Period(1)
	c, err := newCanvas(frame)
	if err != nil {
		return err
	}
	c.draw(s.Pattern, int(n))
	return out.Push(frame)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

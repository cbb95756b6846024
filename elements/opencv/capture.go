//go:build opencv

package opencv

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Capture]("opencvsrc", `Reads a camera, file or URL with OpenCV's VideoCapture.

A camera is asked for the size and rate in the caps that follow.

	opencvsrc location=0 ! video/x-raw,width=1280,height=720 ! preprocess ! infer ! nms ! jsonsink`)
}

// Capture gives the BGR frames of a VideoCapture.
type Capture struct {
	Location string        `doc:"a camera's number or device, a file, or a URL" required:"true"`
	IsLive   bool          `doc:"drop frames rather than wait, as is always done for a camera and for RTSP, RTMP, RTP, SRT and UDP"`
	Timeout  time.Duration `doc:"how long a URL may take to open, or to give a frame" default:"5s" min:"1ms" max:"1h"`

	host  *pipeline.Host
	video *gocv.VideoCapture
}

func (s *Capture) location() location { return location(s.Location) }

func (s *Capture) live() bool { return s.IsLive || s.location().isLive() }

// Rule implements [pipeline.Ruled].
func (s *Capture) Rule() pipeline.Rule {
	rule := pipeline.Rule{Gives: framesOf(buffers.BGR), Uses: pipeline.NoResults}
	if s.live() {
		rule.Traits = pipeline.Live
	}
	return rule
}

// Files implements [pipeline.FileUser]. OpenCV reads frame%04d.png as a video.
func (s *Capture) Files() []pipeline.File {
	if s.location().isCamera() || s.location().isURL() {
		return nil
	}
	return []pipeline.File{{Path: s.Location, Pattern: true}}
}

// Start implements [pipeline.Starter].
func (s *Capture) Start(h *pipeline.Host) (err error) {
	s.host = h
	s.video, err = s.location().open(s.Timeout)
	return err
}

// Run implements [pipeline.Source].
func (s *Capture) Run(ctx context.Context, out pipeline.Output) error {
	if s.location().isCamera() {
		s.request(out.Wanted().Fixate(buffers.Format{Media: buffers.RawVideo}))
	}
	var rate buffers.Fraction
	fps := strconv.FormatFloat(s.video.Get(gocv.VideoCaptureFPS), 'f', 3, 64)
	_ = rate.UnmarshalText([]byte(fps)) // on failure, the rate stays unknown
	count := s.video.Get(gocv.VideoCaptureFrameCount)

	var first time.Time
	var pts time.Duration
	for n := int64(0); ctx.Err() == nil; n++ {
		frame, err := s.read(n)
		if frame == nil {
			return err
		}
		switch at := time.Duration(s.video.Get(gocv.VideoCapturePosMsec) * float64(time.Millisecond)); {
		case n == 0:
			first = time.Now()
		case s.live():
			pts = time.Since(first)
		case at > pts:
			pts = at
		default: // OpenCV has no time for the frames that a decoder still holds at the end of a file
			pts += rate.Period(1)
		}
		frame.Format.FrameRate = rate
		frame.Frame, frame.PTS, frame.DTS, frame.Duration = n, pts, pts, rate.Period(1)
		err = out.Push(frame)
		frame.Release()
		if err != nil {
			return err
		}
		if count > 0 && !s.live() {
			s.host.Progress(min(float64(n+1)/count, 1))
		}
	}
	return nil
}

func (s *Capture) request(f buffers.Format) {
	if f.Width > 0 && f.Height > 0 {
		s.video.Set(gocv.VideoCaptureFrameWidth, float64(f.Width))
		s.video.Set(gocv.VideoCaptureFrameHeight, float64(f.Height))
	}
	if period := f.FrameRate.Period(1); period > 0 {
		s.video.Set(gocv.VideoCaptureFPS, 1/period.Seconds())
	}
}

// read returns frame n, or nil at the end.
func (s *Capture) read(n int64) (*buffers.Buffer, error) {
	m, start := gocv.NewMat(), time.Now()
	defer m.Close()
	switch {
	case s.video.Read(&m):
		return FromMat(&m, buffers.BGR)
	case s.location().isURL() && time.Since(start) >= s.Timeout:
		return nil, fmt.Errorf("%v gave no frame for %v", s.location(), s.Timeout)
	case n == 0:
		return nil, fmt.Errorf("OpenCV can read no frame from %v", s.location())
	case s.live():
		return nil, fmt.Errorf("%v stopped after %d frames", s.location(), n)
	}
	return nil, checkWhole(s.Location)
}

// Close implements [io.Closer].
func (s *Capture) Close() error { return s.video.Close() }

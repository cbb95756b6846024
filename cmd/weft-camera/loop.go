package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// A loop is a source that makes a camera of a file: it plays it at its own pace, again and again, on one timeline.
type loop struct {
	path   string
	frames int64
	end    time.Duration // of what has been played
}

// reader keeps the frames coded where it can, so that they can be shown and recorded as they are.
func (l *loop) reader() pipeline.Element {
	switch strings.ToLower(filepath.Ext(l.path)) {
	case ".mp4", ".m4v", ".mov":
		return &libav.QTDemux{}
	case ".mkv", ".webm":
		return &libav.MatroskaDemux{}
	case ".ts":
		return &libav.TSDemux{}
	}
	return &libav.DecodeBin{}
}

func (l *loop) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: pipeline.RuleOf(l.reader()).Gives, Traits: pipeline.Live}
}

func (l *loop) Run(ctx context.Context, out pipeline.Output) error {
	began := time.Now()
	for {
		err := l.playOnce(ctx, out, began)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// playOnce pushes the file's frames in real time. It shifts their times to follow on from the last time through.
func (l *loop) playOnce(ctx context.Context, out pipeline.Output, began time.Time) error {
	p, err := pipeline.New(pipeline.Chain{&core.FileSrc{Location: l.path}, l.reader()})
	if err != nil {
		return err
	}
	before := l.frames
	var shift time.Duration
	for b, err := range p.Frames(ctx) {
		if err != nil {
			return err
		}
		if b.Format.Pixels != "" {
			b.DTS = b.PTS
		}
		if l.frames == before {
			shift = l.end - b.DTS
		}
		b.Source = ""
		b.Frame = l.frames
		b.PTS += shift
		b.DTS += shift
		l.frames++
		l.end = b.DTS + cmp.Or(b.Duration, 40*time.Millisecond)
		select {
		case <-time.After(time.Until(began.Add(b.DTS))):
		case <-ctx.Done():
		}
		b.Time, b.Arrived = time.Now(), time.Now()
		if err := out.Push(b); err != nil {
			return err
		}
	}
	if l.frames == before {
		return errors.New("the file has no frames")
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// longestTrial allows for a camera that must be asked over TCP after UDP, and has key frames far apart.
const longestTrial = 18 * time.Second

// A trialRequest asks for a picture from a new camera, or from one with changes that are not saved yet.
type trialRequest struct {
	// Camera is the id of the one whose settings fill in the rest, if it has been added.
	Camera string `json:"camera"`
	connectionChange
}

// A trialResult has a picture, or why none came.
type trialResult struct {
	Picture []byte `json:"picture,omitempty"` // a JPEG
	Width   int    `json:"width,omitempty"`
	Height  int    `json:"height,omitempty"`
	trouble
}

// tryCamera connects once. A saved camera's masks hide what they always do.
func (a *app) tryCamera(ctx context.Context, request trialRequest) (trialResult, error) {
	var saved store.Camera
	if request.Camera != "" {
		c, err := a.find(request.Camera)
		if err != nil {
			return trialResult{}, err
		}
		saved = c.settings()
	}
	connection, err := request.applyTo(saved.Connection)
	if err != nil {
		return trialResult{}, err
	}
	name := store.NewID()
	result, err := firstPicture(ctx, name, plan{connection: connection, masks: masksOf(saved)})
	if err != nil {
		result.trouble = troubleOf(err, name)
	}
	return result, nil
}

func firstPicture(ctx context.Context, name string, camera plan) (trialResult, error) {
	chain, err := picturesOf(name, camera)
	if err != nil {
		return trialResult{}, err
	}
	p, err := pipeline.New(chain)
	if err != nil {
		return trialResult{}, err
	}
	errNoPicture := errors.New("no picture has come")
	isFailedTry := func(_ slog.Level, message string) bool { return strings.Contains(message, tryingAgain) }
	ctx, cancel := untilFailure(ctx, p, longestTrial, errNoPicture, isFailedTry)
	defer cancel()

	for frame, err := range p.Frames(ctx) {
		if ctx.Err() != nil {
			return trialResult{}, context.Cause(ctx)
		}
		if err != nil {
			return trialResult{}, err
		}
		picture, err := frame.Image()
		if err != nil {
			return trialResult{}, err
		}
		size := picture.Bounds().Size()
		preview := previewOf(picture, frame.Format.UprightPixelAspect())
		return trialResult{Picture: preview, Width: size.X, Height: size.Y}, nil
	}
	return trialResult{}, errNoPicture
}

// tryingAgain is in the warning of a source whose camera has failed a try.
const tryingAgain = "; trying again"

// untilFailure returns a context for a pipeline that is a test, and so must not try again as it otherwise would.
// That ends at the first log record which tells of a failure, or after some time. Its cause says which.
func untilFailure(
	ctx context.Context, p *pipeline.Pipeline, longest time.Duration, timeout error,
	isFailure func(slog.Level, string) bool,
) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, longest, timeout)
	ctx, giveUp := context.WithCancelCause(ctx)
	p.Log = slog.New(logListener(func(level slog.Level, message string) {
		if isFailure(level, message) {
			cause, _, _ := strings.Cut(message, tryingAgain)
			giveUp(errors.New(cause))
		}
	}))
	return ctx, cancel
}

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

// A trialRequest asks for a picture from a camera that is not saved, or is not yet saved so.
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
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, longestTrial, errNoPicture)
	defer cancel()
	p.Log = slog.New(logListener(func(_ slog.Level, message string) {
		if cause, _, isFailedTry := strings.Cut(message, "; trying again"); isFailedTry {
			giveUp(errors.New(cause))
		}
	}))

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

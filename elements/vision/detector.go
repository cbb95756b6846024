// Package vision holds the elements that work on raw frames: conversion, models, tracking and drawing.
//
//	... ! preprocess ! infer model=fastestdet.onnx ! nms ! ...
//
// For single pictures, a [Detector] needs no pipeline.
package vision

import (
	"context"
	"errors"
	"image"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/inuse"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// A Detector finds objects in pictures. The zero value uses the default model. Set its fields before the first call.
type Detector struct {
	Preprocess Preprocess
	Infer      Infer
	NMS        NMS

	idle inuse.Idle[func(*buffers.Buffer) error]
}

// Detect returns what is in a picture, best first, in pixels from its top left corner.
// It is safe for concurrent use. The first call loads the model, and fetches it if need be.
func (d *Detector) Detect(ctx context.Context, picture image.Image) ([]buffers.Detection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if picture == nil {
		return nil, errors.New("the picture is nil")
	}
	frame := buffers.FromImage(picture)
	if _, err := rawframe.Picture(frame); err != nil {
		return nil, err
	}
	detect, err := d.acquire(ctx)
	if err != nil {
		return nil, err
	}
	if err := (*detect)(frame); err != nil {
		return nil, err
	}
	d.idle.Put(detect)
	return frame.Detections, nil
}

// acquire returns a copy of the three steps that no other call is using. The copies share the compiled model.
func (d *Detector) acquire(ctx context.Context) (*func(*buffers.Buffer) error, error) {
	if detect := d.idle.Take(); detect != nil {
		return detect, nil
	}
	detect, err := pipeline.Compose(ctx, new(d.Preprocess), new(d.Infer), new(d.NMS))
	return &detect, err
}

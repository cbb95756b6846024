package main

import (
	"context"
	"log"
	"slices"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// defaultModel is in order of preference. The second stands in where the first cannot be fetched.
const defaultModel = "yolox-nano,objects"

// defaultClasses are people, vehicles and pets, as each of those models calls them. Any other model keeps all.
var defaultClasses = map[string][]string{
	"yolox-nano": {"person", "bicycle", "motorcycle", "car", "bus", "truck", "cat", "dog"},
	"objects":    {"person", "bicycle", "car", "vehicle", "cat", "dog"},
}

// chooseDetector settles the model and its classes, once for all cameras.
func (a *app) chooseDetector(ctx context.Context) (err error) {
	a.model, err = vision.ChooseModel(ctx, a.model, func(message string) { log.Print(message) })
	if err != nil {
		return err
	}
	if a.classes == nil {
		a.classes = defaultClasses[a.model]
	}
	model := &vision.Infer{Model: a.model}
	if _, err := pipeline.Compose(ctx, &vision.Preprocess{}, model, &vision.NMS{Classes: a.classes}); err != nil {
		return err
	}
	a.labels = model.Labels()
	return nil
}

// detects reports whether the model has a class. One that names none of its classes is given the benefit of the doubt.
func (a *app) detects(class string) bool {
	return len(a.labels) == 0 || slices.Contains(a.labels, class)
}

// soughtBy returns the labels that a camera looks for, or nil for all. They may have been chosen for another model.
func (a *app) soughtBy(c store.Camera) []string {
	known := slices.DeleteFunc(slices.Clone(c.Classes), func(class string) bool { return !a.detects(class) })
	if len(known) == 0 {
		return a.classes
	}
	return known
}

// countedBy returns the labels that one of a camera's shapes counts, or nil for all.
func (a *app) countedBy(c store.Camera, s store.Shape) []string {
	sought := a.soughtBy(c)
	if len(s.Classes) == 0 {
		return sought
	}
	return slices.DeleteFunc(slices.Clone(s.Classes), func(class string) bool {
		return !a.detects(class) || sought != nil && !slices.Contains(sought, class)
	})
}

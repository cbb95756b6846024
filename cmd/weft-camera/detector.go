package main

import (
	"context"
	"log"

	"github.com/weft/weft/elements/vision"
)

// defaultModel is in order of preference. The second stands in where the first cannot be fetched.
const defaultModel = "yolox-nano,objects"

// defaultClasses are people, vehicles and pets, as each of those models calls them. Any other model keeps all.
var defaultClasses = map[string][]string{
	"yolox-nano": {"person", "bicycle", "motorcycle", "car", "bus", "truck", "cat", "dog"},
	"objects":    {"person", "bicycle", "car", "vehicle", "cat", "dog"},
}

// chooseDetector settles the model and its classes, once for all cameras.
func (o *options) chooseDetector(ctx context.Context) (err error) {
	o.model, err = vision.ChooseModel(ctx, o.model, func(message string) { log.Print(message) })
	if o.classes == nil {
		o.classes = defaultClasses[o.model]
	}
	return err
}

package heads

import (
	"cmp"
	"errors"

	"github.com/weft/weft/internal/model/card"
)

// defaultUnits lists the heads whose boxes may be in either unit.
var defaultUnits = map[string]string{
	"boxes": "fractions", "postprocessed": "fractions",
	"yolov5": "pixels", "yolov8": "pixels", "yolo-end-to-end": "pixels",
}

// Fractions may stray somewhat outside 0..1, but no object lies within so few pixels of the input's corner,
// nor reaches so many times its size.
const mostFraction = 2

// CheckUnits reports a model whose boxes are not in the units that its card says or implies. Nothing but their values
// shows that. It takes one picture's Candidates.Boxes, or some of them, and the size of the model's input.
func CheckUnits(head card.Head, width, height int, boxes [][4]float32) error {
	if defaultUnits[head.Type] == "" {
		return nil
	}
	proper, tiny, huge := 0, 0, 0
	for _, box := range boxes {
		left, top, right, bottom := box[0], box[1], box[2], box[3]
		if !(left < right && top < bottom) { // as the rows that pad an output are
			continue
		}
		proper++
		if max(right, bottom) <= mostFraction {
			tiny++
		}
		if right > mostFraction*float32(width) && bottom > mostFraction*float32(height) {
			huge++
		}
	}
	inPixels := cmp.Or(head.Units, defaultUnits[head.Type]) == "pixels"
	switch {
	case inPixels && proper > 0 && tiny == proper && min(width, height) > 2*mostFraction:
		return errors.New(`its boxes lie in 0..1, so they are fractions of the input, but they are read as pixels; ` +
			`put "units": "fractions" in the card's head`)
	case !inPixels && 2*huge > proper:
		return errors.New(`its boxes lie far outside 0..1, so they are in pixels, but they are read as fractions; ` +
			`put "units": "pixels" in the card's head`)
	}
	return nil
}

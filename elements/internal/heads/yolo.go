package heads

import "github.com/weft/weft/infer/tensor"

func (d *decoding) inUnits(boxes tensor.Tensor) tensor.Tensor {
	if d.Units == "fractions" {
		return d.toPixels(boxes)
	}
	return boxes
}

// yolov5 has rows of a centre, a size, objectness, and the classes.
func (d *decoding) yolov5() Candidates {
	t := d.output(0, anyNumber, atLeast(6))
	c := d.withObjectness(t)
	c.Boxes = d.inUnits(corners(columns(t, 0, 2), columns(t, 2, 4)))
	return c
}

// yolov8 has columns of a centre, a size, and the classes.
func (d *decoding) yolov8() Candidates {
	t := tensor.PermuteDims(d.output(0, atLeast(5), anyNumber), 1, 0)
	c := d.best(columns(t, 4, extent(t, 1)))
	c.Boxes = d.inUnits(corners(columns(t, 0, 2), columns(t, 2, 4)))
	return c
}

// yoloEndToEnd has rows of two corners, a score and a class.
func (d *decoding) yoloEndToEnd() Candidates {
	t := d.output(0, anyNumber, exactly(6))
	return Candidates{
		Boxes:   d.inUnits(columns(t, 0, 4)),
		Scores:  d.probability(columns(t, 4, 5)),
		Classes: columns(t, 5, 6),
	}
}

package heads

import (
	"cmp"
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/model/card"
)

// boxesAndScores returns the two outputs that the card numbers: [N,4], in x, y order, and [N,classes].
func (d *decoding) boxesAndScores() (boxes, scores tensor.Tensor) {
	if d.Boxes == nil || d.Scores == nil {
		d.fail("head.boxes and head.scores must each give the number of an output")
		return boxes, scores
	}
	boxes = d.output(*d.Boxes, anyNumber, exactly(4))
	if d.Order == "yx" {
		boxes = swapped(boxes)
	}
	return boxes, d.output(*d.Scores, exactly(extent(boxes, 0)), atLeast(1))
}

// boxes is for a model that decodes its own boxes, to corners in fractions of the input.
func (d *decoding) boxes() Candidates {
	boxes, scores := d.boxesAndScores()
	c := d.best(scores)
	c.Boxes = d.inPixels(boxes)
	return c
}

// ssd moves and stretches each anchor by its row.
func (d *decoding) ssd() Candidates {
	d.arrangeByAnchor()
	offsets, scores := d.boxesAndScores()
	anchors := d.anchors(extent(offsets, 0))
	if len(d.Variance) != 2 {
		d.fail("head.variance must be two numbers, such as [0.1, 0.2]")
		return Candidates{}
	}
	size := columns(anchors, 2, 4)
	shift := tensor.Multiply(columns(offsets, 0, 2), tensor.Multiply(size, d.Variance[0]))
	centre := tensor.Add(shift, columns(anchors, 0, 2))
	c := d.best(scores)
	scale := tensor.Exp(tensor.Multiply(columns(offsets, 2, 4), d.Variance[1]))
	c.Boxes = corners(centre, tensor.Multiply(scale, size))
	return c
}

// arrangeByAnchor gives an SSD's outputs a row for each anchor, where they come in another shape. TensorFlow's
// Object Detection API has offsets of [1,N,1,4]. Models from Caffe flatten both outputs, to [1,4N] and [1,NC].
func (d *decoding) arrangeByAnchor() {
	isOutput := func(i *int) bool { return i != nil && *i >= 0 && *i < len(d.outputs) }
	if !isOutput(d.Boxes) || !isOutput(d.Scores) {
		return
	}
	offsets, scores := d.outputs[*d.Boxes], d.outputs[*d.Scores]
	rows := extent(offsets, 1) / 4
	isFlat := func(t tensor.Tensor) bool { return len(t.Shape()) == 2 && extent(t, 0) == 1 }
	switch {
	case slices.Equal(offsets.Shape(), []int{1, extent(offsets, 1), 1, 4}):
		offsets = tensor.Reshape(offsets, extent(offsets, 1), 4)
	case isFlat(offsets) && isFlat(scores) && rows > 0:
		offsets = tensor.Reshape(offsets, rows, 4)
		scores = tensor.Reshape(scores, rows, -1)
	}
	if offsets.Err() == nil && scores.Err() == nil {
		d.outputs = slices.Clone(d.outputs)
		d.outputs[*d.Boxes], d.outputs[*d.Scores] = offsets, scores
	}
}

// anchors returns the centre and size of each, if there are as many as the model has rows.
func (d *decoding) anchors(rows int) tensor.Tensor {
	count := 0.0
	for _, level := range d.Anchors {
		if !wellFormed(level) {
			d.fail(`each of head.anchors must be like {"grid": [columns, rows], "sizes": [[width, height], ...]}`)
			return tensor.Tensor{}
		}
		count += float64(level.Grid[0]) * float64(level.Grid[1]) * float64(len(level.Sizes))
	}
	if count != float64(rows) {
		d.fail("head.anchors describes %.0f anchors, but the model has %d", count, rows)
		return tensor.Tensor{}
	}
	values := make([]float32, 0, 4*rows)
	for _, level := range d.Anchors {
		across, down := level.Grid[0], level.Grid[1]
		for cell := range across * down {
			x := (float32(cell%across) + 0.5) / float32(across) * float32(d.width)
			y := (float32(cell/across) + 0.5) / float32(down) * float32(d.height)
			for _, size := range level.Sizes {
				values = append(values, x, y, size[0], size[1])
			}
		}
	}
	return tensor.FromSlice(values, rows, 4)
}

func wellFormed(level card.Anchors) bool {
	for _, size := range level.Sizes {
		if len(size) != 2 {
			return false
		}
	}
	return len(level.Sizes) > 0 && len(level.Grid) == 2 && min(level.Grid[0], level.Grid[1]) > 0
}

// postprocessed is for the four outputs of TFLite_Detection_PostProcess: boxes, classes, scores and a count.
func (d *decoding) postprocessed() Candidates {
	boxesAt, classesAt, scoresAt, countAt := 0, 1, 2, 3
	if len(d.outputs) > 1 && len(d.outputs[1].Shape()) > len(d.outputs[0].Shape()) { // as TensorFlow 2 exports them
		scoresAt, boxesAt, countAt, classesAt = 0, 1, 2, 3
	}
	boxes := d.output(*cmp.Or(d.Boxes, &boxesAt), anyNumber, exactly(4))
	rows := extent(boxes, 0)
	ranks := make([]float32, rows)
	for i := range ranks {
		ranks[i] = float32(i)
	}
	classes := d.column(*cmp.Or(d.Classes, &classesAt), rows)
	scores := d.probability(d.column(*cmp.Or(d.Scores, &scoresAt), rows))
	count := d.output(*cmp.Or(d.Count, &countAt))
	// This is 1 for a row within the count, and 0 for any other.
	counted := tensor.Clip(tensor.Subtract(count, tensor.FromSlice(ranks, rows, 1)), 0, 1)
	// Rows past the count get a score of -1, which no threshold lets through.
	scores = tensor.Add(tensor.Multiply(scores, counted), tensor.Subtract(counted, 1))
	if d.Order != "xy" {
		boxes = swapped(boxes)
	}
	return Candidates{Boxes: d.inPixels(boxes), Scores: scores, Classes: classes}
}

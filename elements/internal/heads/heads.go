// Package heads turns the outputs of each kind of detector into boxes, scores and classes.
// They are tensor functions, traced into the same graph as the model.
package heads

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/model/card"
)

// Candidates is every box that a model proposes for one picture.
type Candidates struct {
	Boxes   tensor.Tensor // [N,4]: left, top, right and bottom, in pixels of the model's input
	Scores  tensor.Tensor // [N,1]
	Classes tensor.Tensor // [N,1]
	// Keypoints is [N,2K], x and y by turns in pixels of the model's input, if KeypointCount is not 0.
	Keypoints     tensor.Tensor
	KeypointCount int
	// ClassCount is how many classes the model tells apart, or 0 if its outputs do not show that.
	ClassCount int
}

// A decoding is one application of a head. It keeps the first misfit that it finds.
type decoding struct {
	card.Head
	width, height int
	outputs       []tensor.Tensor
	err           error
}

var detectors = map[string]func(*decoding) Candidates{
	"boxes":           (*decoding).boxes,
	"ssd":             (*decoding).ssd,
	"postprocessed":   (*decoding).postprocessed,
	"yolox":           (*decoding).yolox,
	"yunet":           (*decoding).yunet,
	"fastestdet":      (*decoding).fastestDet,
	"yolov5":          (*decoding).yolov5,
	"yolov8":          (*decoding).yolov8,
	"yolo-end-to-end": (*decoding).yoloEndToEnd,
}

// Decode applies a card's head to the outputs of a model whose input has the given size.
func Decode(head card.Head, width, height int, outputs []tensor.Tensor) (Candidates, error) {
	detector := detectors[head.Type]
	if detector == nil {
		return Candidates{}, wrongHead(head)
	}
	d := &decoding{Head: head, width: width, height: height, outputs: outputs}
	c := detector(d)
	for _, t := range []tensor.Tensor{c.Boxes, c.Scores, c.Classes} {
		if t.Err() != nil {
			d.fail("%w", t.Err())
		}
	}
	if d.err != nil {
		return c, fmt.Errorf("the head %q does not fit the model's outputs %v: %w", head.Type, outputs, d.err)
	}
	return c, nil
}

func (d *decoding) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

// A size is what a head demands of one axis: at least min, and if exact no more.
type size struct {
	min   int
	exact bool
}

func exactly(n int) size { return size{n, true} }
func atLeast(n int) size { return size{n, false} }

// anyNumber is for rows, of which a model that suppresses its own boxes may give none.
var anyNumber = atLeast(0)

func (s size) String() string {
	if s.exact {
		return fmt.Sprint(s.min)
	} else if s == anyNumber {
		return "N"
	}
	return fmt.Sprintf("%d or more", s.min)
}

// output returns one of the model's outputs as float32, without its batch axis, once it has checked the shape.
func (d *decoding) output(i int, want ...size) tensor.Tensor {
	if i < 0 || i >= len(d.outputs) {
		d.fail("there is no output %d", i)
		return tensor.Tensor{}
	}
	shape := d.outputs[i].Shape()
	for len(shape) > len(want) && shape[0] == 1 {
		shape = shape[1:]
	}
	if !slices.EqualFunc(shape, want, func(n int, s size) bool { return n == s.min || n > s.min && !s.exact }) {
		sizes := []string{"1"}
		for _, s := range want {
			sizes = append(sizes, s.String())
		}
		d.fail("output %d must be [%s]", i, strings.Join(sizes, ", "))
		return tensor.Tensor{}
	}
	return tensor.Astype(tensor.Reshape(d.outputs[i], shape...), tensor.Float32)
}

func extent(t tensor.Tensor, axis int) int {
	if shape := t.Shape(); axis < len(shape) {
		return shape[axis]
	}
	return 0
}

func columns(t tensor.Tensor, start, stop int) tensor.Tensor { return tensor.Slice(t, 1, start, stop) }

func beside(tensors ...tensor.Tensor) tensor.Tensor { return tensor.Concat(tensors, tensor.Axis(1)) }

func corners(centre, size tensor.Tensor) tensor.Tensor {
	half := tensor.Multiply(size, 0.5)
	return beside(tensor.Subtract(centre, half), tensor.Add(centre, half))
}

// swapped turns y, x, y, x into x, y, x, y.
func swapped(boxes tensor.Tensor) tensor.Tensor {
	return beside(columns(boxes, 1, 2), columns(boxes, 0, 1), columns(boxes, 3, 4), columns(boxes, 2, 3))
}

func (d *decoding) toPixels(fractions tensor.Tensor) tensor.Tensor {
	w, h := float32(d.width), float32(d.height)
	return tensor.Multiply(fractions, tensor.FromSlice([]float32{w, h, w, h}))
}

func (d *decoding) probability(score tensor.Tensor) tensor.Tensor {
	if d.Logits {
		return nn.Sigmoid(score)
	}
	return score
}

// best picks each row's likeliest class from [N,classes], leaving out the background.
func (d *decoding) best(scores tensor.Tensor) Candidates {
	count, first := extent(scores, 1), 0
	if d.Background {
		first = 1
	}
	if count == first {
		d.fail("head.background leaves no class of the model's %d", count)
	}
	scores = columns(scores, first, count)
	return Candidates{
		Scores:     d.probability(tensor.Max(scores, tensor.Axis(1), tensor.KeepDims())),
		Classes:    tensor.Add(tensor.Argmax(scores, tensor.Axis(1), tensor.KeepDims()), first),
		ClassCount: count,
	}
}

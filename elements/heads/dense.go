package heads

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// These heads read one output, and pay no heed to its axes of size 1.

// squeezed returns the output that the card numbers as scores, or else the first, without its axes of size 1.
func squeezed(o Outputs) (tensor.Tensor, error) {
	i := *cmp.Or(o.Card.Head.Scores, new(0))
	if i < 0 || i >= len(o.Tensors) {
		return tensor.Tensor{}, fmt.Errorf("there is no output %d", i)
	}
	sizes := slices.DeleteFunc(o.Tensors[i].Shape(), func(size int) bool { return size == 1 })
	return tensor.Reshape(o.Tensors[i], sizes...), nil
}

// vector returns a float32 list.
func vector(o Outputs) (tensor.Tensor, error) {
	x, err := squeezed(o)
	if err == nil && (len(x.Shape()) > 1 || x.Size() == 0) {
		err = fmt.Errorf("it takes one list of numbers, not %v", x)
	}
	return tensor.Astype(tensor.Reshape(x, -1), tensor.Float32), err
}

// matrix returns float32 rows and columns. Layout names them, for the error.
func matrix(o Outputs, layout string) (tensor.Tensor, error) {
	x, err := squeezed(o)
	if err == nil && len(x.Shape()) != 2 {
		err = fmt.Errorf("it takes %s, not %v", layout, x)
	}
	return tensor.Astype(x, tensor.Float32), err
}

func classScores(o Outputs) (tensor.Tensor, error) {
	x, err := vector(o)
	switch {
	case !o.Card.Head.Logits:
		return x, err
	case x.Size() == 1:
		return nn.Sigmoid(x), err
	}
	return nn.Softmax(x, 0), err
}

// classes is classScores, but takes the logits of a model of sound each by itself: several sounds may be heard at once.
func classes(o Outputs) (tensor.Tensor, error) {
	if !o.Card.Input.IsSound() || !o.Card.Head.Logits {
		return classScores(o)
	}
	x, err := vector(o)
	return nn.Sigmoid(x), err
}

func speech(o Outputs) (tensor.Tensor, error) {
	scores, err := classScores(o)
	if err == nil && scores.Size() > 2 {
		err = fmt.Errorf("it takes one score, or those of silence and speech, not %v", scores)
	}
	return tensor.Slice(scores, 0, scores.Size()-1, scores.Size()), err
}

func nextTokenScores(o Outputs) (tensor.Tensor, error) {
	logits := o.Tensors[0]
	if shape := logits.Shape(); len(shape) != 3 || shape[0] != 1 {
		return logits, fmt.Errorf("it takes the scores of V tokens at T positions, [1, T, V], not %v", logits)
	}
	return tensor.Astype(tensor.At(logits, 0, -1), tensor.Float32), nil
}

func textMap(o Outputs) (tensor.Tensor, error) {
	x, err := matrix(o, "one map, [1, 1, H, W]")
	if o.Card.Head.Logits {
		x = nn.Sigmoid(x)
	}
	return x, err
}

func characterScores(o Outputs) (tensor.Tensor, error) {
	x, err := matrix(o, "the scores of C characters at T steps, [1, T, C]")
	if o.Card.Head.Logits {
		x = nn.Softmax(x, 1)
	}
	return x, err
}

// A ClassMap is a segmenter's answer.
type ClassMap struct {
	// Classes is uint8 [H,W], a grid over the input.
	Classes tensor.Tensor
	// ClassCount is how many classes there can be, or 0 if the output does not show that.
	ClassCount int
}

// classMap reads one of:
//
//   - a score for each class, along the first or the last axis;
//   - one score, which is foreground from the card's threshold on;
//   - the classes themselves, as integers.
func classMap(o Outputs) (ClassMap, error) {
	x, err := squeezed(o)
	if err != nil {
		return ClassMap{}, err
	}
	sizes, labels := x.Shape(), len(o.Card.Labels.Names)
	classes := 0
	switch {
	case len(sizes) == 2 && !array.DType(x.DType()).IsFloat():
	case len(sizes) == 2:
		x = tensor.Astype(x, tensor.Float32)
		if o.Card.Head.Logits {
			x = nn.Sigmoid(x)
		}
		scores := graph.Handle(x).Node()
		threshold := scores.Like(*cmp.Or(o.Card.Threshold, new(0.5)))
		x, classes = tensor.Tensor(threshold.Binary(op.LessEqual, scores).Handle()), 2
	case len(sizes) == 3:
		axis := 0
		if sizes[0] != labels && (sizes[2] == labels || sizes[2] < sizes[0]) {
			axis = 2
		}
		x, classes = tensor.Argmax(x, tensor.Axis(axis)), sizes[axis]
	default:
		err = fmt.Errorf("it takes [C,H,W], [H,W,C] or [H,W], not %v", x)
	}
	if classes > 256 {
		err = fmt.Errorf("a mask has at most 256 classes, not %d", classes)
	}
	return ClassMap{Classes: tensor.Astype(x, tensor.Uint8), ClassCount: classes}, err
}

package heads

import (
	"fmt"
	"slices"

	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/model/card"
)

// readers names the element that reads each head which is no detector's.
var readers = map[string]string{"classes": "classify", "mask": "segment", "speech": "vad"}

func wrongHead(head card.Head) error {
	reader := readers[head.Type]
	if reader == "" {
		reader = "nms"
	}
	return fmt.Errorf("its head is %q, which the element %s reads", head.Type, reader)
}

// scoresOf returns the output that the card numbers as scores, or the first, and the sizes of its axes that are not 1.
func scoresOf(head card.Head, kind string, outputs []tensor.Tensor) (tensor.Tensor, []int, error) {
	i := 0
	if head.Scores != nil {
		i = *head.Scores
	}
	if head.Type != kind {
		return tensor.Tensor{}, nil, wrongHead(head)
	} else if i < 0 || i >= len(outputs) {
		return tensor.Tensor{}, nil, fmt.Errorf("there is no output %d", i)
	}
	return outputs[i], slices.DeleteFunc(outputs[i].Shape(), func(size int) bool { return size == 1 }), nil
}

// Classes returns the score of each class, as a float32 list.
func Classes(head card.Head, outputs []tensor.Tensor) (tensor.Tensor, error) {
	return list(head, "classes", outputs)
}

// Speech returns the probability of speech, as a float32 list of one.
func Speech(head card.Head, outputs []tensor.Tensor) (tensor.Tensor, error) {
	scores, err := list(head, "speech", outputs)
	if err == nil && scores.Size() > 2 {
		err = fmt.Errorf("the head \"speech\" takes one score, or those of silence and speech, not %v", scores)
	}
	return tensor.Slice(scores, 0, scores.Size()-1, scores.Size()), err
}

func list(head card.Head, kind string, outputs []tensor.Tensor) (tensor.Tensor, error) {
	x, sizes, err := scoresOf(head, kind, outputs)
	if err == nil && (len(sizes) > 1 || x.Size() == 0) {
		err = fmt.Errorf("the head %q takes one list of scores, not %v", kind, x)
	}
	x = tensor.Astype(tensor.Reshape(x, -1), tensor.Float32)
	switch {
	case !head.Logits:
		return x, err
	case x.Size() == 1:
		return nn.Sigmoid(x), err
	}
	return nn.Softmax(x, 0), err
}

// Mask returns a grid of uint8 [H,W] classes, and how many classes there can be, or 0 if the output does not show that.
// The output is one of:
//
//   - a score for each class, along the first or the last axis;
//   - one score, which is foreground from the threshold on;
//   - the classes themselves, as integers.
func Mask(head card.Head, threshold float64, labels int, outputs []tensor.Tensor) (tensor.Tensor, int, error) {
	x, sizes, err := scoresOf(head, "mask", outputs)
	if err != nil {
		return x, 0, err
	}
	x = tensor.Reshape(x, sizes...)
	classes := 0
	switch {
	case len(sizes) == 2 && !array.DType(x.DType()).IsFloat():
	case len(sizes) == 2:
		x = tensor.Astype(x, tensor.Float32)
		if head.Logits {
			x = nn.Sigmoid(x)
		}
		scores := graph.Handle(x).Node()
		x, classes = tensor.Tensor(scores.Like(threshold).Binary(op.LessEqual, scores).Handle()), 2
	case len(sizes) == 3:
		axis := 0
		if sizes[0] != labels && (sizes[2] == labels || sizes[2] < sizes[0]) {
			axis = 2
		}
		x, classes = tensor.Argmax(x, tensor.Axis(axis)), sizes[axis]
	default:
		err = fmt.Errorf("the head \"mask\" takes [C,H,W], [H,W,C] or [H,W], not %v", x)
	}
	if classes > 256 {
		err = fmt.Errorf("a mask has at most 256 classes, not %d", classes)
	}
	return tensor.Astype(x, tensor.Uint8), classes, err
}

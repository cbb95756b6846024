package heads

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/text/strictjson"
)

// Outputs is what a model gave for one picture, or one window of sound.
type Outputs struct {
	// Tensors are in the order of "pipe-model info". Quantised ones are real numbers by now.
	Tensors []tensor.Tensor
	// Width and Height are those of the model's input, and ChannelsLast is its layout.
	Width, Height int
	ChannelsLast  bool
	// Card is the model's card.
	Card card.Card
}

// Options reads the card's "options", an object under "head", into a pointer to a struct whose fields all have json
// tags. A key that the struct lacks is an error. The struct keeps its values for the keys that the card lacks.
func (o Outputs) Options(into any) error {
	if o.Card.Head.Options == nil {
		return nil
	}
	if err := strictjson.Unmarshal(string(o.Card.Head.Options), into); err != nil {
		return fmt.Errorf("head.options: %w", err)
	}
	return nil
}

// A WrongReaderError says that a model's head is for another element.
type WrongReaderError struct{ Head, Reader string }

func (e WrongReaderError) Error() string {
	return fmt.Sprintf("its head is %q, which the element %s reads", e.Head, e.Reader)
}

// A result is what a head gives.
type result interface {
	tensor.Tensor | Candidates | ClassMap
}

// Apply runs the head that the card names, which must be of the type H, and checks that its result is what that type
// promises. An element that reads a model calls it.
func Apply[H interface {
	~func(Outputs) (R, error)
	Head
	check(R) error
}, R result](o Outputs) (R, error) {
	name := o.Card.Head.Type
	named := entryOf(name).head
	o.Card.Head.Units = cmp.Or(o.Card.Head.Units, entryOf(name).units)
	head, isWanted := named.(H)
	if named == nil {
		return *new(R), unknownHead(name)
	}
	if !isWanted {
		return *new(R), WrongReaderError{Head: name, Reader: named.reader()}
	}
	r, err := head(o)
	if err == nil {
		err = head.check(r)
	}
	if err != nil {
		return r, fmt.Errorf("the head %q does not fit the model's outputs %v: %w", name, o.Tensors, err)
	}
	return r, nil
}

func (Detector) check(c Candidates) error { return c.check() }

func (TextFinder) check(t tensor.Tensor) error {
	return checkResult("map", t, tensor.Float32, atLeast(1), atLeast(1))
}

func (Classifier) check(t tensor.Tensor) error {
	return checkResult("scores", t, tensor.Float32, atLeast(1))
}

func (Segmenter) check(m ClassMap) error {
	return checkResult("Classes", m.Classes, tensor.Uint8, atLeast(1), atLeast(1))
}

func (TextReader) check(t tensor.Tensor) error {
	return checkResult("probabilities", t, tensor.Float32, atLeast(1), atLeast(2))
}

func (Embedder) check(t tensor.Tensor) error {
	return checkResult("vector", t, tensor.Float32, atLeast(1))
}

func (SpeechDetector) check(t tensor.Tensor) error {
	return checkResult("probability", t, tensor.Float32, exactly(1))
}

func (TokenScorer) check(t tensor.Tensor) error {
	return checkResult("scores", t, tensor.Float32, atLeast(2))
}

func checkResult(name string, t tensor.Tensor, dtype tensor.DType, want ...size) error {
	if err := t.Err(); err != nil {
		return fmt.Errorf("its %s: %w", name, err)
	}
	if t.DType() != dtype || !fits(t.Shape(), want) {
		return fmt.Errorf("its %s must be %v%s, not %v", name, dtype, describe(want), t)
	}
	return nil
}

package vision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[ReadText]("readtext",
		`Turns a text reader's output into text: of the frame, or after "preprocess region=" of each object.

The model reads one line. To read a page or a scene, put a text finder before it. Slanted lines are straightened.

	... ! infer model=text-finder ! nms ! preprocess region=text ! infer model=text-reader ! readtext ! ...`)
}

// ReadText attaches text to each frame or detection.
type ReadText struct {
	Threshold *float64 `doc:"text with a lower score is given as empty; if unset, the card's, or else 0" min:"0" max:"1" live:"true"`

	outputReader
}

// Rule implements [pipeline.Ruled].
func (*ReadText) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelOutputs, Uses: pipeline.NoResults}
}

// Trace implements [pipeline.Traced].
func (e *ReadText) Trace(t *pipeline.Trace) error {
	t.MayOverlap()
	model, outputs, err := e.untiledOutputs(t)
	if err != nil {
		return err
	}
	probabilities, err := heads.Apply[heads.TextReader](outputs)
	if err != nil {
		return model.cardMismatch("%w", err)
	}
	alphabet, err := alphabetOf(model, probabilities.Shape()[1])
	if err != nil {
		return err
	}
	threshold := float32(*cmp.Or(e.Threshold, model.card.Threshold, new(0.0)))
	classes := tensor.Astype(tensor.Argmax(probabilities, tensor.Axis(1)), tensor.Float32)
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		c, _, err := cropOf(b)
		if err != nil {
			return err
		}
		best := floatsOf(values[1])
		if err := heads.CheckProbabilities(best); err != nil {
			return model.cardMismatch("%w", err)
		}
		text := decodeCTC(floatsOf(values[0]), best, alphabet)
		if text.Score < threshold {
			text.Content = ""
		}
		if c.object == wholeFrame {
			b.Text = &text
		} else {
			b.Detections[c.object].Text = &text
		}
		return nil
	}, classes, tensor.Max(probabilities, tensor.Axis(1)))
	return nil
}

// alphabetOf returns the text of each of a model's classes: the blank, the card's labels, and perhaps a space.
func alphabetOf(model *Infer, classes int) ([]string, error) {
	keys := model.card.Labels.Names
	if len(keys) == 0 {
		return nil, model.explainMissing("which characters it reads (labels)")
	}
	if others := classes - len(keys); others != 1 && others != 2 {
		const problem = "its labels number %d, but the model has %d classes: a blank, the labels, and perhaps a space"
		return nil, model.cardMismatch(problem, len(keys), classes)
	}
	return slices.Concat([]string{""}, keys, []string{" "}), nil
}

// decodeCTC takes the likeliest class at each step along a line, and its probability.
//
// A character lasts for one step or more, and the blank parts two that are the same. So with "-" for the blank,
// "hh-e-l-llo" reads "hello".
func decodeCTC(classes, probabilities []float32, alphabet []string) buffers.Text {
	const blank = 0
	var content strings.Builder
	var total float32
	characters, previous := 0, blank
	for step := range classes {
		class := int(classes[step])
		if class != blank && class != previous {
			content.WriteString(alphabet[class])
			total += probabilities[step]
			characters++
		}
		previous = class
	}
	score := finiteOrZero(total / float32(max(characters, 1)))
	return buffers.Text{Content: strings.TrimSpace(content.String()), Score: score}
}

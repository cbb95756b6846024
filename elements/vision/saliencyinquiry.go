package vision

import (
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

// An inquiry is the model that saliency explains, and which of its results.
type inquiry struct {
	model   *Infer
	input   recipe
	cropper *Preprocess
	labels  labels
	wanted  []string
}

// A question is one run of the gradient, for one result. In a sum of them, the doubtful would outshine the sure.
type question struct {
	crop
	class int
	box   buffers.Box // a detection's, in pixels of the model's input
}

func questionOf(b *buffers.Buffer) question {
	all, _ := buffers.Attached[[]question](b)
	index, _ := pipeline.PartOf(b)
	return all[index]
}

func (s *inquiry) classifies() bool { return s.model.card.Head.Type == "classes" }

// chooses reports whether a result is wanted, and has a class of this model's.
func (s *inquiry) chooses(class int, label string) bool {
	return class >= 0 && s.labels.of(class) == label && (len(s.wanted) == 0 || slices.Contains(s.wanted, label))
}

// questions goes by the results as they stand, so what zones has removed is not explained, and a class that a track has kept is.
func (s *inquiry) questions(b *buffers.Buffer) []question {
	parts := s.cropper.cut(b)
	for i, c := range parts {
		parts[i].to = fit(c.from.Width, c.from.Height, s.input.Input)
	}
	if s.classifies() {
		return s.ofClasses(b, parts)
	}
	return s.ofDetections(b, parts)
}

func (s *inquiry) ofClasses(b *buffers.Buffer, parts crops) (all []question) {
	for _, c := range parts {
		given := b.Classes
		if c.object != wholeFrame {
			given = b.Detections[c.object].Classes
		}
		for _, class := range given {
			if class.Model == s.model.name() && s.chooses(class.Class, class.Label) {
				if all = append(all, question{crop: c, class: class.Class}); len(s.wanted) == 0 {
					break
				}
			}
		}
	}
	return all
}

// ofDetections looks at each in the smallest crop that holds it, where the model saw it best.
func (s *inquiry) ofDetections(b *buffers.Buffer, parts crops) (all []question) {
	for i, d := range b.Detections {
		var closest *crop
		for k, c := range parts {
			holds := c.object != i && area(intersection(d.Box, c.from)) > 0.9*area(d.Box)
			if holds && (closest == nil || area(c.from) < area(closest.from)) {
				closest = &parts[k]
			}
		}
		if closest != nil && s.chooses(d.Class, d.Label) {
			all = append(all, question{*closest, d.Class, closest.reversed().boxToFrame(d.Box)})
		}
	}
	return all
}

// evidence is what is differentiated: the scores, weighted by arguments that choose among them.
func (s *inquiry) evidence(t *pipeline.Trace, outputs []tensor.Tensor) (_ tensor.Tensor, err error) {
	var c heads.Candidates
	if s.classifies() {
		c.Scores, err = heads.Classes(s.model.card.Head, outputs)
		c.ClassCount = c.Scores.Size()
		c.Classes = tensor.Arange(0, float64(c.ClassCount), 1)
	} else {
		c, err = heads.Decode(s.model.card.Head, s.input.Width, s.input.Height, outputs)
	}
	if err != nil {
		return c.Scores, s.model.misfit("%w", err)
	}
	class := t.Argument(func(b *buffers.Buffer, values []float32) error {
		values[0] = float32(questionOf(b).class)
		return nil
	})
	chosen := tensor.Equal(tensor.Astype(c.Classes, tensor.Float32), class)
	if !s.classifies() {
		chosen = tensor.LogicalAnd(chosen, overlapping(t, c.Boxes))
	}
	// A score flattens as it nears 1. This makes it -log(1-score), so that the surest candidates are not the faintest.
	weights := tensor.Divide(tensor.Astype(chosen, tensor.Float32), tensor.Maximum(tensor.Subtract(1, c.Scores), 0.01))
	s.labels, err = labelsOf(s.model, c.ClassCount)
	return tensor.Multiply(c.Scores, tensor.StopGradient(weights)), err
}

// overlapping tells, as [N,1], which candidates lie on the question's box: the one that nms kept, and those that it beat.
func overlapping(t *pipeline.Trace, candidates tensor.Tensor) tensor.Tensor {
	cornersOf := func(box func(question) buffers.Box) tensor.Tensor {
		return t.Argument(func(b *buffers.Buffer, values []float32) error {
			r := box(questionOf(b))
			copy(values, []float32{r.X, r.Y, r.X + r.Width, r.Y + r.Height})
			return nil
		}, 1, 4)
	}
	start := func(boxes tensor.Tensor) tensor.Tensor { return tensor.Slice(boxes, 1, 0, 2) }
	end := func(boxes tensor.Tensor) tensor.Tensor { return tensor.Slice(boxes, 1, 2, 4) }
	sharedBy := func(boxes ...tensor.Tensor) tensor.Tensor {
		first, last := start(boxes[0]), end(boxes[0])
		for _, other := range boxes[1:] {
			first, last = tensor.Maximum(first, start(other)), tensor.Minimum(last, end(other))
		}
		return tensor.Prod(tensor.Maximum(tensor.Subtract(last, first), 0), tensor.Axis(1), tensor.KeepDims())
	}
	object := cornersOf(func(q question) buffers.Box { return q.box })
	picture := cornersOf(func(q question) buffers.Box { return q.to }) // a detection is clipped to it
	areas := tensor.Add(sharedBy(candidates, picture), sharedBy(object))
	return tensor.Greater(tensor.Multiply(sharedBy(candidates, object), 3), areas) // by over half of their union
}

package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/model/models"
)

// Describe returns the model's path, its card and the shape of its input. The element must have started.
func (e *Infer) Describe() model.Description {
	return model.Description{Path: e.path, Card: e.card, Shape: slices.Clone(e.input.Shape)}
}

// Labels returns the names of the model's classes, or nil if they have none. The element must have started.
func (e *Infer) Labels() []string { return slices.Clone(e.card.Labels.Names) }

// InputType implements [pipeline.InputTyper]. It returns "" if the model is not at hand.
func (e *Infer) InputType() string {
	preferred := models.Choices(e.Model)[0]
	path, cached := models.Cached(preferred)
	if !cached {
		path = preferred
	}
	c := peekCard(cmp.Or(e.Card, card.Beside(path)))
	m, err := infer.Load(path, infer.Inputs(c.Inputs...), infer.Outputs(c.Outputs...))
	if err != nil || len(m.Inputs()) == 0 {
		return ""
	}
	input := m.Inputs()[0]
	return input.DType.String() + array.Shape(input.Shape).String()
}

// TakesSound implements [pipeline.SoundTaker]. It returns false if the model's card is not at hand.
func (e *Infer) TakesSound() bool {
	preferred := models.Choices(e.Model)[0]
	if !fileio.IsRegular(preferred) {
		named, isNamed := models.Named(preferred)
		return isNamed && named.TakesSound()
	}
	unstarted := Infer{Card: e.Card, Device: "cpu", path: preferred}
	return unstarted.load() == nil && unstarted.card.Input.IsSound()
}

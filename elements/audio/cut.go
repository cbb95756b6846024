package audio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// largestWindow is over a quarter of an hour at 16 kHz.
const largestWindow = 1 << 24

// A cut is how sound is cut into windows: their size and overlap in samples, and the shape of each one's tensor.
type cut struct {
	size, overlap int
	shape         []int
}

func modelsAfter(h *pipeline.Host) (all []model.Description) {
	for _, model := range pipeline.Downstream[model.Runner](h) {
		all = append(all, model.Describe())
	}
	return all
}

// cutFor returns the one cut that suits the properties and every model.
func (e *Window) cutFor(s sound, models []model.Description) (agreed cut, err error) {
	if models == nil {
		models = []model.Description{{Path: "a window", Card: &card.Card{}, Shape: []int{1, array.Open}}}
	}
	for i, model := range models {
		c, err := e.cutOf(model)
		if err != nil {
			return c, err
		}
		if err := checkSound(s, model); err != nil {
			return c, err
		}
		if i > 0 && (c.overlap != agreed.overlap || !slices.Equal(c.shape, agreed.shape)) {
			return c, pipeline.Invalidf("it feeds models that take different windows; give each model its own")
		}
		agreed = c
	}
	return agreed, nil
}

func (e *Window) cutOf(model model.Description) (cut, error) {
	c := cut{
		size:    cmp.Or(e.Size, model.Card.Input.Window),
		overlap: *cmp.Or(e.Overlap, &model.Card.Input.Overlap),
		shape:   slices.Clone(model.Shape),
	}
	// Open axes become 1. If all axes then are, the last open one takes the window: [?, ?] becomes [1, size].
	// A shape such as [?, 576] fixes the size itself.
	fixed, lastOpen := 1, -1
	for axis, size := range c.shape {
		if size == array.Open {
			c.shape[axis], lastOpen = 1, axis
		}
		fixed *= c.shape[axis]
	}
	switch {
	case fixed > 1 && c.size == 0:
		c.size = fixed
	case fixed == 1 && lastOpen >= 0:
		c.shape[lastOpen], fixed = c.size, c.size
	}
	switch {
	case c.size == 0:
		return c, pipeline.Invalidf("nothing says how long a window is; set size, or input.window in the model's card")
	case c.size < 0 || c.size > largestWindow:
		return c, pipeline.Invalidf("a window has from 1 to %d samples, not %d", largestWindow, c.size)
	case c.overlap < 0 || c.overlap >= c.size:
		const problem = "overlap: it must be from 0 to less than the window's %d samples, not %d"
		return c, pipeline.Invalidf(problem, c.size, c.overlap)
	case fixed != c.size || !slices.Contains(c.shape, c.size):
		shape := array.Shape(model.Shape)
		return c, pipeline.Invalidf("%s takes %v, which is no window of %d samples", model.Path, shape, c.size)
	}
	return c, nil
}

// checkSound names the converters that a line lacks.
func checkSound(s sound, model model.Description) error {
	var given, taken, missing []string
	if s.Channels != 1 {
		given = append(given, fmt.Sprint(s.Channels, " channels"))
		taken = append(taken, "one channel")
		missing = append(missing, "audioconvert")
	}
	if rate := model.Card.Input.Rate; rate != 0 && rate != s.Rate {
		given = append(given, fmt.Sprint(s.Rate, " Hz"))
		taken = append(taken, fmt.Sprint(rate, " Hz"))
		missing = append(missing, "audioresample")
	}
	if missing == nil {
		return nil
	}
	return pipeline.Invalidf("it is given %s, but %s takes %s; add %q before it",
		strings.Join(given, " at "), model.Path, strings.Join(taken, " at "), strings.Join(missing, " ! "))
}

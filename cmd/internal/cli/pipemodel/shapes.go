package pipemodel

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/cmd/internal/cli"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// shapes is the flag --shape, given once for each input from the first on.
type shapes []array.Shape

const shapesUsage = "an input's sizes, such as 1,3,320,320, where the model leaves them open; repeat for further inputs"

func (s *shapes) String() string { return strings.Trim(fmt.Sprint(*s), "[]") }
func (s *shapes) Type() string   { return "SIZES" }

func (s *shapes) Set(text string) error {
	shape := array.Shape{}
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[], x", r) }) {
		size, err := strconv.Atoi(field)
		if err != nil || size < 0 {
			return fmt.Errorf("%q is not a size", field)
		}
		shape = append(shape, size)
	}
	*s = append(*s, shape)
	return nil
}

// typesFor settles a model's inputs. An open first axis is taken for a batch of one.
func (s *shapes) typesFor(model *graph.Model) ([]array.Type, error) {
	if len(*s) > len(model.Inputs) {
		err := fmt.Errorf("--shape is given %d times, but the model's inputs number %d", len(*s), len(model.Inputs))
		return nil, cli.Misuse(err)
	}
	types := make([]array.Type, len(model.Inputs))
	for i, port := range model.Inputs {
		t := port.Type
		switch {
		case i < len(*s):
			t.Shape = (*s)[i]
		case port.AnyRank || t.Rank() > 0 && slices.Contains(t.Shape[1:], array.Open):
			return nil, fmt.Errorf("the input %q is %s; give its sizes with --shape", port.Name, declared(port))
		case t.Rank() > 0 && t.Shape[0] == array.Open:
			t.Shape = t.Shape.With(0, 1)
		}
		if err := t.Check(); err != nil {
			return nil, fmt.Errorf("the input %q: %w", port.Name, err)
		}
		types[i] = t
	}
	return types, nil
}

// declared returns a port's type, as far as the file tells it.
func declared(port graph.Port) string {
	switch {
	case port.DType == array.Invalid:
		return "of no declared type"
	case port.AnyRank:
		return port.DType.String() + " of any shape"
	}
	return port.String()
}

// sample loads a model, and inputs for it: those in the folder, if one is given, and else seeded ones.
func (s *shapes) sample(where *runFlags, name string, folder []string) (
	model *graph.Model, inputs []array.Array, err error,
) {
	if len(folder) > 0 && len(*s) > 0 {
		return nil, nil, cli.Misuse(errors.New("give either DIR or --shape"))
	}
	model, err = where.load(name)
	if err != nil {
		return nil, nil, err
	}
	if len(folder) > 0 {
		inputs, err = readTensors(folder[0], "input", model.Inputs)
		return model, inputs, err
	}
	types, err := s.typesFor(model)
	return model, seeded(types), err
}

// seeded fills floats and bytes, which hold signals. Wider integers stay 0, as they may be indices.
func seeded(types []array.Type) []array.Array {
	random := rand.New(rand.NewPCG(1, 1))
	inputs := make([]array.Array, len(types))
	for i, t := range types {
		inputs[i] = array.New(t)
		for j := range t.Len() {
			if t.DType.IsFloat() {
				inputs[i].SetFloat(j, random.Float64())
			} else if t.DType.Size() == 1 {
				inputs[i].SetInt(j, random.Int64N(256))
			}
		}
	}
	return inputs
}

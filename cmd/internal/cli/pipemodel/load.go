package pipemodel

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tensorflow"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/model/models"
)

// cutFlags name the inputs and outputs of a TensorFlow graph.
type cutFlags struct {
	graph.Cut
	card string
}

func (f *cutFlags) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&f.Inputs, "inputs", nil, "the nodes of a TensorFlow graph to feed, in place of its inputs")
	flags.StringSliceVar(&f.Outputs, "outputs", nil, "the nodes of a TensorFlow graph whose values are wanted")
	flags.StringVar(&f.card, "card", "", "a card that names those nodes, if it is not beside the model")
}

// load cuts a model where the flags say, or else where its card does.
func (f *cutFlags) load(nameOrPath string) (*graph.Model, error) {
	path, err := interruptibly(func(ctx context.Context) (string, error) { return models.Resolve(ctx, nameOrPath) })
	if err != nil {
		return nil, err
	}
	cut, cardErr := f.cutFor(path)
	model, err := engine.LoadCut(path, cut)
	if err != nil {
		return nil, err
	}
	// Other formats need nothing from the card beside them, so they run whatever is wrong with it.
	needsCard := f.card != "" || strings.HasPrefix(model.Format, tensorflow.Format)
	if cardErr != nil && needsCard {
		return nil, cardErr
	}
	return model, nil
}

// cutFor returns at least what the flags name, even with an error.
func (f *cutFlags) cutFor(model string) (graph.Cut, error) {
	cut := f.Cut
	path := cmp.Or(f.card, card.Beside(model))
	if f.card == "" && !fileio.IsRegular(path) {
		return cut, nil
	}
	c, err := card.Read(path)
	if err != nil {
		return cut, err
	}
	if len(cut.Inputs) == 0 {
		cut.Inputs = c.Inputs
	}
	if len(cut.Outputs) == 0 {
		cut.Outputs = c.Outputs
	}
	return cut, nil
}

// runFlags are those of the commands that run a model on tensors.
type runFlags struct {
	placement
	cut cutFlags
}

func (r *runFlags) addFlags(command *cobra.Command) {
	r.placement.addFlags(command)
	r.cut.addFlags(command)
}

// load refuses a model that cannot run on the device, before any of its tensors is read.
func (r *runFlags) load(nameOrPath string) (*graph.Model, error) {
	model, err := r.cut.load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return model, engine.CheckModel(model, r.Device)
}

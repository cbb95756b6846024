package vision

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/pipeline"
)

// fixedBatch returns how many pictures the model takes at once, or 0 if it leaves that open or takes no pictures.
func (e *Infer) fixedBatch() int {
	if len(e.input.Shape) != 4 {
		return 0
	}
	return max(e.input.Shape[0], 0)
}

var errNoBatchAxis = errors.New("not all of its outputs have the batch as their first axis")

// isTable knows an output whose first axis is its rows, even if there happen to be as many of those as pictures.
func isTable(output infer.Port) bool { return len(output.Shape) <= 2 }

// whyUnbatched returns why the model must run on inputs of one type one by one, or nil.
// It traces a batch, since the shapes that a file declares for its outputs are often wrong.
func (e *Infer) whyUnbatched(input array.Type) error {
	fixed := e.fixedBatch()
	switch {
	case len(e.input.Shape) != 4 || fixed == 1 || len(input.Shape) != 4 || input.Shape[0] != 1:
		return fmt.Errorf("its input %v has no open batch axis", e.input)
	case e.state != nil:
		return errors.New("it has state")
	case e.card.Head.Type == "rows" && slices.ContainsFunc(e.model.Outputs(), isTable):
		return errNoBatchAxis
	case fixed == 0 && e.file.Operators["DynamicQuantizeLinear"] > 0:
		return errors.New("it quantises by the range of the whole batch, so pictures would change each other's results")
	}
	input.Shape = input.Shape.With(0, max(fixed, 2))
	outputs, err := e.apply(tensor.Tensor(graph.Input(input).Handle()))
	if err != nil {
		return err
	}
	lacksBatchAxis := func(t tensor.Tensor) bool { return len(t.Shape()) == 0 || t.Shape()[0] != input.Shape[0] }
	if slices.ContainsFunc(outputs, lacksBatchAxis) {
		return errNoBatchAxis
	}
	return nil
}

// These bound a batch of one frame's crops, for a model that leaves its batch open. On the processor, a batch of large
// pictures costs memory and saves no time.
const (
	mostCrops       = 8
	mostValuesOnCPU = 1 << 20
)

// PartsAtOnce implements [pipeline.Batcher]. A fixed batch is one capacity for any number of crops, and so is compiled
// once. An open one grows in steps on a device, where a run costs more than its padding. On the processor it is a power
// of two with no padding: seven crops run as four, two and one.
func (e *Infer) PartsAtOnce(waiting int) int {
	if fixed := e.fixedBatch(); fixed > 0 {
		return fixed
	}
	if e.pictureType.Shape == nil || e.whyCropsUnbatched() != nil {
		return 1
	}
	if e.Device != "cpu" {
		_, capacity := graph.Capacity(min(waiting, mostCrops))
		return capacity
	}
	most := min(max(mostValuesOnCPU/e.pictureType.Shape.Len(), 2), mostCrops)
	return 1 << (bits.Len(uint(min(waiting, most))) - 1)
}

// TraceBatch implements [pipeline.Batcher].
func (e *Infer) TraceBatch(t *pipeline.Trace, parts [][]tensor.Tensor) ([][]tensor.Tensor, error) {
	t.Device, t.Threads = e.Device, e.Threads
	if err := checkOne(parts[0]); err != nil {
		return nil, err
	}
	t.Result(func(b *buffers.Buffer, _ []tensor.Tensor) error {
		e.host.Count(b.Stream, "batches", 1)
		return nil
	})
	return e.applyToBatch(slices.Concat(parts...))
}

// applyToBatch returns the outputs for each of some pictures.
//
// Copies of the first fill a fixed batch. Unlike blank pictures, they leave the range of the values as it is, on which
// a dynamically quantised model depends.
func (e *Infer) applyToBatch(pictures []tensor.Tensor) (parts [][]tensor.Tensor, err error) {
	padding := slices.Repeat(pictures[:1], max(e.fixedBatch()-len(pictures), 0))
	batch := slices.Concat(pictures, padding)
	outputs, err := e.apply(tensor.Concat(batch))
	if err != nil {
		return nil, err
	}
	for i := range pictures {
		own, ok := heads.OfPicture(e.card.Head, outputs, i, len(batch))
		if !ok {
			const problem = "%s takes %d pictures at once, but %w: %v"
			return nil, fmt.Errorf(problem, e.path, len(batch), errNoBatchAxis, outputs)
		}
		parts = append(parts, own)
	}
	return parts, nil
}

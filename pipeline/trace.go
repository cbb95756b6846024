package pipeline

import (
	"errors"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Trace is one buffer's way through a run of [Traced] elements, with placeholders for its values.
type Trace struct {
	// Tensors is what the buffer carries at this point. An element replaces them with what it attaches.
	Tensors []tensor.Tensor
	// Device and Threads say where the whole run computes. Empty and zero are "cpu" and one thread.
	Device  string
	Threads int

	program     *program
	tracing     *node // whose Trace method is running
	place       int   // in the program's group, of the part that it is running for
	failure     error
	tracer      *engine.Tracer[*buffers.Buffer]
	picture     *graph.Node
	outputs     []*graph.Node
	selections  []engine.Selection
	results     []result
	overlapping []*node // those that have called MayOverlap
}

// A result is some outputs of the graph, from the first on, and who waits for them.
type result struct {
	owner        *node
	place        int // of its part, in the group
	first, count int
	selection    int // or -1
	use          func(*buffers.Buffer, []tensor.Tensor) error
}

func (t *Trace) input(of array.Type, value func(*buffers.Buffer) (array.Array, error)) *graph.Node {
	p, owner, place := t.program, t.tracing, t.place
	return t.tracer.Input(of, func(b *buffers.Buffer) (a array.Array, err error) {
		p.group.part(place).turnTo(b)
		err = owner.guard(func() error {
			a, err = value(b)
			return err
		})
		return a, err
	})
}

// Picture returns the frame's pixels, where they lie, for nn.Sample. Their size and format are not part of the
// trace, so a change in either compiles nothing.
func (t *Trace) Picture() tensor.Tensor {
	if t.picture == nil {
		of, first := array.Type{DType: array.Picture}, t.program.fusion.members[0]
		t.picture = t.input(of, func(b *buffers.Buffer) (array.Array, error) {
			p, err := first.host.Load().pictureOf(b)
			return array.Array{Type: of, Picture: &p}, err
		})
	}
	return tensorOf(t.picture)
}

// Argument returns a float32 tensor whose values may differ from buffer to buffer, without compiling anything.
// Before the run computes, fill sets them.
func (t *Trace) Argument(fill func(b *buffers.Buffer, values []float32) error, shape ...int) tensor.Tensor {
	of := array.Type{DType: array.Float32, Shape: slices.Clone(shape)}
	if err := of.Check(); err != nil {
		return tensorOf(graph.Fail(err))
	}
	values := array.New(of)
	return tensorOf(t.input(of, func(b *buffers.Buffer) (array.Array, error) {
		return values, fill(b, array.As[float32](values.Data))
	}))
}

// MayOverlap says that nothing which the element gives the run for a frame depends on the results of an earlier one.
// If all the run's elements say so, and it computes on a GPU, a frame is begun while the one before is still there.
// Results still come in order. A [Divider] may say so only if every frame has one part.
func (t *Trace) MayOverlap() { t.overlapping = append(t.overlapping, t.tracing) }

// Result asks for the values of tensors. After the run has computed, use gets them, and may read them until it returns.
func (t *Trace) Result(use func(b *buffers.Buffer, values []tensor.Tensor) error, tensors ...tensor.Tensor) {
	t.results = append(t.results, result{t.tracing, t.place, len(t.outputs), len(tensors), -1, use})
	for _, x := range tensors {
		t.outputs = append(t.outputs, nodeOf(x))
	}
}

// Select is Result, for only the rows in which a score reaches the threshold. Scores is float32 [N] or [N,1], and
// each other tensor has N rows. Use gets the scores of those rows, in their order, and then the others' values.
// Whatever works row by row, back into the model's last layers, is computed for those rows alone.
func (t *Trace) Select(
	use func(b *buffers.Buffer, values []tensor.Tensor) error,
	threshold, scores tensor.Tensor,
	others ...tensor.Tensor,
) {
	first := len(t.outputs)
	t.Result(use, append([]tensor.Tensor{scores}, others...)...)
	t.results[len(t.results)-1].selection = len(t.selections)
	selection := engine.Selection{First: first, End: len(t.outputs), Threshold: nodeOf(threshold)}
	t.selections = append(t.selections, selection)
}

// err returns the first error that a tensor of the trace carries.
func (t *Trace) err() error {
	if t.failure != nil {
		return t.failure
	}
	for _, x := range t.Tensors {
		if err := x.Err(); err != nil {
			return err
		} else if nodeOf(x) == t.picture {
			return errors.New("a picture must be sampled before it is attached")
		}
	}
	if failed := graph.Failed(t.outputs...); failed != nil {
		return failed.Err
	}
	for _, s := range t.selections {
		if err := s.Check(t.outputs); err != nil {
			return err
		}
	}
	return nil
}

// finish compiles the trace, and returns its last stage.
func (t *Trace) finish() (*engine.Program, error) {
	options, wanted := engine.Options{Device: t.Device, Threads: t.Threads}, slices.Clone(t.outputs)
	for _, s := range t.selections {
		wanted = append(wanted, s.Threshold)
	}
	g, err := t.tracer.Finish(wanted, options)
	if err != nil {
		return nil, err
	}
	for i := range t.selections {
		t.selections[i].Threshold = g.Outputs[len(t.outputs)+i]
	}
	g.Outputs = g.Outputs[:len(t.outputs)]
	return engine.Compile(g, options, t.selections...)
}

func tensorOf(n *graph.Node) tensor.Tensor { return tensor.Tensor(n.Handle()) }
func nodeOf(t tensor.Tensor) *graph.Node   { return graph.Handle(t).Node() }

package infer

import (
	"fmt"
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Model is the program in a file.
type Model struct {
	*Program
	file *graph.Model
}

// A Port is an input or output of a model.
type Port struct {
	Name  string
	DType tensor.DType
	// Shape has -1 for each size that the file leaves open.
	Shape []int
	// Where Scale is not 0, the port is quantised: an integer q stands for (q - Zero) * Scale.
	Scale float64
	Zero  int
}

// String gives the name and type, as in `"input" float32[?,3,352,352]`.
func (p Port) String() string { return fmt.Sprintf("%q %v%v", p.Name, p.DType, array.Shape(p.Shape)) }

// Inputs has [Load] take these nodes of a TensorFlow graph for the inputs, in this order, and leave out what comes
// before them. A name is "node", or "node:1" for a node's second output. The default is the graph's placeholders.
func Inputs(names ...string) Option { return func(p *Program) { p.cut.Inputs = names } }

// Outputs is like [Inputs], and leaves out what comes after. The default is the nodes that no other uses.
func Outputs(names ...string) Option { return func(p *Program) { p.cut.Outputs = names } }

// Load reads an ONNX or TFLite model, or a frozen TensorFlow graph.
func Load(path string, options ...Option) (*Model, error) {
	m := &Model{}
	m.Program = Compile(func(inputs ...tensor.Tensor) ([]tensor.Tensor, error) {
		outputs, err := engine.Trace(m.file, nodesOf(inputs), m.options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return tensorsOf(outputs), nil
	}, options...)
	file, err := engine.LoadCut(path, m.cut)
	if err != nil {
		return nil, err
	}
	m.file = file
	if err := engine.CheckDevice(m.options.Device); err != nil {
		return nil, err
	}
	return m, nil
}

// Inputs returns what Run takes, in order.
func (m *Model) Inputs() []Port { return portsOf(m.file.Inputs) }

// Outputs returns what Run gives, in order.
func (m *Model) Outputs() []Port { return portsOf(m.file.Outputs) }

func portsOf(declared []graph.Port) []Port {
	ports := make([]Port, len(declared))
	for i, p := range declared {
		ports[i] = Port{p.Name, tensor.DType(p.DType), slices.Clone(p.Shape), p.Scale, p.Zero}
	}
	return ports
}

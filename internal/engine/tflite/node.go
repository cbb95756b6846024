package tflite

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// A call is a node in translation, with its options.
type call struct {
	*translate.Call
	options table
	custom  []byte
	// inputs and outputs are as the file declares them.
	inputs, outputs []*tensor
}

// omitted stands in for a tensor that a node does not have.
var omitted = &tensor{}

func (c call) result(i int) *tensor {
	if i >= len(c.outputs) {
		c.Failf("its output %d is missing", i)
		return omitted
	}
	return c.outputs[i]
}

func (r *reader) addNode(t table) {
	const opcode, inputs, outputs, builtinOptions, customOptions = 0, 1, 2, 4, 5 // Operator

	n, code := translate.Node{Index: len(r.Nodes)}, t.int(opcode)
	if code < 0 || code >= len(r.operators) {
		r.failf("node %d refers to operator %d of %d", n.Index, code, len(r.operators))
		return
	}
	n.Operator = r.operators[code]
	c := call{options: t.table(builtinOptions), custom: t.bytes(customOptions)}
	for at, i := range t.ints(outputs) {
		output := r.tensor(&n, i)
		n.Outputs = append(n.Outputs, output.Key)
		c.outputs = append(c.outputs, output)
		if at == 0 {
			n.Name = output.Name
		}
		// Converters do not know the shapes of this operator's outputs.
		output.AnyRank = n.Operator == "TFLite_Detection_PostProcess" && output.Rank() == 0
		r.compute(&n, output)
	}
	for at, i := range t.ints(inputs) {
		isState := n.Operator == "UNIDIRECTIONAL_SEQUENCE_LSTM" && (at == lstmOutputState || at == lstmCellState)
		input := omitted
		if i != -1 && (!isState || r.Exotic[r.tensor(&n, i).Key] != "variable") {
			input = r.tensor(&n, i)
		}
		n.Inputs = append(n.Inputs, input.Key)
		c.inputs = append(c.inputs, input)
	}
	if (n.Operator == "CONV_2D" || n.Operator == "FULLY_CONNECTED") && len(c.inputs) > 1 {
		r.mendHybrid(c.inputs[0], c.inputs[1])
	}
	if n.Operator == "TFLite_Detection_PostProcess" {
		r.classes = detectedClasses(c.custom)
	}
	if operator := operators[n.Operator]; operator != nil {
		operator = r.admitComplex(&n, operator)
		n.Translate = c.translation(operator, !slices.Contains(keepRange, n.Operator))
	}
	r.Nodes = append(r.Nodes, n)
}

// mendHybrid reads weights again: for float activations, early converters wrote int8 weights and called them uint8.
func (r *reader) mendHybrid(x, weights *tensor) {
	if x.DType == array.Float32 && weights.dtype == array.Uint8 && weights.stored.Data != nil {
		weights.dtype, weights.stored.DType = array.Int8, array.Int8
		if err := r.addConstant(weights); err != nil {
			r.failf("%v: %w", weights, err)
		}
	}
}

// translation returns a function that gives an operator real values, and may quantise its result.
func (c call) translation(f operator, quantizes bool) func(*translate.Call) *graph.Node {
	data, options := c.options.data, c.options.at
	return func(node *translate.Call) *graph.Node {
		c := c // traces run at once, so each has a call and a file of its own
		c.Call, c.options = node, table{newFile(data), options}
		for i, input := range c.inputs {
			if c.Has(i) {
				c.Args[i] = input.real(c.Args[i])
			}
		}
		first := f(c)
		if err := c.options.err; err != nil {
			return c.Failf("%w", err)
		}
		if quantizes {
			return c.result(0).integers(first)
		}
		return first
	}
}

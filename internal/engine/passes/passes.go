// Package passes rewrites a graph into a cheaper one with the same results, whatever device will run it.
//
// Nodes never change, so a pass builds a new graph from the inputs on, with [graph.Graph.Map]. Its callback gets each
// node twice: as old, from the graph before the pass, and as n, the same operation on the rewritten arguments. Match
// patterns on n, and look up in old whatever was worked out beforehand, such as its uses and its [Precision].
//
// An operation on constants computes at once. So where a pass writes weights.Mul(scale), it makes new weights, and
// adds nothing to the graph.
//
// For example, two layers of an ONNX model, which is channels-first, go from
//
//	transpose, conv, transpose, mul, add, max, transpose, conv, transpose
//
// by "sink transposes" and then "fold into weights" to
//
//	transpose, conv, max, conv, transpose
//
// Threshold pushdown ([PushDownThreshold] and [TakeRows]) is apart from that list of passes, as it serves only a caller
// who wants no more than the rows that reach a threshold.
package passes

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
)

// A Pass is one named rewrite.
type Pass struct {
	Name  string
	Apply func(graph.Graph) graph.Graph
	Note  string // tells a user what it has saved, if it changes anything
	// Rounds is set if the pass changes how Tolerant values are rounded. Only the whole graph shows which values
	// those are, so RunOnPart leaves such a pass out.
	Rounds bool
	// Only is set if the pass is for quantised models alone, and for one kind of device.
	Only Arithmetic
}

// An Arithmetic is what a device runs a quantised model in.
type Arithmetic uint8

// The cpu device has integer kernels, and the others do not.
const (
	unquantized Arithmetic = iota // the model needs neither
	Floats
	Integers
)

// inOrder lists the passes in the order in which they run.
//
// The integer passes come first, while each layer is still spelled as its reader left it. Tables wait until transposes
// are out of the way. Scales are folded into integer products twice: once before other passes can merge a bias with
// a later shift, and once after they have made products of divisions.
var inOrder = []Pass{
	{Name: "quantised values in floats", Apply: inFloats, Rounds: true, Only: Floats},
	{Name: "settle saturated values", Apply: settleSaturated, Rounds: true, Only: Integers},
	{Name: "make bytes unsigned", Apply: makeUnsigned, Only: Integers},
	{Name: "keep values in bytes", Apply: keepBytes, Only: Integers},
	{
		Name: "multiply integers", Apply: everywhere(multiplyIntegers), Rounds: true, Only: Integers,
		Note: "quantised layers are computed in integers",
	},
	{Name: "lower quantising", Apply: lowerQuantize, Only: Integers},
	{Name: "lower", Apply: everywhere(lower)},
	{Name: "share", Apply: share},
	{Name: "scale the smaller factor", Apply: scaleSmallerFactor, Rounds: true},
	{
		Name: "find picks", Apply: everywhere(findPick),
		Note: "channel shuffles move no data: the next layer reads each channel where it lies",
	},
	{Name: "sink transposes", Apply: everywhere(sinkTranspose)},
	{Name: "share", Apply: share},
	{Name: "make tables", Apply: makeTables, Only: Integers},
	{Name: "cancel casts", Apply: everywhere(cancelCasts)},
	{Name: "sum in integers", Apply: everywhere(sumInIntegers), Only: Integers},
	{Name: "simplify", Apply: everywhere(simplify)},
	{Name: "fold into scaling", Apply: foldIntoScaling, Rounds: true, Only: Integers},
	{Name: "find hard swish", Apply: findHardSwish, Rounds: true},
	{Name: "merge scales and shifts", Apply: mergeAffine, Rounds: true},
	{
		Name: "fold into weights", Apply: foldIntoWeights, Rounds: true,
		Note: "scales and shifts after a convolution are folded into its weights",
	},
	{Name: "fold into scaling", Apply: foldIntoScaling, Rounds: true, Only: Integers},
	{Name: "group shuffles", Apply: groupShuffles},
	{Name: "sink shuffles", Apply: everywhere(sinkShuffle)},
	{
		Name: "fold the input", Apply: foldInput, Rounds: true,
		Note: "the input's scale and channel order are folded into the convolution that reads it",
	},
}

// Run applies every pass for a device without integer kernels. It returns the notes of those that did something.
func Run(g graph.Graph) (_ graph.Graph, notes []string, _ error) { return RunFor(Floats, g) }

// RunFor is Run, for either kind of device. It verifies the graph after each pass.
func RunFor(arithmetic Arithmetic, g graph.Graph) (_ graph.Graph, notes []string, _ error) {
	if !slices.ContainsFunc(g.Nodes(), isQuantized) {
		arithmetic = unquantized
	}
	return run(g, For(arithmetic))
}

// For lists the passes that a kind of device needs.
func For(arithmetic Arithmetic) []Pass {
	isForOthers := func(pass Pass) bool { return pass.Only != unquantized && pass.Only != arithmetic }
	return slices.DeleteFunc(slices.Clone(inOrder), isForOthers)
}

// RunOnPart tidies a part of a graph that has been through Run, such as one that threshold pushdown has cut out.
// It changes no value.
func RunOnPart(g graph.Graph) (graph.Graph, error) {
	g, _, err := run(g, slices.DeleteFunc(For(unquantized), func(pass Pass) bool { return pass.Rounds }))
	return g, err
}

func run(g graph.Graph, passes []Pass) (_ graph.Graph, notes []string, _ error) {
	for _, pass := range passes {
		next := pass.Apply(g)
		if err := verify(g, next); err != nil {
			return g, nil, fmt.Errorf("the pass %q broke the graph: %w", pass.Name, err)
		}
		if pass.Note != "" && !slices.Equal(g.Outputs, next.Outputs) {
			notes = append(notes, pass.Note)
		}
		g = next
	}
	return g, notes, nil
}

func verify(before, after graph.Graph) error {
	if err := after.Verify(); err != nil {
		return err
	}
	for i, n := range after.Outputs {
		if !n.Type.Equal(before.Outputs[i].Type) {
			return fmt.Errorf("output %d went from %v to %v", i, before.Outputs[i].Type, n.Type)
		}
	}
	return nil
}

// A rule returns a replacement for an operation whose arguments are already rewritten, or the node itself.
type rule func(*graph.Node) *graph.Node

// everywhere makes a pass that applies a rule to each operation, from the inputs on. It skips empty results.
func everywhere(r rule) func(graph.Graph) graph.Graph {
	return func(g graph.Graph) graph.Graph {
		return g.Map(func(_, n *graph.Node) *graph.Node {
			if n.Op == nil || n.Len() == 0 {
				return n
			}
			return r(n)
		})
	}
}

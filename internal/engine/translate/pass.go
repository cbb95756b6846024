package translate

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/limit"
)

const pointerSize = 8

// A pass goes once over a model's nodes. It keeps count, so that a small file cannot ask for any amount of work.
type pass struct {
	widens   bool
	memos    *graph.Memos // nil unless the model may be traced for many shapes
	eager    bool         // every value is a constant, so they are not counted
	computed int64        // bytes of constants
	unrolled int          // values of bodies
	err      error        // the limit that it ran into, after which it translates nothing
}

// run adds a node's outputs. An error takes the place of a value, so it matters only if that is needed.
func (p *pass) run(node *Node, known values) {
	c := &Call{Outputs: len(node.Outputs), node: node, scope: known, pass: p}
	c.Args = make([]*graph.Node, len(node.Inputs))
	var inherited *graph.Node // an earlier error, which the outputs pass on as it is
	if p.err != nil {
		inherited = graph.Fail(p.err)
	}
	for i, key := range node.Inputs {
		arg := known[key]
		c.Args[i] = arg
		if arg == nil || arg.Err == nil || inherited != nil {
			continue
		}
		if isFailure(arg) {
			inherited = arg
		} else if !node.Bundles { // it is a bundle
			c.Failf("its input %d: %w", i, arg.Err)
		}
	}
	if !node.Counts && graph.AnyCounted(c.Args...) {
		c.Failf("%w", graph.ErrCannotCount)
	}
	var first *graph.Node
	if inherited == nil && c.failure == nil {
		first = node.Translate(c)
	}
	for i, key := range node.Outputs {
		if key == "" {
			continue
		}
		if inherited != nil {
			known[key] = inherited
		} else {
			known[key] = p.accept(node, c.output(first, i))
		}
	}
	if err := limit.ModelFile.Check(p.computed); err != nil && p.err == nil {
		p.err = fmt.Errorf("%v: the model's constants, once computed: %w", node, err)
	}
}

// accept returns one of a node's outputs as later nodes see it, and counts its memory.
// An error or a bundle is made to name the node.
func (p *pass) accept(node *Node, output *graph.Node) *graph.Node {
	output = p.widen(output)
	if isFailure(output) {
		return graph.Failf("%v: %w", node, output.Err)
	}
	if b := asBundle(output); b != nil {
		p.computed += int64(len(b.parts)) * pointerSize
		return graph.Fail(&bundle{b.kind, b.parts, node})
	}
	if (output.IsConst() || output.IsWeights()) && !p.eager {
		p.computed += int64(output.Bytes())
	}
	return output
}

// widen returns float16 as float32. What was only just narrowed is not rounded on the way.
func (p *pass) widen(n *graph.Node) *graph.Node {
	if !p.widens || n.DType != array.Float16 {
		return n
	}
	return n.BeforeCast().Cast(array.Float32)
}

package translate

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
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
	c := &Call{Args: make([]*graph.Node, len(node.Inputs)), Outputs: len(node.Outputs), node: node, scope: known, pass: p}
	var inherited, first *graph.Node
	if p.err != nil {
		inherited = graph.Fail(p.err)
	}
	for i, key := range node.Inputs {
		switch c.Args[i] = known[key]; {
		case c.Args[i] == nil || c.Args[i].Err == nil || inherited != nil:
		case isFailure(c.Args[i]):
			inherited = c.Args[i]
		case !node.Bundles:
			c.Failf("its input %d: %w", i, c.Args[i].Err)
		}
	}
	if inherited == nil && c.failure == nil {
		first = node.Translate(c)
	}
	for i, key := range node.Outputs {
		if key == "" {
			continue
		}
		if inherited != nil {
			known[key] = inherited
		} else if known[key] = p.widen(c.output(first, i)); isFailure(known[key]) {
			known[key] = graph.Failf("%v: %w", node, known[key].Err)
		} else if b := asBundle(known[key]); b != nil {
			known[key] = graph.Fail(&bundle{b.kind, b.parts, node})
			p.computed += int64(len(b.parts)) * pointerSize
		} else if (known[key].IsConst() || known[key].IsWeights()) && !p.eager {
			p.computed += int64(known[key].Bytes())
		}
	}
	if err := limit.ModelFile.Check(p.computed); err != nil && p.err == nil {
		p.err = fmt.Errorf("%v: the model's constants, once computed: %w", node, err)
	}
}

// widen returns float16 as float32. What was only just narrowed is not rounded on the way.
func (p *pass) widen(n *graph.Node) *graph.Node {
	if !p.widens || n.DType != array.Float16 {
		return n
	}
	if _, narrowed := n.Op.(op.Cast); narrowed {
		n = n.Args[0]
	}
	return n.Cast(array.Float32)
}

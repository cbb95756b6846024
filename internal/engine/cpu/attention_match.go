package cpu

import (
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// An attention is MatMul(Softmax(MatMul(queries, keys)*scale + mask), values), with the softmax along the last axis.
//
// The scores of all queries would fill many megabytes. So it takes a block of queries at a time through both products,
// while their scores stay in cache. And it divides the results by the softmax's sums, since they are far fewer.
type attention struct {
	queries, keys, values *graph.Node
	mask                  *graph.Node // or nil
	scale                 kernel.Activation
	kept, filler          *graph.Node // or nil: where a key is not kept, its scores are the filler, as for padding
	scores                *graph.Node // the first product
}

// matchAttention finds one that pays.
func (s *selector) matchAttention(n *graph.Node) (attention, bool) {
	a, ok := s.matchProductsAroundSoftmax(n)
	if !ok {
		return a, false
	}
	// Each head packs its own keys and values in each run, which takes some tiles of queries to pay for.
	// Separate products pack constants only once, and what several heads share once a run.
	heads := n.Shape[:n.Rank()-2].Len()
	isOwn := func(x *graph.Node) bool { return !x.IsConst() && x.Shape[:x.Rank()-2].Len() == heads }
	return a, isOwn(a.keys) && isOwn(a.values) && n.Size(-2) >= kernel.RowGrain
}

func (s *selector) matchProductsAroundSoftmax(n *graph.Node) (a attention, ok bool) {
	if _, multiplies := n.Op.(op.MatMul); !multiplies {
		return a, false
	}
	x := s.softmaxArgument(n.Args[0])
	if x == nil || x.Shape[:x.Rank()-1].Len() != n.Shape[:n.Rank()-1].Len() {
		return a, false
	}
	a.values = n.Args[1]
	uses := 2 // by the softmax
	if leavesOutKeys(x) && s.uses[x] == uses {
		a.kept, a.filler = x.Args[0], x.Args[2]
		x, uses = x.Args[1], 1
	}
	if a.takeScores(s, x, uses) {
		return a, true
	}
	for side := 0; side < 2 && x.Is(op.Add) && s.uses[x] == uses; side++ {
		a.mask = x.Args[1-side]
		if x.Args[side].Len() == x.Len() && a.takeScores(s, x.Args[side], 1) {
			return a, true
		}
	}
	return a, false
}

// leavesOutKeys reports whether n puts one value in the place of some whole columns of scores.
func leavesOutKeys(n *graph.Node) bool {
	if !n.Is(op.Where{}) {
		return false
	}
	kept, scores, filler := n.Args[0], n.Args[1], n.Args[2]
	return kept.Len() == n.Size(-1) && kept.Size(-1) == n.Size(-1) && scores.Len() == n.Len() && filler.Len() == 1
}

// softmaxArgument returns x if n is Softmax(x) along the last axis, and nobody else needs a part of that; or else nil.
func (s *selector) softmaxArgument(n *graph.Node) *graph.Node {
	// reduced returns x if the node is f(x, Reduce(x)).
	reduced := func(n *graph.Node, f, with op.Binary) *graph.Node {
		if !n.Is(f) || s.uses[n] != 1 || s.uses[n.Args[1]] != 1 {
			return nil
		}
		r, reduces := n.Args[1].Op.(op.Reduce)
		if !reduces || r != (op.Reduce{With: with, Axis: n.Rank() - 1}) || n.Args[1].Args[0] != n.Args[0] {
			return nil
		}
		return n.Args[0]
	}
	exponentials := reduced(n, op.Div, op.Add)
	if exponentials == nil || !exponentials.Is(op.Exp) || s.uses[exponentials] != 2 {
		return nil
	}
	return reduced(exponentials.Args[0], op.Sub, op.Max)
}

// takeScores matches a matrix product that may be scaled, and that has only the given uses.
func (a *attention) takeScores(s *selector, n *graph.Node, uses int) bool {
	a.scale = kernel.Activation{}
	if scaled, isScaled := matchScaleOrShift(n); isScaled && s.uses[n] == uses {
		n, uses, a.scale = scaled.x, 1, scaled.Activation
	}
	if _, multiplies := n.Op.(op.MatMul); !multiplies || s.uses[n] != uses || n.Args[0].Len() == 0 {
		return false
	}
	a.scores, a.queries, a.keys = n, n.Args[0], n.Args[1]
	return true
}

package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A span is some neighbouring axes of a tensor, from first up to end, taken as one. It says where the rows are, as they
// are followed back through reshapes and transposes. The 6400 rows of a list of cells may have been a grid:
//
//	[6400,85]      span{0, 1}
//	[1,85,6400]    span{2, 3}
//	[1,85,80,80]   span{2, 4}
type span struct{ first, end int }

func (s span) holds(axis int) bool { return s.first <= axis && axis < s.end }

// around counts the elements of the axes before the span, in it, and after it.
func (s span) around(shape array.Shape) (outer, size, inner int) {
	return shape[:s.first].Len(), shape[s.first:s.end].Len(), shape[s.end:].Len()
}

// resized returns a shape in which the span has another size. That is on its first axis, and its others are 1.
func (s span) resized(shape array.Shape, size int) array.Shape {
	return slices.Concat(shape[:s.first], []int{size}, slices.Repeat([]int{1}, s.end-s.first-1), shape[s.end:])
}

// inArgument returns where the same rows are in the argument of n, which is a reshape or a transpose.
// It fails if they are not on neighbouring axes there, in the same order.
func (s span) inArgument(n *graph.Node) (found span, ok bool) {
	source := n.Args[0].Shape
	outer, size, _ := s.around(n.Shape)
	if t, transposes := n.Op.(op.Transpose); transposes {
		isUnit := func(axis int) bool { return source[axis] == 1 } // such an axis may lie anywhere
		axes := slices.DeleteFunc(slices.Clone(t.Order[s.first:s.end]), isUnit)
		if len(axes) == 0 || !slices.IsSorted(axes) {
			return s, false
		}
		found = span{axes[0], axes[len(axes)-1] + 1}
		return found, source[found.first:found.end].Len() == size
	}
	// A reshape keeps the order of the elements, so any axes with as many before them, and in them, will do.
	for first := range slices.Backward(source) {
		for end := first + 1; end <= len(source); end++ {
			if source[:first].Len() == outer && source[first:end].Len() == size {
				return span{first, end}, true
			}
		}
	}
	return s, false
}

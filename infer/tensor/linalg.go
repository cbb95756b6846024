package tensor

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// Matmul returns the matrix product. Leading axes broadcast; a list is a row on the left, and a column on the right.
func Matmul(a, b Tensor) Tensor { return pair("matmul", Bool, a, b, node.MatMul) }

// Vecdot returns the dot products along an [Axis], by default the last, which counts from the end.
// The others broadcast.
func Vecdot(a, b Tensor, options ...Option) Tensor {
	return with("vecdot", options, "Axis", func(s settings) node {
		return promoted(Bool, strong(a.node(), b.node()), func(x []node) node {
			products := x[0].Mul(x[1])
			if products.Err != nil {
				return products
			}
			return s.along(products, -1, func(axis int) node {
				axis -= products.Rank()
				if !x[0].HasAxis(axis) || !x[1].HasAxis(axis) || x[0].Size(axis) != x[1].Size(axis) {
					return graph.Failf("their sizes along axis %d differ", axis)
				}
				return products.Reduce(op.Add, axis).Squeeze(axis)
			})
		})
	}, a.node(), b.node())
}

// Tensordot multiplies, and adds up along each of a's listed axes together with the matching one of b's.
// The result has a's other axes, and then b's.
func Tensordot(a, b Tensor, axesA, axesB []int) Tensor {
	return pair("tensordot", Bool, a, b, func(a, b node) node {
		x, keptA, sizesA := gathered(a, axesA)
		y, keptB, sizesB := gathered(b, axesB)
		if graph.Failed(x, y) == nil && !slices.Equal(sizesA, sizesB) {
			return graph.Failf("the sizes %v and %v of the axes %v and %v differ", sizesA, sizesB, axesA, axesB)
		}
		return x.MatMul(y.SwapAxes(0, 1)).Reshape(slices.Concat(keptA, keptB)...)
	})
}

// gathered returns x as a matrix whose columns are the given axes, and the sizes of its rows' axes and of its columns'.
func gathered(x node, given []int) (matrix node, rows, columns array.Shape) {
	axes, err := resolve(x, given)
	if err != nil {
		return graph.Fail(err), nil, nil
	}
	others := slices.DeleteFunc(x.AxesFrom(0), func(axis int) bool { return slices.Contains(axes, axis) })
	x = x.Transpose(append(others, axes...)...)
	rows, columns = x.Shape[:len(others)], x.Shape[len(others):]
	return x.Reshape(rows.Len(), columns.Len()), rows, columns
}

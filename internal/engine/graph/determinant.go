package graph

import "github.com/weft/weft/internal/engine/op"

// mostRows bounds a determinant, as each row is nodes of its own.
const mostRows = 256

// Determinant folds the last two axes, by elimination with partial pivoting.
func (n *Node) Determinant() *Node {
	if n.Err != nil {
		return n
	}
	size := n.Size(-1)
	if n.Rank() < 2 || n.Size(-2) != size || size > mostRows || !n.DType.IsFloat() {
		return Failf("%v is not square matrices of floats, of at most %d rows", n.Type, mostRows)
	}
	leading := n.Shape[:n.Rank()-2]
	count := leading.Len()
	m := n.Reshape(count, size, size)
	eachMatrix := Iota(count).Unsqueeze(1)
	product := n.Like(1).Broadcast(count, 1, 1)
	// Each step eliminates the first column, and leaves a matrix of rest rows and columns.
	for rest := size - 1; rest >= 0; rest-- {
		// The row with the largest first element changes places with row 0, which flips the sign.
		best := m.Slice(2, 0, 1, 1).Unary(op.Abs).ArgMax(1)
		pivotRow := best.Squeeze(2)
		below := Iota(rest).Add(Ints(1))
		otherRows := below.Equal(pivotRow).Where(Ints(0), below)
		top := m.TakeAt(eachMatrix, pivotRow).Split(2, 1, rest) // the first column, and the rest
		others := m.TakeAt(eachMatrix, otherRows).Split(2, 1, rest)
		pivot := top[0]
		product = product.Mul(best.Equal(Ints(0)).Where(pivot, pivot.Neg()))
		divisor := pivot.Equal(n.Like(0)).Where(n.Like(1), pivot) // after a pivot of 0 the product is 0 anyway
		m = others[1].Sub(others[0].Div(divisor).Mul(top[1]))
	}
	return product.Reshape(leading...)
}

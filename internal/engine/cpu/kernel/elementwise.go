package kernel

import "math"

// An Operator is a function of two elements.
type Operator int

// The operators. The generator lists them in the same order.
const (
	Add Operator = iota
	Max
	Min
	Mul
	Sub
	Div
	Less // these three give 1 or 0
	LessEqual
	Equal
	Keep  // x where y is not 0, and else -0, which adds nothing
	Drop  // x where y is 0, and else -0
	Slope // x*y where x < 0, and else x
)

var negativeZero = math.Float32frombits(1 << 31)

func either(condition bool, x, y float32) float32 {
	if condition {
		return x
	}
	return y
}

func (o Operator) apply(x, y float32) float32 {
	switch o {
	case Add:
		return x + y
	case Max:
		return max(x, y)
	case Min:
		return min(x, y)
	case Mul:
		return x * y
	case Sub:
		return x - y
	case Div:
		return x / y
	case Less, LessEqual, Equal:
		return either(o != Equal && x < y || o != Less && x == y, 1, 0)
	case Keep, Drop:
		return either((y == 0) == (o == Drop), x, negativeZero)
	default:
		return either(x < 0, x*y, x)
	}
}

// A Matrix is elements at even strides. A stride of 0 repeats one.
type Matrix struct {
	Data         []float32
	Down, Across int
}

// From returns the matrix that starts at one of m's elements, and has other strides.
func (m Matrix) From(row, column, down, across int) Matrix {
	return Matrix{m.Data[row*m.Down+column*m.Across:], down, across}
}

func (m Matrix) cut(rows, columns int) Matrix {
	m.Data = within(m.Data, matrixLen(m.Down, m.Across, rows, columns))
	return m
}

// matrixLen counts the elements from the first of a matrix to its last.
func matrixLen(down, across, rows, columns int) int {
	if min(down, across, rows-1, columns-1) < 0 {
		panic("kernel: negative stride, or an empty matrix")
	}
	return (rows-1)*down + (columns-1)*across + 1
}

func (m *Matrix) at(row, column int) *float32 { return &m.Data[row*m.Down+column*m.Across] }

// mapArgs is a block of elements. Rows are taken in order, so out may be x, with a Down of 0, to accumulate.
type mapArgs struct {
	out, x, y     Matrix
	rows, columns int
	activation    Activation
}

// A Unary applies an activation to each element.
type Unary struct {
	activation Activation
	loop       func(mapArgs)
}

// NewUnary plans an activation.
func NewUnary(a Activation) Unary { return Unary{a, active.unary[a.Function]} }

// Run sets out from x.
func (u Unary) Run(out, x Matrix, rows, columns int) {
	a := mapArgs{out: out.cut(rows, columns), x: x.cut(rows, columns), rows: rows, columns: columns}
	a.activation = u.activation
	call(u.loop, &a)
}

// Copy sets out to x, bit for bit. It is quick too where one is contiguous along the rows, and the other down the
// columns. They do not overlap.
func Copy(out, x Matrix, rows, columns int) {
	loop := active.unary[Identity]
	if out.Across == 1 && x.Down == 1 && min(rows, columns) >= ShortestRow && active.transpose != nil {
		loop = active.transpose
	}
	call(loop, &mapArgs{out: out.cut(rows, columns), x: x.cut(rows, columns), rows: rows, columns: columns})
}

// A Binary applies an operator to each pair of elements.
type Binary struct{ loop func(mapArgs) }

// NewBinary plans an operator.
func NewBinary(o Operator) Binary { return Binary{active.binary[o]} }

// Run sets out from x and y.
func (b Binary) Run(out, x, y Matrix, rows, columns int) {
	a := mapArgs{out: out.cut(rows, columns), x: x.cut(rows, columns), rows: rows, columns: columns}
	a.y = y.cut(rows, columns)
	call(b.loop, &a)
}

// Fold reduces each row of x to one element of out, with Add, Max, Min or Mul. The rows are contiguous.
func Fold(o Operator, out, x Matrix, rows, columns int) {
	if x.Across != 1 {
		panic("kernel: strided rows")
	}
	a := mapArgs{out: out.cut(rows, 1), x: x.cut(rows, columns), rows: rows, columns: columns}
	call(active.fitting(columns).fold[o], &a)
}

func portableUnary(Function) func(mapArgs) {
	return func(a mapArgs) {
		for r := range a.rows {
			for c := range a.columns {
				*a.out.at(r, c) = a.activation.apply(*a.x.at(r, c))
			}
		}
	}
}

func portableBinary(o Operator) func(mapArgs) {
	return func(a mapArgs) {
		for r := range a.rows {
			for c := range a.columns {
				*a.out.at(r, c) = o.apply(*a.x.at(r, c), *a.y.at(r, c))
			}
		}
	}
}

func portableFold(o Operator) func(mapArgs) {
	return func(a mapArgs) {
		for r := range a.rows {
			total := *a.x.at(r, 0)
			for c := 1; c < a.columns; c++ {
				total = o.apply(total, *a.x.at(r, c))
			}
			*a.out.at(r, 0) = total
		}
	}
}

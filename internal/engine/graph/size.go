package graph

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
)

// A Size is a whole number that may be known only at run time, such as the length of a counted axis. It is a sum of
// multiples of counts, plus a constant. That form lets a trace prove that two sizes are the same, so that (n + 1) - n
// is plainly 1, and bound each from both sides. The zero value is 0.
type Size struct {
	terms    []sizeTerm // in the order of their names
	constant int
}

type sizeTerm struct {
	factor int
	*variable
}

// A variable is a count that the program is given, or a quotient that it computes.
type variable struct {
	name        string // the same for variables that are sure to be equal
	node        *Node  // an int64 with no axes
	least, most int
}

// Fixed returns a size that is known.
func Fixed(size int) Size { return Size{constant: size} }

// FixedSizes is Fixed for each of a list.
func FixedSizes(sizes ...int) []Size {
	fixed := make([]Size, len(sizes))
	for i, size := range sizes {
		fixed[i] = Fixed(size)
	}
	return fixed
}

// Count returns the size that an int64 with no axes holds. The caller promises that it is from least to most.
func Count(n *Node, least, most int) Size {
	return variable{fmt.Sprintf("%p", n), n, least, most}.size()
}

func (v variable) size() Size {
	if v.least == v.most {
		return Fixed(v.most)
	}
	return Size{terms: []sizeTerm{{1, &v}}}
}

// Capacity returns the range of counts that share a compiled program with one: most is its capacity.
// Capacities grow in the steps 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on, so at most a third of one is padding.
func Capacity(count int) (least, most int) {
	if count <= 4 {
		return count, count
	}
	step := 1 << (bits.Len(uint(count-1)) - 2)
	most = (count + step - 1) / step * step
	return most - step + 1, most
}

// IsFixed reports whether the size is known.
func (s Size) IsFixed() bool { return len(s.terms) == 0 }

// Is reports whether the size is known to be a number.
func (s Size) Is(size int) bool { return s.IsFixed() && s.constant == size }

// Equal reports whether two sizes are sure to be the same.
func (s Size) Equal(other Size) bool { return s.Minus(other).Is(0) }

// Least returns a number that the size is never below.
func (s Size) Least() int {
	least := s.constant
	for _, t := range s.terms {
		least += min(t.factor*t.least, t.factor*t.most)
	}
	return least
}

// Most returns a number that the size is never above.
func (s Size) Most() int { return -s.Times(-1).Least() }

// Plus returns s + other.
func (s Size) Plus(other Size) Size {
	sum := Size{slices.Clone(s.terms), s.constant + other.constant}
	for _, t := range other.terms {
		at, found := slices.BinarySearchFunc(sum.terms, t.name, func(t sizeTerm, name string) int {
			return strings.Compare(t.name, name)
		})
		if found {
			sum.terms[at].factor += t.factor
		} else {
			sum.terms = slices.Insert(sum.terms, at, t)
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t sizeTerm) bool { return t.factor == 0 })
	return sum
}

// Minus returns s - other.
func (s Size) Minus(other Size) Size { return s.Plus(other.Times(-1)) }

// Times returns a multiple of s.
func (s Size) Times(factor int) Size {
	if factor == 0 {
		return Size{}
	}
	product := Size{slices.Clone(s.terms), s.constant * factor}
	for i := range product.terms {
		product.terms[i].factor *= factor
	}
	return product
}

// Over returns s divided by a positive number, rounded down. S is never negative.
func (s Size) Over(divisor int) Size {
	whole := s
	whole.constant -= Wrap(s.constant, divisor)
	if quotient, divides := whole.dividedBy(divisor); divides {
		return quotient
	}
	name := fmt.Sprintf("(%v)/%d", s, divisor)
	node := s.Node().Div(Scalar(array.Int64, float64(divisor)))
	return variable{name, node, s.Least() / divisor, s.Most() / divisor}.size()
}

// dividedBy returns s over a positive number, if that is sure to leave no remainder.
func (s Size) dividedBy(divisor int) (quotient Size, divides bool) {
	quotient = Size{slices.Clone(s.terms), s.constant / divisor}
	for i := range quotient.terms {
		quotient.terms[i].factor /= divisor
	}
	return quotient, quotient.Times(divisor).Equal(s)
}

// Steps returns how many steps of a positive length start within s, which is never negative.
func (s Size) Steps(length int) Size { return s.Plus(Fixed(length - 1)).Over(length) }

// Node returns the size as an int64 with no axes.
func (s Size) Node() *Node {
	number := func(v int) *Node { return Ints(v).Reshape() }
	var parts []*Node
	for _, t := range s.terms {
		if t.factor == 1 {
			parts = append(parts, t.node)
		} else {
			parts = append(parts, t.node.Mul(number(t.factor)))
		}
	}
	if s.constant != 0 || s.IsFixed() {
		parts = append(parts, number(s.constant))
	}
	sum := parts[0]
	for _, part := range parts[1:] {
		sum = sum.Add(part)
	}
	return sum
}

// Known returns the size in the call that is being traced, as [Node.Known] does.
func (s Size) Known() (int, error) {
	size := s.constant
	for _, t := range s.terms {
		value, err := t.node.Known()
		if err != nil {
			return 0, err
		}
		size += t.factor * int(value.Int(0))
	}
	return size, nil
}

func (s Size) String() string {
	var text strings.Builder
	fmt.Fprint(&text, s.constant)
	for _, t := range s.terms {
		fmt.Fprintf(&text, "%+d*%s", t.factor, t.name)
	}
	return text.String()
}

// Product returns the product of sizes. It reports false if more than one is not fixed.
func Product(sizes ...Size) (product Size, ok bool) {
	product = Fixed(1)
	for _, s := range sizes {
		switch {
		case s.IsFixed():
			product = product.Times(s.constant)
		case product.IsFixed():
			product = s.Times(product.constant)
		default:
			return Size{}, false
		}
	}
	return product, true
}

// capacities returns the most that each size can be.
func capacities(sizes []Size) array.Shape {
	shape := make(array.Shape, len(sizes))
	for i, s := range sizes {
		shape[i] = s.Most()
	}
	return shape
}

// AllFixed reports whether every size is known.
func AllFixed(sizes ...Size) bool {
	return !slices.ContainsFunc(sizes, func(s Size) bool { return !s.IsFixed() })
}

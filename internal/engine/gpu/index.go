package gpu

import (
	"fmt"
	"slices"
	"strings"
)

// An index is a constant plus multiples of a kernel's variables. Knowing its bounds saves most divisions and checks.
type index struct {
	constant int
	terms    []term
}

type term struct {
	name             string
	low, high, scale int
}

func fixed(n int) index { return index{constant: n} }

func variable(name string, low, high int) index {
	return index{terms: []term{{name, low, high, 1}}}
}

func (i index) add(n int) index { return index{i.constant + n, i.terms} }

func (i index) plus(j index) index {
	return index{i.constant + j.constant, slices.Concat(i.terms, j.terms)}
}

func (i index) times(n int) index {
	product := fixed(i.constant * n)
	for _, t := range i.terms {
		t.scale *= n
		if n != 0 {
			product.terms = append(product.terms, t)
		}
	}
	return product
}

func (i index) bounds() (low, high int) {
	low, high = i.constant, i.constant
	for _, t := range i.terms {
		low += min(t.low*t.scale, t.high*t.scale)
		high += max(t.low*t.scale, t.high*t.scale)
	}
	return low, high
}

// factor returns the greatest divisor of n that is sure to divide the index too.
func (i index) factor(n int) int {
	n = gcd(n, i.constant)
	for _, t := range i.terms {
		n = gcd(n, t.scale)
	}
	return n
}

// over divides an index by a factor of it.
func (i index) over(factor int) index {
	quotient := fixed(i.constant / factor)
	for _, t := range i.terms {
		t.scale /= factor
		quotient.terms = append(quotient.terms, t)
	}
	return quotient
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

func (i index) String() string {
	var parts []string
	for _, t := range i.terms {
		parts = append(parts, strings.TrimSuffix(fmt.Sprint(t.name, " * ", t.scale), " * 1"))
	}
	if i.constant != 0 || parts == nil {
		parts = append(parts, fmt.Sprint(i.constant))
	}
	return strings.Join(parts, " + ")
}

// A point is an index for each axis.
type point []index

func (p point) with(axis int, i index) point {
	p = slices.Clone(p)
	p[axis] = i
	return p
}

// moved returns the point n elements on along the last axis.
func (p point) moved(n int) point {
	if n == 0 {
		return p
	}
	return p.with(len(p)-1, p[len(p)-1].add(n))
}

// within returns the point of a shape that is broadcast to this one.
func (p point) within(shape []int) point {
	p = slices.Clone(p)
	for axis, size := range shape {
		if size == 1 {
			p[axis] = fixed(0)
		}
	}
	return p
}

func (p point) offset(strides []int) (sum index) {
	for axis, i := range p {
		sum = sum.plus(i.times(strides[axis]))
	}
	return sum
}

// bounded names an expression whose value is known to lie between low and high.
func (c *code) bounded(low, high int, format string, args ...any) index {
	if low == high {
		return fixed(low)
	}
	return variable(c.let("int", format, args...), low, high)
}

// clamp returns the nearest index from 0 to last, and the conditions under which that is the index itself.
func (c *code) clamp(i index, last int) (_ index, inside []string) {
	low, high := i.bounds()
	if low < 0 {
		inside = append(inside, fmt.Sprintf("(%v >= 0)", i))
	}
	if high > last {
		inside = append(inside, fmt.Sprintf("(%v <= %d)", i, last))
	}
	if inside == nil {
		return i, nil
	}
	return c.bounded(min(max(low, 0), last), max(min(high, last), 0), "clamp(%v, 0, %d)", i, last), inside
}

// divide returns the quotient and remainder of an index that is not negative.
//
// The terms whose scales are multiples of the divisor go straight to the quotient. The kernel divides only if the rest
// can reach the divisor. So 8*a + b, with b from 0 to 7, divided by 8 gives a and b, and writes no code.
func (c *code) divide(i index, by int) (quotient, rest index) {
	rest = fixed(i.constant)
	for _, t := range i.terms {
		if t.scale%by == 0 {
			t.scale /= by
			quotient.terms = append(quotient.terms, t)
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	low, _ := rest.bounds()
	quotient.constant = (low - (low%by+by)%by) / by
	rest = rest.add(-quotient.constant * by)
	_, high := rest.bounds()
	if high < by {
		return quotient, rest
	}
	// Dividing in whole units keeps it known that the remainder is aligned.
	unit := rest.factor(by)
	units, divisor := rest.over(unit), by/unit
	quotient = quotient.plus(c.bounded(0, high/by, "(uint)(%v) / %d", units, divisor))
	return quotient, c.bounded(0, divisor-1, "(uint)(%v) %% %d", units, divisor).times(unit)
}

// locate returns the point of an element that is counted in row-major order.
func (c *code) locate(i index, shape []int) point {
	at := make(point, len(shape))
	for axis := len(shape) - 1; axis > 0; axis-- {
		i, at[axis] = c.divide(i, shape[axis])
	}
	if len(shape) > 0 && shape[0] > 1 {
		at[0] = i
	}
	return at
}

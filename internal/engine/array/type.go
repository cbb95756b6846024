package array

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/limit"
)

// MaxRank is the most axes that an array can have.
const MaxRank = 8

// Open stands in a model's declared shape for a size that the caller chooses.
const Open = -1

// A Shape is the size of each axis. It is never changed once shared.
type Shape []int

// Len returns the number of elements.
func (s Shape) Len() int {
	n := 1
	for _, size := range s {
		n *= size
	}
	return n
}

// With returns a copy in which one axis has another size.
func (s Shape) With(axis, size int) Shape {
	s = slices.Clone(s)
	s[axis] = size
	return s
}

// Around returns the number of elements before an axis, along it, and after it.
func (s Shape) Around(axis int) (outer, size, inner int) {
	return s[:axis].Len(), s[axis], s[axis+1:].Len()
}

func (s Shape) String() string {
	sizes := make([]string, len(s))
	for i, size := range s {
		sizes[i] = strconv.Itoa(size)
		if size == Open {
			sizes[i] = "?"
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// A Type is an element type and a shape.
type Type struct {
	DType DType
	Shape Shape
}

func (t Type) String() string { return t.DType.String() + t.Shape.String() }

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// Len returns the number of elements.
func (t Type) Len() int { return t.Shape.Len() }

// Bytes returns the size of the elements.
func (t Type) Bytes() int { return t.Len() * t.DType.Size() }

// Equal reports whether the two types are the same.
func (t Type) Equal(u Type) bool { return t.DType == u.DType && slices.Equal(t.Shape, u.Shape) }

// Check reports whether an array of this type can exist. No product of its sizes overflows if it can.
func (t Type) Check() error {
	if t.DType == Invalid || t.DType > Picture {
		return fmt.Errorf("%v has no element type", t.Shape)
	}
	if t.Rank() > MaxRank {
		return fmt.Errorf("a tensor has at most %d axes, not %d", MaxRank, t.Rank())
	}
	bytes := float64(max(t.DType.Size(), 1))
	for _, size := range t.Shape {
		if size < 0 {
			return fmt.Errorf("%v has a negative or open size", t)
		}
		bytes *= float64(max(size, 1))
	}
	if err := limit.Tensor.Check(int64(min(bytes, 1<<62))); err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	return nil
}

package tensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An Option is an optional argument. Each function names those that it takes, and refuses others.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	axes                                                      []int // nil unless given
	dtype                                                     array.DType
	step, diagonal, order                                     int
	correction                                                float64
	keepDims, descending, open, right, initial, matrixIndexed bool
	before, after, sorter                                     node
}

// Axis names the axes to work along. Negative ones count from the end.
func Axis(axes ...int) Option {
	return Option{"Axis", func(s *settings) { s.axes = append([]int{}, axes...) }}
}

// KeepDims leaves the axes that a reduction folds in place, with size 1.
func KeepDims() Option { return Option{"KeepDims", func(s *settings) { s.keepDims = true }} }

// OfType sets the element type of the result.
func OfType(dtype DType) Option {
	return Option{"OfType", func(s *settings) { s.dtype = array.DType(dtype) }}
}

// Step takes every so many elements, backwards if it is negative.
func Step(step int) Option { return Option{"Step", func(s *settings) { s.step = step }} }

// Diagonal picks the diagonal that lies k above the main one.
func Diagonal(k int) Option { return Option{"Diagonal", func(s *settings) { s.diagonal = k }} }

// Correction is taken off the number of elements before a variance divides by it. For a sample, it is 1.
func Correction(c float64) Option {
	return Option{"Correction", func(s *settings) { s.correction = c }}
}

// Descending sorts the greatest first.
func Descending() Option { return Option{"Descending", func(s *settings) { s.descending = true }} }

// NoEndpoint leaves the stop out of a Linspace.
func NoEndpoint() Option { return Option{"NoEndpoint", func(s *settings) { s.open = true }} }

// MatrixIndexing makes a Meshgrid's first axis that of its first argument: the standard's indexing="ij".
func MatrixIndexing() Option {
	return Option{"MatrixIndexing", func(s *settings) { s.matrixIndexed = true }}
}

// RightSide makes Searchsorted give the place after equal elements.
func RightSide() Option { return Option{"RightSide", func(s *settings) { s.right = true }} }

// Sorter gives Searchsorted the indices that sort its first argument.
func Sorter(indices Tensor) Option {
	return Option{"Sorter", func(s *settings) { s.sorter = indices.node() }}
}

// IncludeInitial starts a running sum with 0, or a running product with 1.
func IncludeInitial() Option { return Option{"IncludeInitial", func(s *settings) { s.initial = true }} }

// Order takes a Diff so many times.
func Order(n int) Option { return Option{"Order", func(s *settings) { s.order = n }} }

// Prepend puts values before those of a Diff's argument.
func Prepend(values Tensor) Option {
	return Option{"Prepend", func(s *settings) { s.before = values.node() }}
}

// Append puts values after those of a Diff's argument.
func Append(values Tensor) Option {
	return Option{"Append", func(s *settings) { s.after = values.node() }}
}

// with is do, for a function that takes the options whose names are listed.
func with(function string, options []Option, takes string, body func(settings) node, args ...node) Tensor {
	return do(function, func() node {
		s := settings{step: 1, order: 1}
		for _, option := range options {
			if !slices.Contains(strings.Fields(takes), option.name) {
				return graph.Failf("it does not take the option %s, only %s", option.name, takes)
			}
			option.apply(&s)
			if option.name == "OfType" && !DType(s.dtype).exists() {
				return graph.Fail(DType(s.dtype).unknown())
			}
		}
		return body(s)
	}, args...)
}

// along calls body with the one axis of x that the settings name, or else the usual one.
func (s settings) along(x node, usual int, body func(axis int) node) node {
	if len(s.axes) == 1 {
		usual = s.axes[0]
	} else if s.axes != nil {
		return graph.Failf("it works along one axis, not %v", s.axes)
	}
	if !x.HasAxis(usual) {
		return graph.Failf("there is no axis %d", usual)
	}
	return body(x.Axis(usual))
}

// over calls body with the axes of x that the settings name, in order, or else with all.
func (s settings) over(x node, body func(axes []int) node) node {
	if s.axes == nil {
		return body(x.AxesFrom(0))
	}
	axes, err := resolve(x, s.axes)
	if err != nil {
		return graph.Fail(err)
	}
	return body(axes)
}

func resolve(x node, given []int) (axes []int, err error) {
	for _, axis := range given {
		if !x.HasAxis(axis) {
			return nil, fmt.Errorf("there is no axis %d", axis)
		} else if slices.Contains(axes, x.Axis(axis)) {
			return nil, fmt.Errorf("axis %d is named twice", axis)
		}
		axes = append(axes, x.Axis(axis))
	}
	return axes, nil
}

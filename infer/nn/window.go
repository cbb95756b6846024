package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A slide is how a window moves along one spatial axis, which is padded before and after.
type slide struct{ size, stride, dilation, before, after int }

// noSlide leaves an axis as it is.
var noSlide = slide{size: 1, stride: 1, dilation: 1}

func (a slide) span() int { return (a.size-1)*a.dilation + 1 }

// places counts where the window fits on an axis.
func (a slide) places(length int) int {
	return max(length+a.before+a.after-a.span()+a.stride, 0) / a.stride
}

func spatialAxes(x node) (int, error) {
	if x.Rank() < 3 || x.Rank() > 5 {
		return 0, errors.New("it takes [N,C,L], [N,C,H,W] or [N,C,D,H,W]")
	}
	return x.Rank() - 2, nil
}

// each returns a number for each of so many axes, from one for each, one for all, or none, which means the least.
func each(name string, given []int, count, least int) ([]int, error) {
	if len(given) == 0 {
		given = []int{least}
	}
	if slices.Min(given) < least || slices.Max(given) > math.MaxInt32 || len(given) != 1 && len(given) != count {
		return nil, fmt.Errorf("the %s must be one number or %d, each %d or more, not %v", name, count, least, given)
	}
	return slices.Repeat(given, count/len(given)), nil
}

// slides calls body with how a window of a size moves along each of so many axes.
func (s settings) slides(count int, size []int, body func([]slide) node) node {
	sizes, badSize := each("window's size", size, count, 1)
	strides, badStride := each("stride", s.stride, count, 1)
	dilations, badDilation := each("dilation", s.dilation, count, 1)
	paddings, badPadding := each("padding", s.padding, count, 0)
	if err := cmp.Or(badSize, badStride, badDilation, badPadding); err != nil {
		return graph.Fail(err)
	}
	axes := make([]slide, count)
	for i := range axes {
		axes[i] = slide{sizes[i], strides[i], dilations[i], paddings[i], paddings[i]}
	}
	return body(axes)
}

// slidesOver is slides, along the spatial axes of x.
func (s settings) slidesOver(x node, size []int, body func([]slide) node) node {
	count, err := spatialAxes(x)
	if err != nil {
		return graph.Fail(err)
	}
	return s.slides(count, size, body)
}

// plane is how the engine, whose windows all have two axes, is told of them.
func plane(y, x slide) (op.Window, graph.Border) {
	window := op.Window{
		Size:     [2]int{y.size, x.size},
		Stride:   [2]int{y.stride, x.stride},
		Dilation: [2]int{y.dilation, x.dilation},
	}
	return window, graph.Border{Before: [2]int{y.before, x.before}, After: [2]int{y.after, x.after}}
}

// widen pads one axis with zeros, or crops it.
func widen(x node, axis, before, after int) node {
	befores, afters := make([]int, x.Rank()), make([]int, x.Rank())
	if x.Err == nil {
		befores[axis], afters[axis] = before, after
	}
	return x.PadOrCrop(befores, afters, x.Like(0))
}

// unfold turns an axis into the window's places on it, and adds an earlier one, at, for its taps.
func (a slide) unfold(x node, at, axis int) node {
	places, padded := a.places(x.Size(axis)), widen(x, axis, a.before, a.after)
	if padded.Err != nil {
		return padded
	} else if places == 0 {
		return graph.Failf("a window of %d does not fit in %d", a.span(), padded.Size(axis))
	}
	taps := make([]node, a.size)
	for i := range taps {
		taps[i] = padded.Slice(axis, i*a.dilation, places, a.stride)
	}
	return graph.Stack(at, taps...)
}

// fold is the transpose of unfold: it adds each tap back to where it lay, on an axis of a length.
func (a slide) fold(x node, at, axis, length int) node {
	if x.Err != nil {
		return x
	}
	places := x.Size(axis + 1)
	whole, sum := max(a.before+length+a.after, (places-1)*a.stride+a.span()), x.Like(0)
	for i := range a.size {
		tap := x.Slice(at, i, 1, 1).Squeeze(at)
		sum = sum.Add(tap.Spread(op.Slice{Axis: axis, Start: i * a.dilation, Size: places, Step: a.stride}, whole))
	}
	return sum.Slice(axis, a.before, length, 1)
}

// SlidingWindow returns what lies under a window of a size at each of its places, as [N, C*taps, places].
// It is PyTorch's unfold, and takes Stride, Padding and Dilation.
func SlidingWindow(x tensor.Tensor, size []int, options ...Option) tensor.Tensor {
	n := nodeOf(x)
	return do("sliding_window", options, "Stride Padding Dilation", func(s settings) node {
		return s.slidesOver(n, size, func(axes []slide) node {
			y, rows, places := n, n.Size(1), 1
			for i, a := range axes {
				y = a.unfold(y, 2+i, 2+2*i)
				rows *= a.size
				places *= a.places(n.Size(2 + i))
			}
			return y.Reshape(n.Size(0), rows, places)
		})
	}, n)
}

// SlidingWindowTranspose adds up windows, as SlidingWindow gives them, on spatial axes of outputSize.
// It is PyTorch's fold, and takes Stride, Padding and Dilation.
func SlidingWindowTranspose(x tensor.Tensor, outputSize, size []int, options ...Option) tensor.Tensor {
	n := nodeOf(x)
	return do("sliding_window_transpose", options, "Stride Padding Dilation", func(s settings) node {
		if n.Rank() != 3 || len(outputSize) == 0 || slices.Min(outputSize) < 1 {
			return graph.Failf("it takes [N, C*taps, places], and the size of each spatial axis, not %v", outputSize)
		}
		return s.slides(len(outputSize), size, func(axes []slide) node {
			var taps, places []int
			for i, a := range axes {
				taps, places = append(taps, a.size), append(places, a.places(outputSize[i]))
			}
			rows := n.Reshape(slices.Concat([]int{n.Size(0), -1}, taps, []int{n.Size(2)})...)
			y := rows.Reshape(slices.Concat([]int{n.Size(0), rows.Size(1)}, taps, places)...)
			if y.Err != nil {
				return graph.Failf("those are not windows of %v at %v places", taps, places)
			}
			for i, a := range slices.Backward(axes) {
				y = a.fold(y, 2+i, 2+2*i, outputSize[i])
			}
			return y
		})
	}, n)
}

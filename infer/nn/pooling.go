package nn

import (
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// MaxPool takes the greatest element under a window of a size: one number, or one for each spatial axis.
// It takes Stride, which by default is the size, Padding, Dilation and CeilMode.
func MaxPool(x tensor.Tensor, size []int, options ...Option) tensor.Tensor {
	return do("max_pool", options, "Stride Padding Dilation CeilMode", func(s settings) node {
		return s.pool(nodeOf(x), size, node.MaxPool)
	}, nodeOf(x))
}

// AvgPool is MaxPool, for the mean. It takes Stride, Padding, CeilMode and ExcludePad.
func AvgPool(x tensor.Tensor, size []int, options ...Option) tensor.Tensor {
	return onFloats("avg_pool", options, "Stride Padding CeilMode ExcludePad", func(s settings) node {
		return s.pool(nodeOf(x), size, func(x node, window op.Window, border graph.Border) node {
			if s.excludePad {
				return x.AveragePool(window, border, graph.Border{})
			}
			return x.AveragePool(window, border, graph.Border{Before: border.Before, After: border.Before})
		})
	}, nodeOf(x))
}

// A pooling works on [N,H,W,C].
type pooling func(x node, window op.Window, border graph.Border) node

func (s settings) pool(x node, size []int, p pooling) node {
	if s.stride == nil {
		s.stride = size
	}
	return s.slidesOver(x, size, func(axes []slide) node {
		for i, a := range axes {
			if 2*a.before > a.span() {
				return graph.Failf("the padding %d is more than half the window", a.before)
			}
			// One more window is taken only if it starts before the padding.
			length := x.Size(2 + i)
			if start := a.places(length) * a.stride; s.ceil && start < a.before+length {
				if over := start + a.span() - a.before - length; over-a.after < a.stride {
					axes[i].after = over
				}
			}
		}
		return p.along(x, axes)
	})
}

func (p pooling) along(x node, axes []slide) node {
	switch len(axes) {
	case 1:
		return p.along(x.Unsqueeze(2), []slide{noSlide, axes[0]}).Squeeze(2)
	case 3: // each plane, and then across them
		planes := p.along(merge(x, 1), axes[1:])
		flattened := planes.Reshape(x.Size(0), x.Size(1), x.Size(2), planes.Size(2)*planes.Size(3))
		y := p.along(flattened, []slide{axes[0], noSlide})
		return y.Reshape(x.Size(0), x.Size(1), y.Size(2), planes.Size(2), planes.Size(3))
	}
	window, border := plane(axes[0], axes[1])
	return p(x.ChannelsLast(), window, border).ChannelsFirst()
}

// AdaptiveAvgPool averages x down to a size: one number, or one for each spatial axis.
func AdaptiveAvgPool(x tensor.Tensor, size []int) tensor.Tensor {
	return activation("adaptive_avg_pool", x, func(x node) node { return resized(x, size, area) })
}

// AdaptiveMaxPool is AdaptiveAvgPool, for the greatest.
func AdaptiveMaxPool(x tensor.Tensor, size []int) tensor.Tensor {
	return do("adaptive_max_pool", nil, "", func(settings) node {
		return resized(nodeOf(x), size, func(x node, axis, size int) node {
			return binned(x, axis, size, func(bin node, axes ...int) node { return bin.Reduce(op.Max, axes...) })
		})
	}, nodeOf(x))
}

func area(x node, axis, size int) node { return binned(x, axis, size, node.Mean) }

// binned cuts an axis into so many bins, which overlap where they do not divide it, and folds each.
func binned(x node, axis, count int, fold func(bin node, axes ...int) node) node {
	length := x.Size(axis)
	if count > 1<<16 {
		return graph.Failf("%d bins are too many", count)
	}
	bins := make([]node, count)
	for i := range bins {
		start, end := i*length/count, ((i+1)*length+count-1)/count
		bins[i] = fold(x.Slice(axis, start, end-start, 1), axis)
	}
	return graph.Concat(axis, bins...)
}

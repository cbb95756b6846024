package nn

import (
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
)

// Linear returns x times the transpose of weight, which is [outputs, inputs]. It takes Bias.
func Linear(x, weight tensor.Tensor, options ...Option) tensor.Tensor {
	n, w := nodeOf(x), nodeOf(weight)
	return do("linear", options, "Bias", func(s settings) node {
		if w.Rank() != 2 {
			return graph.Failf("the weight must be [outputs, inputs]")
		} else if s.bias == nil {
			return n.MatMul(w.Transpose(1, 0))
		}
		return n.MatMul(w.Transpose(1, 0)).Add(s.bias)
	}, n, w)
}

// Conv correlates x with weight, which is [outputs, C/groups, window...].
// It takes Bias, Stride, Padding, Dilation and Groups.
func Conv(x, weight tensor.Tensor, options ...Option) tensor.Tensor {
	n, w := nodeOf(x), nodeOf(weight)
	return onFloats("conv", options, "Bias Stride Padding Dilation Groups", func(s settings) node {
		if w.Rank() != n.Rank() || s.groups < 1 || w.Size(1)*s.groups != n.Size(1) || w.Size(0)%s.groups != 0 {
			return graph.Failf("in %d groups, the weight must be [outputs, C/groups, window...]", s.groups)
		}
		return s.slidesOver(n, w.Shape[min(2, w.Rank()):], func(axes []slide) node { return s.conv(n, w, axes) })
	}, n, w)
}

func (s settings) conv(x, w node, axes []slide) node {
	switch len(axes) {
	case 1:
		return s.conv(x.Unsqueeze(2), w.Unsqueeze(2), []slide{noSlide, axes[0]}).Squeeze(2)
	case 3: // the taps in depth are more channels, and its places a larger batch
		planes := axes[0].unfold(x, 2, 2).MoveAxis(3, 1)
		y := s.conv(merge(merge(planes, 2), 0), merge(w, 1), axes[1:])
		return y.Reshape(x.Size(0), planes.Size(1), y.Size(1), y.Size(2), y.Size(3)).MoveAxis(1, 2)
	}
	window, border := plane(axes[0], axes[1])
	return x.ChannelsLast().Conv(w.ChannelsLast(), s.bias, window, border, s.groups).ChannelsFirst()
}

// ConvTranspose adds up a copy of weight, which is [C, outputs/groups, window...], for each element of x.
// It takes Bias, Stride, Padding, OutputPadding, Dilation and Groups.
func ConvTranspose(x, weight tensor.Tensor, options ...Option) tensor.Tensor {
	n, w := nodeOf(x), nodeOf(weight)
	const takes = "Bias Stride Padding OutputPadding Dilation Groups"
	return onFloats("conv_transpose", options, takes, func(s settings) node {
		if w.Rank() != n.Rank() || s.groups < 1 || w.Size(0) != n.Size(1) || w.Size(0)%s.groups != 0 {
			return graph.Failf("in %d groups, the weight must be [C, outputs/groups, window...]", s.groups)
		}
		return s.slidesOver(n, w.Shape[min(2, w.Rank()):], func(axes []slide) node {
			extra, err := each("output padding", s.outputPadding, len(axes), 0)
			if err != nil {
				return graph.Fail(err)
			}
			for i := range axes {
				axes[i].after -= extra[i]
			}
			y := s.convTranspose(n, w, axes)
			if s.bias != nil {
				y = y.Add(perChannel(s.bias, y))
			}
			return y
		})
	}, n, w)
}

func (s settings) convTranspose(x, w node, axes []slide) node {
	switch a := axes[0]; len(axes) {
	case 1:
		return s.convTranspose(x.Unsqueeze(2), w.Unsqueeze(2), []slide{noSlide, a}).Squeeze(2)
	case 3:
		y := s.convTranspose(merge(x.MoveAxis(2, 1), 0), merge(w, 1), axes[1:])
		y = y.Reshape(x.Size(0), x.Size(2), y.Size(1)/a.size, a.size, y.Size(2), y.Size(3)).MoveAxis(1, 3)
		return a.fold(y, 2, 2, (x.Size(2)-1)*a.stride+a.span()-a.before-a.after)
	}
	window, border := plane(axes[0], axes[1])
	turned := w.Reshape(s.groups, w.Size(0)/s.groups, w.Size(1), w.Size(2), w.Size(3)).MoveAxis(1, 4)
	return x.ChannelsLast().ConvTranspose(merge(turned, 0), nil, window, border, s.groups).ChannelsFirst()
}

// merge makes one axis of an axis and the next.
func merge(x node, axis int) node {
	if x.Err != nil {
		return x
	}
	leading := x.Shape.With(axis, x.Shape[axis]*x.Shape[axis+1])[:axis+1]
	return x.Reshape(append(leading, x.Shape[axis+2:]...)...)
}

// perChannel reshapes a list so that it broadcasts along the channels of x.
func perChannel(list, x node) node {
	if x.Err == nil && (x.Rank() < 2 || list.Rank() != 1 || list.Len() != x.Size(1)) {
		return graph.Failf("%v is not one number for each channel of %v", list.Type, x.Type)
	}
	return list.Along(x, 1)
}

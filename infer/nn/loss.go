package nn

import (
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// L1Loss is the magnitude of each difference. It takes Reduction.
func L1Loss(x, target tensor.Tensor, options ...Option) tensor.Tensor {
	return paired("l1_loss", x, target, options, func(x, target node) node { return x.Sub(target).Unary(op.Abs) })
}

// MSELoss is the square of each difference. It takes Reduction.
func MSELoss(x, target tensor.Tensor, options ...Option) tensor.Tensor {
	return paired("mse_loss", x, target, options, func(x, target node) node { return x.Sub(target).Square() })
}

// BinaryCrossEntropyWithLogits is the cross-entropy of each logit's Sigmoid with a probability. It takes Reduction.
func BinaryCrossEntropyWithLogits(logits, target tensor.Tensor, options ...Option) tensor.Tensor {
	return paired("binary_cross_entropy_with_logits", logits, target, options, func(x, target node) node {
		return x.Softplus().Sub(x.Mul(target))
	})
}

func paired(function string, x, target tensor.Tensor, options []Option, f func(x, target node) node) tensor.Tensor {
	n, t := nodeOf(x), nodeOf(target)
	return onFloats(function, options, "Reduction", func(s settings) node {
		if !slices.Equal(n.Shape, t.Shape) { // broadcasting [N,1] against [N] is a mistake that trains on in silence
			return graph.Failf("the shapes differ")
		}
		return s.reduce(f(n, t), n.Like(float64(n.Len())))
	}, n, t)
}

func (s settings) reduce(losses, count node) node {
	switch s.reduction {
	case "none":
		return losses
	case "sum":
		return total(losses)
	case "mean":
		return total(losses).Div(count)
	}
	return graph.Failf(`the reduction is %q; it may be "mean", "sum" or "none"`, s.reduction)
}

func total(x node) node { return x.Reshape(x.Len()).Reduce(op.Add, 0).Reshape() }

// CrossEntropy is the loss of logits, [C] or [N,C,...], against a target. That is either the integer of the right
// class, in the logits' shape without C, or each class's probability, in the logits' own shape.
// It takes Weight, IgnoreIndex, LabelSmoothing and Reduction.
func CrossEntropy(logits, target tensor.Tensor, options ...Option) tensor.Tensor {
	n, t := nodeOf(logits), nodeOf(target)
	return onFloats("cross_entropy", options, "Weight IgnoreIndex LabelSmoothing Reduction", func(s settings) node {
		costs := n.MoveAxis(min(1, n.Rank()-1), -1).LogSoftmax(-1).Neg()
		classes, weights := costs.Size(-1), s.weight
		if weights == nil {
			weights = n.Like(1).Broadcast(classes)
		}
		costs = costs.Mul(weights)
		switch {
		case costs.Err != nil || weights.Rank() != 1 || weights.Len() != classes:
			return graph.Failf("it takes logits [C] or [N,C,...], and any Weight as [C]")
		case !(s.smoothing >= 0 && s.smoothing <= 1):
			return graph.Failf("the label smoothing is %v, not a share from 0 to 1", s.smoothing)
		case t.DType.IsFloat() && slices.Equal(t.Shape, n.Shape):
			losses := costs.Mul(t.MoveAxis(min(1, n.Rank()-1), -1)).Reduce(op.Add, -1).Squeeze(-1)
			return s.reduce(s.smooth(losses, costs), n.Like(float64(losses.Len())))
		case !t.DType.IsInteger() || !slices.Equal(t.Shape, costs.Shape[:n.Rank()-1]):
			return graph.Failf("the target must be integers %v, or probabilities %v", costs.Shape[:n.Rank()-1], n.Shape)
		}
		class := t.Cast(array.Int64)
		ignored := class.Equal(class.Like(float64(s.ignored)))
		class = ignored.Where(class.Like(0), class)
		// A negative class would count from the end, so it becomes one that is out of range.
		class = class.Less(class.Like(0)).Where(class.Like(float64(classes)), class)
		losses := s.smooth(costs.TakeAlong(-1, class.Unsqueeze(-1)).Squeeze(-1), costs)
		return s.reduce(ignored.Where(n.Like(0), losses), total(ignored.Where(n.Like(0), weights.Take(0, class))))
	}, n, t)
}

func (s settings) smooth(losses, costs node) node {
	if s.smoothing == 0 {
		return losses
	}
	return losses.Mul(costs.Like(1 - s.smoothing)).Add(costs.Mean(-1).Squeeze(-1).Mul(costs.Like(s.smoothing)))
}

package tensorflow

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func relu6(c call) *graph.Node { return c.Arg(0).Clamp(0, 6) }

func elu(c call) *graph.Node { return c.Arg(0).ELU(1) }

func selu(c call) *graph.Node {
	const alpha, scale = 1.6732632423543772, 1.0507009873554805
	x := c.Arg(0)
	return x.ELU(alpha).Mul(x.Like(scale))
}

func leakyRelu(c call) *graph.Node {
	x := c.Arg(0)
	return x.LeakyReLU(x.Like(c.float("alpha", 0.2)))
}

func softsign(c call) *graph.Node {
	x := c.Arg(0)
	return x.Div(x.Unary(op.Abs).Add(x.Like(1)))
}

func softmax(c call) *graph.Node { return c.Arg(0).Softmax(-1) }

func logSoftmax(c call) *graph.Node { return c.Arg(0).LogSoftmax(-1) }

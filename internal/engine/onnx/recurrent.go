package onnx

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
)

// mostSteps bounds a sequence, as each of its steps is nodes of its own.
const mostSteps = 1 << 13

// A pass is one direction of a recurrent layer.
type pass struct {
	call
	index, directions, hidden int
	backward                  bool
	curves                    []curve
	recurrence                *graph.Node // [hidden, gates*hidden]
	inputBias, stateBias      *graph.Node
}

// recur translates a layer of so many gates and states, with these curves unless it names others. For each pass,
// start returns what to add to the product of the input, and the cell.
func (c call) recur(gates, states int, curves []string, start func(pass) (*graph.Node, cell)) *graph.Node {
	x, direction := c.timeFirst(c.Arg(0)), c.choice("direction", "forward", "reverse", "bidirectional")
	p := pass{call: c, directions: 1, hidden: c.int("hidden_size", c.Arg(2).Size(2))}
	if direction == "bidirectional" {
		p.directions = 2
	}
	steps, batch, width, all := x.Size(0), x.Size(1), gates*p.hidden, c.curves(slices.Repeat(curves, p.directions))
	if x.Rank() != 3 || steps < 1 || steps > mostSteps {
		return c.Failf("its input must have three axes and 1 to %d steps, and is %v", mostSteps, c.Arg(0).Type)
	}
	results := make([][]*graph.Node, 1+states)
	for p.index = range p.directions {
		p.backward, p.curves = direction == "reverse" || p.index == 1, all[p.index*len(curves):]
		p.recurrence = p.own(2, width, p.hidden).Transpose(1, 0)
		biases := p.own(3, 2*width)
		p.inputBias, p.stateBias = p.part(biases, 0, gates), p.part(biases, gates, gates)
		bias, step := start(p)
		products := x.Reshape(steps*batch, x.Size(2)).MatMul(p.own(1, width, x.Size(2)).Transpose(1, 0)).Add(bias)
		first := make(state, states)
		for i := range first {
			first[i] = p.own(5+i, batch, p.hidden)
		}
		if failed := graph.Failed(products, p.recurrence, c.Arg(1), c.Arg(2)); failed != nil {
			return failed
		}
		for i, result := range p.unroll(products.Reshape(steps, batch, width), first, step) {
			results[i] = append(results[i], result)
		}
	}
	outputs := []*graph.Node{graph.Stack(1, results[0]...)}
	if c.flag("layout") {
		outputs[0] = outputs[0].Transpose(2, 0, 1, 3)
	}
	for _, last := range results[1:] {
		outputs = append(outputs, c.timeFirst(graph.Stack(0, last...)))
	}
	return c.Several(outputs...)
}

// unroll returns the outputs of all steps, and then the last state. Beyond the length of its sequence,
// an output is zero and the state stands still.
func (p pass) unroll(products *graph.Node, s state, step cell) []*graph.Node {
	outputs := make([]*graph.Node, products.Size(0))
	for t := range outputs {
		if p.backward {
			t = len(outputs) - 1 - t
		}
		next := step(products.Slice(0, t, 1, 1).Squeeze(0), s)
		outputs[t] = next[0]
		if p.Has(4) {
			lengths := p.Arg(4).Reshape(products.Size(1), 1)
			running := lengths.Like(float64(t)).Less(lengths)
			outputs[t] = running.Where(next[0], products.Like(0))
			for i := range next {
				next[i] = running.Where(next[i], s[i])
			}
		}
		s = next
	}
	return append([]*graph.Node{graph.Stack(0, outputs...)}, s...)
}

// timeFirst converts either way between the layout of the call and that in which the batch is the second axis.
func (c call) timeFirst(x *graph.Node) *graph.Node {
	if c.flag("layout") {
		return x.SwapAxes(0, 1)
	}
	return x
}

// own returns this direction's share of input i, which has the given shape. It is zeros if it is omitted.
func (p pass) own(i int, shape ...int) *graph.Node {
	if !p.Has(i) {
		return p.Arg(0).Like(0).Broadcast(shape...)
	}
	x := p.Arg(i)
	if i == 5 || i == 6 { // the first state
		x = p.timeFirst(x)
	}
	if !slices.Equal(x.Shape, append([]int{p.directions}, shape...)) {
		return p.Failf("its input %d, %v, does not hold %v for each of %d directions",
			i, p.Arg(i).Type, shape, p.directions)
	}
	return x.Slice(0, p.index, 1, 1).Squeeze(0)
}

// part returns some consecutive gates of the last axis.
func (p pass) part(x *graph.Node, first, count int) *graph.Node {
	return x.Slice(-1, first*p.hidden, count*p.hidden, 1)
}

// gate applies curve i, after clipping.
func (p pass) gate(i int, x *graph.Node) *graph.Node {
	if p.given("clip") {
		x = x.Clamp(-p.float("clip", 0), p.float("clip", 0))
	}
	return p.curves[i](x)
}

func (c call) curves(names []string) []curve {
	if named := c.attributes["activations"].texts; len(named) >= len(names) {
		names = named
	} else if len(named) > 0 {
		c.Failf("it needs %d activations, not %v", len(names), named)
	}
	alphas := parameters(c.attributes["activation_alpha"].floats)
	betas := parameters(c.attributes["activation_beta"].floats)
	curves := make([]curve, len(names))
	for i, name := range names {
		curves[i] = c.curve(name, &alphas, &betas)
	}
	return curves
}

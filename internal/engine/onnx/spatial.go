package onnx

import "github.com/weft/weft/internal/engine/graph"

func conv(c call) *graph.Node {
	if x, weights := c.Arg(0), c.Arg(1); x.Rank() == 5 && weights.Rank() == 5 {
		return c.convVolume(x, weights)
	}
	return c.plane().conv(c.Arg(1), c.Optional(2))
}

func (p plane) conv(weights, bias *graph.Node) *graph.Node {
	weights = p.lift(weights)
	w := p.window(weights)
	return p.lower(p.x.Conv(weights, bias, w, p.border(w), p.int("group", 1)))
}

func convTranspose(c call) *graph.Node {
	if x, weights := c.Arg(0), c.Arg(1); x.Rank() == 5 && weights.Rank() == 5 {
		return c.convTransposeVolume(x, weights)
	}
	return c.plane().convTranspose(c.Arg(1), c.Optional(2), c.int("group", 1))
}

func (p plane) convTranspose(weights, bias *graph.Node, groups int) *graph.Node {
	weights = p.lift(weights) // [C,H,W,O/groups]
	w := p.window(weights)
	if groups < 1 || weights.Size(0)%groups != 0 {
		return p.Failf("the weights %v do not make %d groups", p.Arg(1).Type, groups)
	}
	inputs, outputs := weights.Size(0)/groups, weights.Size(3)
	weights = weights.Reshape(groups, inputs, w.Size[0], w.Size[1], outputs).
		SwapAxes(1, 4).
		Reshape(groups*outputs, w.Size[0], w.Size[1], inputs)

	border, extra, mode := p.border(w), p.pair("output_padding", 0), p.autoPad()
	for i, stride := range w.Stride {
		size := p.x.Size(1+i) * stride
		if p.given("output_shape") {
			size = p.pair("output_shape", 1)[i]
		}
		if p.given("output_shape") || mode == sameUpper || mode == sameLower {
			total := (p.x.Size(1+i)-1)*stride + extra[i] + span(w, i) - size
			border.Before[i] = max(total, 0) / 2
			if mode != sameUpper {
				border.Before[i] = max(total, 0) - border.Before[i]
			}
			border.After[i] = total - border.Before[i]
		}
		border.After[i] -= extra[i]
	}
	return p.lower(p.x.ConvTranspose(weights, bias, w, border, groups))
}

func depthToSpace(c call) *graph.Node {
	x, block, groups := c.Arg(0), c.required("blocksize"), 1
	if c.choice("mode", "DCR", "CRD") == "CRD" && block > 0 {
		groups = x.Size(1) / block / block
	}
	return x.ChannelsLast().DepthToSpace([2]int{block, block}, groups).ChannelsFirst()
}

func spaceToDepth(c call) *graph.Node {
	block := c.required("blocksize")
	return c.Arg(0).ChannelsLast().SpaceToDepth([2]int{block, block}).ChannelsFirst()
}

package onnx

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
)

func scan(c call) *graph.Node {
	if c.opset >= 9 {
		return c.Several(c.scan(c.All(), "scan_input_directions")...)
	}
	// At first, every value had a batch axis.
	if c.Has(0) {
		return c.Failf("sequence_lens is %w", graph.ErrUnsupported)
	}
	var batches [][]*graph.Node
	for i := range c.Arg(1).Size(0) {
		args := c.argsFrom(1)
		for j, arg := range args {
			args[j] = at(arg, 0, i)
		}
		outputs := c.scan(args, "directions")
		if outputs == nil {
			return c.Several()
		}
		batches = append(batches, outputs)
	}
	var outputs []*graph.Node
	for j := 0; batches != nil && j < len(batches[0]); j++ {
		parts := make([]*graph.Node, len(batches))
		for i := range parts {
			parts[i] = batches[i][j]
		}
		outputs = append(outputs, stack(0, parts))
	}
	return c.Several(outputs...)
}

// scan returns nil if it fails. Its last arguments are scanned, and the others carried.
func (c call) scan(args []*graph.Node, directionsName string) []*graph.Node {
	count := c.required("num_scan_inputs")
	if count < 1 || count > len(args) || graph.Failed(args...) != nil {
		c.Failf("it has no %d tensors to scan", count)
		return nil
	}
	scanned := args[len(args)-count:]
	axes, backward := c.each("scan_input_axes", count), c.each(directionsName, count)
	trips := scanned[0].Size(axes[0])
	for i, x := range scanned {
		if x.Size(axes[i]) != trips || trips < 1 || trips > mostTrips {
			c.Failf("it needs one length from 1 to %d, and has axis %d of %v", mostTrips, axes[i], x.Type)
			return nil
		}
	}
	u, ok := c.unroll(args[:len(args)-count], 0)
	if !ok {
		return nil
	}
	for trip := range trips {
		inputs := slices.Clone(u.carried)
		for i, x := range scanned {
			position := trip
			if backward[i] != 0 {
				position = trips - 1 - trip
			}
			inputs = append(inputs, at(x, axes[i], position))
		}
		outputs := c.Run("body", inputs...)
		if outputs == nil {
			return nil
		}
		u.add(outputs)
	}
	axes, backward = c.each("scan_output_axes", len(u.given)), c.each("scan_output_directions", len(u.given))
	for i, given := range u.given {
		if backward[i] != 0 {
			slices.Reverse(given)
		}
		u.carried = append(u.carried, stack(axes[i], given))
	}
	return u.carried
}

// each returns an attribute of count integers, which are zero if it is absent.
func (c call) each(name string, count int) []int {
	values := c.ints(name)
	if len(values) == count {
		return values
	}
	if values != nil {
		c.Failf("its attribute %q must be %d integers", name, count)
	}
	return make([]int, count)
}

// at picks one position along an axis, which it removes.
func at(x *graph.Node, axis, position int) *graph.Node {
	return x.Slice(axis, position, 1, 1).Squeeze(axis)
}

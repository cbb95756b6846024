package engine

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
)

// traceCounted is Trace, for inputs that have counted axes. If the model can carry the counts, so do its outputs, and
// one program serves every count. If not, it is traced for the exact sizes, and so again for each count.
// That trace also gives any error, in terms of the sizes that were really asked for.
func traceCounted(m *graph.Model, inputs []*graph.Node, options Options) ([]*graph.Node, error) {
	if mayCarryCounts(m, inputs, options) {
		outputs, err := m.Trace(inputs)
		cannotLeave := func(n *graph.Node) bool { return n.Padded(n.Shape...).Err != nil }
		if err == nil && !slices.ContainsFunc(outputs, cannotLeave) {
			return outputs, nil
		}
	}
	exact := make([]*graph.Node, len(inputs))
	for i, n := range inputs {
		exact[i] = n.Exact()
	}
	return Trace(m, exact, options)
}

// mayCarryCounts reports whether the model leaves each counted axis open, and no runtime would take it whole.
func mayCarryCounts(m *graph.Model, inputs []*graph.Node, options Options) bool {
	devices, err := device.Open(options.Device)
	if err != nil || len(inputs) != len(m.Inputs) {
		return false
	}
	if _, takesModels := devices[0].(device.Runtime); takesModels {
		return false
	}
	for i, port := range m.Inputs {
		for axis, size := range port.Shape {
			if size != array.Open && !inputs[i].SizeOf(axis).IsFixed() {
				return false
			}
		}
	}
	return true
}

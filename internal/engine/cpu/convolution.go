package cpu

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// fewChannels is the most that a convolution reads from separate planes, as a first layer does from its picture.
// More would evict each other from the cache.
const fewChannels = 16

// convolution is a product whose rows are the pixels of the result, and whose taps are all that is under the window.
func (s *selector) convolution(l layer) *task {
	conv := l.core.Op.(op.Conv)
	t := &task{KernelTime: describeConv("conv", l), writes: contiguousRows}
	if conv.Size == [2]int{1, 1} {
		t.Name = "pointwise"
	}
	choice := s.tunable(t)
	var channels []sourceChannel
	t.args, channels = s.convolutionInput(l.core.Args[0])
	sources := len(t.args)
	if l.residual != nil {
		t.args = append(t.args, argument{l.residual, contiguousRows})
	}
	t.build = func(out value, args []value) step {
		c := s.planConvolution(l, out, args[:sources], args[len(args)-1], channels, choice.Tiling)
		return step{parts: c.parts(), run: func(m *memory, first, end int) {
			c.run(m.floats(&out), m.floats(&c.in), residualAt(c.epilogue, m, &c.residual, 0), first, end)
		}}
	}
	t.byRows = &byRows{window: conv.Window, chaining: choice.Chaining, readsRing: conv.Size[0] == 1 && sources == 1}
	t.byRows.build = func(out value, args []value, fromRing bool) rowKernel {
		residual := args[len(args)-1]
		residualRow := residual.with(residual.Slice(1, 0, 1, 1))
		c := s.planConvolution(l, out, args[:sources], residualRow, channels, choice.Tiling)
		return func(m *memory, out, in []float32, y int) {
			if !fromRing {
				in = m.floats(&c.in)[y*conv.Stride[0]*c.in.Stride[1]:]
			}
			c.run(out, in, residualAt(c.epilogue, m, &c.residual, y*residual.Stride[1]), 0, c.parts())
		}
	}
	return t
}

// A plannedConvolution has a product for each group.
type plannedConvolution struct {
	epilogue     kernel.Epilogue
	in, residual value // without a residual, that is some argument, and is not read
	products     []*kernel.Product
	panels       kernel.Panels
	packed       *packed
}

func (s *selector) planConvolution(
	l layer, out value, sources []value, residual value, channels []sourceChannel, tiling kernel.Tiling,
) *plannedConvolution {
	conv, weights, bias := l.core.Op.(op.Conv), floatsOf(l.core.Args[1]), floatsOf(l.core.Args[2])
	in, offsets := channelOffsets(sources, channels)
	rows := s.rowTable(conv.Corners(in.View, out.Shape()), out, residual, l.Epilogue)
	depth, columns := len(channels)/conv.Groups, out.Size[3]/conv.Groups
	panels := kernel.NewPanels(kernel.Floats, conv.Size[0]*conv.Size[1]*depth, columns, tiling)
	c := &plannedConvolution{epilogue: l.Epilogue, in: in, residual: residual, panels: panels}
	for g := range conv.Groups {
		ownTaps := taps(conv.Taps(in.View), offsets[g*depth:][:depth])
		c.products = append(c.products, kernel.NewProduct(rows, ownTaps, panels, l.Epilogue))
	}
	c.packed = pack("conv", panels, conv.Groups, array.Bytes(weights), array.Bytes(bias), func(packed []float32) {
		for g := range conv.Groups {
			panels.Pack(packed[g*panels.Len():], weights[g*columns*panels.Depth:], 1, panels.Depth, bias[g*columns:])
		}
	})
	return c
}

func (c *plannedConvolution) parts() int { return len(c.products) * c.products[0].Parts() }

// run computes the parts from first up to end. They count those of the first group, then of the second, and so on.
func (c *plannedConvolution) run(out, in, residual []float32, first, end int) {
	each := c.products[0].Parts()
	for g := first / each; g*each < end; g++ {
		column := g * c.panels.Columns
		weights := c.packed.values[g*c.panels.Len():]
		ownResidual := residual[min(column, len(residual)):]
		ownFirst, ownEnd := max(first-g*each, 0), min(end-g*each, each)
		c.products[g].Run(out[column:], in, ownResidual, weights, ownFirst, ownEnd)
	}
}

// convolutionInput returns the nodes to read, and where in them each of x's channels is. Shuffled channels are read
// where they were computed if one table of rows serves all those nodes: that is, if they have one shape.
func (s *selector) convolutionInput(x *graph.Node) ([]argument, []sourceChannel) {
	sources, channels := numberSources(s.shuffles.Of(x))
	differs := func(n *graph.Node) bool { return !n.Type.Equal(sources[0].Type) }
	if sources == nil || slices.ContainsFunc(sources, differs) {
		sources, channels = numberSources(passes.OwnChannels(x))
	}
	switch {
	case len(sources) > 1:
		return arguments(inArena, sources...), channels
	case len(channels) <= fewChannels:
		return arguments(forward, sources...), channels
	default:
		return arguments(contiguousRows, sources...), channels
	}
}

// channelOffsets returns the source that lies first in memory, and the offset of each channel from its pixels.
func channelOffsets(sources []value, channels []sourceChannel) (first value, offsets []int) {
	place := func(v value) int { return v.buffer.start/4 + v.Offset }
	first = slices.MinFunc(sources, func(a, b value) int { return place(a) - place(b) })
	for _, c := range channels {
		offsets = append(offsets, place(sources[c.source])-place(first)+c.channel*sources[c.source].Stride[3])
	}
	return first, offsets
}

// taps returns the offset of each channel of each pixel under a window, from the window's corner.
func taps(window array.View, channels []int) (all []int32) {
	for pixel := range window.Shape().Len() {
		at := window.At(pixel)
		for _, channel := range channels {
			all = append(all, int32(at+channel))
		}
	}
	return all
}

// rowTable returns where each row starts. The last axis of starts has size 1; those of the values are their columns.
func (s *selector) rowTable(starts array.View, out, residual value, e kernel.Epilogue) *kernel.Rows {
	if e.When == kernel.NoResidual {
		residual = out
	}
	key := [3]array.View{starts, out.View, residual.View}
	for i, view := range key {
		key[i] = out.with(view.Slice(view.Rank-1, 0, 1, 1)).View
		key[i].Offset = 0
	}
	if s.rows[key] == nil {
		table, loop := make([]kernel.Row, 0, key[0].Shape().Len()), array.NewLoop(key[:]...)
		for at := range loop.All() {
			table = append(table, kernel.Row{In: int32(at[0]), Out: int32(at[1]), Residual: int32(at[2])})
		}
		s.rows[key] = kernel.NewRows(table)
	}
	return s.rows[key]
}

func describeConv(name string, l layer) KernelTime {
	conv, _ := convOf(l.core)
	window := fmt.Sprintf("%dx%d/%d", conv.Size[0], conv.Size[1], conv.Stride[1])
	detail := fmt.Sprintf("%s %d to %v%v", window, l.core.Args[0].Shape[3], l.core.Shape, l.Epilogue)
	return KernelTime{Name: name, Detail: detail, FLOPs: l.core.FLOPs()}
}

// floatsOf returns the elements of a float32 constant, or nil for no node.
func floatsOf(n *graph.Node) []float32 {
	if n == nil {
		return nil
	}
	constant, _ := n.Value()
	return array.As[float32](constant.Data)
}

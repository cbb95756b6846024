package cpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// widenFactors turns the bytes of each integer product into words, unless the instruction set multiplies bytes exactly
// and the weights fit them. A depthwise layer always reads bytes.
func widenFactors(g graph.Graph) graph.Graph {
	words := map[*graph.Node]*graph.Node{}
	return g.Map(func(_, n *graph.Node) *graph.Node {
		if !n.IsIntegerProduct() || isDepthwise(n) || n.Args[1].DType == array.Int8 && kernel.MultipliesBytes() {
			return n
		}
		return graph.Apply(n.Op, asWords(n.Args[0], words), n.Args[1])
	})
}

// asWords casts before any padding or transposing, so that the words are written straight into their place.
func asWords(n *graph.Node, done map[*graph.Node]*graph.Node) *graph.Node {
	if done[n] != nil {
		return done[n]
	}
	switch n.Op.(type) {
	case op.Pad:
		done[n] = graph.Apply(n.Op, asWords(n.Args[0], done), n.Args[1].Cast(array.Int16))
	case op.Transpose, op.Reshape:
		done[n] = graph.Apply(n.Op, asWords(n.Args[0], done))
	default:
		done[n] = n.Cast(array.Int16)
	}
	return done[n]
}

// An integerProduct is a convolution or matrix product of bytes, seen as one matrix of weights for each group.
type integerProduct struct {
	layer
	factors                kernel.Factors
	groups, depth, columns int
	// Weight [k][j] lies at k*rowStride + j*columnStride, where j counts the columns of all groups.
	rowStride, columnStride int
}

func newIntegerProduct(l layer) integerProduct {
	p := integerProduct{layer: l, factors: kernel.Bytes, groups: 1, columns: l.core.Size(-1)}
	p.depth = l.core.Args[1].Len() / p.columns
	p.rowStride, p.columnStride = p.columns, 1
	if conv, isConv := convOf(l.core); isConv {
		p.groups, p.columns = conv.Groups, p.columns/conv.Groups
		p.rowStride, p.columnStride = 1, p.depth
	}
	if l.core.Args[0].DType == array.Int16 {
		p.factors = kernel.Words
	}
	return p
}

// integerProduct is the task for a layer whose core is an IntegerConv or an IntegerMatMul. It is nil if a row is shorter
// than a step of the kernel.
func (s *selector) integerProduct(l layer) *task {
	p := newIntegerProduct(l)
	if p.depth < p.factors.PerStep() {
		return nil
	}
	t := &task{KernelTime: p.describe(), writes: contiguousRows, args: []argument{p.input()}}
	tiling := s.tunable(t).Tiling
	t.args = append(t.args, l.scalingArguments()...)
	if l.residual != nil {
		t.args = append(t.args, argument{l.residual, contiguousRows})
	}
	t.build = func(out value, args []value) step {
		in, residual, scaler := args[0], args[len(args)-1], l.newScaler(args[1], args[2])
		starts, offsets := p.geometry(in, out)
		taps, slots := groupTaps(offsets, p.factors.PerStep())
		panels := kernel.NewPanels(p.factors, len(taps), p.columns, tiling)
		product, packed := kernel.NewProduct(s.rowTable(starts, out, residual, l.Epilogue), taps, panels, l.Epilogue), p.pack(panels, slots)

		inSize, outSize, each := p.factors.Size(), l.resultSize(), product.Parts()
		groupStride, columns := l.core.Args[0].Size(-1)/p.groups*in.Stride[in.Rank-1], p.columns
		epilogue := l.Epilogue
		return step{parts: p.groups * each, run: func(m *memory, first, end int) {
			for g := first / each; g*each < end; g++ {
				column := g * columns
				product.RunScaled(
					m.elements(&out, outSize)[column*outSize:], m.elements(&in, inSize)[g*groupStride*inSize:],
					residualAt(epilogue, m, &residual, column), packed.values[g*panels.Len():], scaler.in(m).From(column),
					max(first-g*each, 0), min(end-g*each, each))
			}
		}}
	}
	return t
}

func (p integerProduct) describe() KernelTime {
	conv, isConv := convOf(p.core)
	if !isConv {
		return describeMatMul("integer matmul", p.layer)
	}
	if conv.Size == [2]int{1, 1} {
		return describeConv("integer pointwise", p.layer)
	}
	return describeConv("integer conv", p.layer)
}

// input says how the bytes must lie. A step reads neighbouring elements, and never leaves the span of a row's own, so
// that span must be at least a step. It is if the channels are that many, or if no element of the row repeats.
func (p integerProduct) input() argument {
	x := p.core.Args[0]
	if x.Size(-1)/p.groups >= p.factors.PerStep() && x.Size(-1) > planarChannels {
		return argument{x, contiguousRows}
	}
	source := x
	if _, transposed := x.Op.(op.Transpose); transposed {
		source = x.Args[0]
	}
	if _, mayRepeat := source.Op.(op.Viewer); mayRepeat {
		return argument{x, dense}
	}
	return argument{x, forward}
}

// planarChannels is the most that an integer convolution reads from separate planes, as a first layer does from its
// picture. Its steps then run along the window's rows, and are part empty.
const planarChannels = 3

// geometry returns where each row starts, and where each of its elements lies from there, for the first group.
func (p integerProduct) geometry(in, out value) (starts array.View, offsets []int32) {
	last := in.Rank - 1
	channels := make([]int, in.Size[last]/p.groups)
	for c := range channels {
		channels[c] = c * in.Stride[last]
	}
	if conv, isConv := convOf(p.core); isConv {
		return conv.Corners(in.View, out.Shape()), taps(conv.Taps(in.View), channels)
	}
	return in.Slice(last, 0, 1, 1), taps(array.View{}, channels)
}

// groupTaps covers a row's elements with steps of so many neighbours. It returns where each step starts, and for each
// element, which place of which step it has. A place that no element has gets a weight of zero.
//
// For the offsets 0 1 2, 10 11 12 and steps of four, the steps start at 0 and 9, and the slots are 0 1 2, 5 6 7.
func groupTaps(offsets []int32, perStep int) (steps, slots []int32) {
	order := inOrder(len(offsets))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(offsets[a], offsets[b]) })
	width, last := int32(perStep), offsets[order[len(order)-1]]
	slots = make([]int32, len(offsets))
	for i, k := range order {
		offset := offsets[k]
		if i == 0 || offset >= steps[len(steps)-1]+width || offset == offsets[order[i-1]] {
			steps = append(steps, min(offset, last+1-width))
		}
		slots[k] = int32(len(steps)-1)*width + offset - steps[len(steps)-1]
	}
	return steps, slots
}

// pack lays out each group's weights, by the slots that groupTaps has given their rows.
func (p integerProduct) pack(panels kernel.Panels, slots []int32) *packed {
	weights, _ := p.core.Args[1].Value()
	kind := fmt.Sprint("integers ", weights.DType, p.rowStride)
	return pack(kind, panels, p.groups, weights.Data, array.Bytes(slots), func(packed []float32) {
		matrix := make([]float32, p.columns*panels.Depth) // transposed, with a step's weights in each element
		for g := range p.groups {
			first := g * p.columns * p.columnStride
			switch bytes := array.Bytes(matrix); {
			case p.factors == kernel.Bytes:
				spread(p, array.As[int8](bytes), array.As[int8](weights.Data)[first:], slots)
			case weights.DType == array.Int8:
				spread(p, array.As[int16](bytes), array.As[int8](weights.Data)[first:], slots)
			default:
				spread(p, array.As[int16](bytes), array.As[int16](weights.Data)[first:], slots)
			}
			panels.Pack(packed[g*panels.Len():], matrix, 1, panels.Depth, nil)
		}
	})
}

// spread puts each column's weights into their slots.
func spread[To, From int8 | int16](p integerProduct, matrix []To, weights []From, slots []int32) {
	height := len(matrix) / p.columns
	for j := range p.columns {
		to, from := matrix[j*height:], weights[j*p.columnStride:]
		for k, slot := range slots {
			to[slot] = To(from[k*p.rowStride])
		}
	}
}

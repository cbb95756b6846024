package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/op"
)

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

// integerProduct is the task for a layer whose core is an IntegerConv or an IntegerMatMul.
// It is nil if a row is shorter than a step of the kernel.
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
		product := kernel.NewProduct(s.rowTable(starts, out, residual, l.Epilogue), taps, panels, l.Epilogue)
		packed := p.pack(panels, slots)

		inSize, outSize, each := p.factors.Size(), l.ResultSize(), product.Parts()
		groupStride, columns := l.core.Args[0].Size(-1)/p.groups*in.Stride[in.Rank-1], p.columns
		epilogue := l.Epilogue
		return step{parts: p.groups * each, run: func(m *memory, first, end int) {
			for g := first / each; g*each < end; g++ {
				column := g * columns
				product.RunScaled(
					m.elements(&out, outSize)[column*outSize:], m.elements(&in, inSize)[g*groupStride*inSize:],
					residualAt(epilogue, m, &residual, column),
					packed.values[g*panels.Len():], scaler.in(m).From(column),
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

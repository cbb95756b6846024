package cpu

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A formula is element-wise operations, and reductions along one axis, that run together a tile at a time.
// What passes between them stays in the first-level cache. Softmax and normalisation are formulas.
//
// It grows backwards from its result, and takes in each argument that nothing else reads. Those nodes are its terms,
// and the values that they read from memory are its operands. A term is thin if it has size 1 along the reduced axis.
// For a softmax of [8,100] along axis 1, the terms are Div, Reduce(Add), Exp, Sub and Reduce(Max). The two reductions
// are thin, with the shape [8,1], and the operands are the input and the result.
type formula struct {
	*selector
	shape     array.Shape // of its terms; the thin ones have size 1 along the axis
	axis      int         // or noAxis
	terms     map[*graph.Node]term
	reads     map[*graph.Node]int // how many of a node's uses are the terms'
	operands  int                 // at most
	registers map[*graph.Node]int
	args      []argument
	names     []string
	code      code
}

const noAxis = -1

func (s *selector) formula(n *graph.Node) *task {
	f := &formula{
		selector: s, shape: n.Shape, axis: noAxis, operands: 1,
		terms: map[*graph.Node]term{}, reads: map[*graph.Node]int{}, registers: map[*graph.Node]int{},
	}
	if !f.write(n) {
		return nil
	}
	shape, axis, code, bands := f.shape, f.axis, f.code, 1
	if shape.Len() >= 2*largeTile {
		bands = max(s.Threads, 1)
	}
	t := &task{KernelTime: named(f.names[0]), writes: forward, args: f.args}
	if len(f.names) > 1 {
		t.KernelTime = KernelTime{Name: "formula", Detail: shape.String() + " " + strings.Join(f.names, ", ")}
	}
	count, scratchLen := len(f.args), code.assignSlots(shape, axis)
	t.scratch = bands * scratchLen
	t.build = func(out value, args []value) step {
		operands := append([]value{out}, args[:count]...)
		for i, v := range operands {
			operands[i] = v.filling(shape)
		}
		return code.step(operands, axis, args[len(args)-1], bands, scratchLen)
	}
	return t
}

// write writes the code that computes and stores n, and reports whether a formula can.
func (f *formula) write(n *graph.Node) bool {
	quantized, kind := n, kernel.Quantize
	if widensBytes(n) && f.uses[n.Args[0]] == 1 && f.layer(n.Args[0]) == nil {
		quantized, kind = n.Args[0], kernel.QuantizeToWords
	}
	switch {
	case quantized.QuantizesToBytes():
		x := quantized.Args[0]
		f.operands += 2 + operandsOf(x)
		f.reads[x]++
		f.takeIfAlone(x)
		r := f.register(x)
		i := f.conversion(quantize, kind, quantized)
		i.x, i.y, i.dtype, i.thin = r, r, n.DType, f.code[r].thin
		f.code.add(i)
	case n.DequantizesBytes() || f.take(n):
		f.code.store(f.register(n), n.DType)
	default:
		return false
	}
	return true
}

// operandsOf returns the most operands that loading n takes.
func operandsOf(n *graph.Node) int {
	if n.DequantizesBytes() {
		return len(n.Args)
	}
	return 1
}

// take makes n a term if it can be one, and then those of its arguments that nobody else needs.
func (f *formula) take(n *graph.Node) bool {
	t, ok := f.termOf(n)
	operands := f.operands
	for _, arg := range t.args {
		operands += operandsOf(arg)
	}
	if !ok || operands > mostOperands || !f.fits(n) {
		return false
	}
	f.terms[n], f.operands = t, operands
	for i, arg := range t.args {
		f.reads[arg]++
		if i == 0 {
			f.reads[arg] += t.moreUses
		}
	}
	for _, arg := range t.args {
		f.takeIfAlone(arg)
	}
	return true
}

// takeIfAlone takes n if only the formula's terms read it, and no better kernel computes it.
func (f *formula) takeIfAlone(n *graph.Node) {
	_, taken := f.terms[n]
	inFloats := n.DType == array.Float32 || isComparison(n)
	if !taken && f.reads[n] >= f.uses[n] && inFloats && f.sample(n) == nil && f.layer(n) == nil {
		f.take(n)
	}
}

// fits reports whether n has the formula's shape, or is thin. The first thin node settles the axis.
func (f *formula) fits(n *graph.Node) bool {
	shape, axis := f.shape, f.axis
	if r, reduces := n.Op.(op.Reduce); reduces {
		if axis == noAxis && slices.Equal(n.Shape, shape) { // all the terms so far turn out to be thin
			shape = n.Args[0].Shape
		}
		if axis != noAxis && axis != r.Axis || !slices.Equal(n.Args[0].Shape, shape) {
			return false
		}
		axis = r.Axis
	}
	for i, size := range n.Shape {
		if size == shape[i] {
			continue
		}
		if axis != noAxis && axis != i {
			return false
		}
		axis = i
	}
	f.shape, f.axis = shape, axis
	return true
}

// register writes the code that computes or loads n, unless that is done.
func (f *formula) register(n *graph.Node) int {
	r, done := f.registers[n]
	if done {
		return r
	}
	thin := f.axis != noAxis && n.Shape[f.axis] == 1
	t, isTerm := f.terms[n]
	switch {
	case isTerm:
		var args [3]int
		for i, arg := range t.args {
			args[i] = f.register(arg)
		}
		r = t.write(&f.code, args, thin)
		f.names = append(f.names, cmp.Or(t.name, op.Name(n.Op)))
	case n.DequantizesBytes() && n.Len() == f.shape.Len(): // whoever else needs it, as bytes are quicker to read
		i := f.conversion(dequantize, kernel.Dequantize, n)
		i.operand, i.x, i.y = f.operand(n.Args[0]), len(f.code), len(f.code)
		r = f.code.add(i)
	default:
		r = f.code.load(f.operand(n), n.DType, thin)
		f.code[r].repeated = f.repeatsShortRow(n)
	}
	f.registers[n] = r
	return r
}

// shortRow is the longest row on which a kernel spends about as long starting as computing.
const shortRow = 64

// repeatsShortRow reports whether n has an element for each of a few channels, which many pixels share.
func (f *formula) repeatsShortRow(n *graph.Node) bool {
	channels := n.Size(-1)
	isShort := channels >= kernel.ShortestRow && channels <= shortRow
	return isShort && f.axis == noAxis && n.Len()*2*smallTile/channels <= f.shape.Len() && n.Size(-2) == 1
}

// operand adds n to the task's arguments, and returns its number.
func (f *formula) operand(n *graph.Node) int {
	f.args = append(f.args, argument{n, forward})
	return len(f.args)
}

// conversion begins the instruction for a Quantize or a Dequantize.
func (f *formula) conversion(k kind, conversion kernel.ConversionKind, n *graph.Node) instruction {
	f.names = append(f.names, op.Name(n.Op))
	c := kernel.Conversion{Kind: conversion, HalvesAway: n.Quantization().HalvesAway}
	return instruction{kind: k, conversion: c, scale: f.operand(n.Args[1]), zero: f.operand(n.Args[2])}
}

package tflite

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/translate"
)

// The engine has no complex type. A complex tensor is a bundle of two float32 ones, its real and its imaginary part.
// RFFT2D makes one, the operators that only move elements do so in each part, and three make a real tensor of it.

const complex64Kind = "complex64"

var (
	complexReaders = []string{"COMPLEX_ABS", "IMAG", "REAL"}
	complexMovers  = []string{"EXPAND_DIMS", "RESHAPE", "SLICE", "SQUEEZE", "STRIDED_SLICE", "TRANSPOSE"}
)

// admitComplex returns the operator to use for a node that takes or gives complex values, and marks the node as one
// that does. For any other node it returns f.
func (r *reader) admitComplex(n *translate.Node, f operator) operator {
	givesComplex := len(n.Outputs) == 1 && r.Exotic[n.Outputs[0]] == complex64Kind
	switch {
	case slices.Contains(complexReaders, n.Operator):
		n.Bundles = true
	case givesComplex && n.Operator == "RFFT2D":
		delete(r.Exotic, n.Outputs[0])
	case givesComplex && slices.Contains(complexMovers, n.Operator):
		delete(r.Exotic, n.Outputs[0])
		n.Bundles = true
		return inEachPart(f)
	}
	return f
}

// complexParts returns those of the first input. If that is not complex, the call fails.
func (c call) complexParts() (re, im *graph.Node) {
	parts := c.Parts(0, complex64Kind)
	if parts == nil {
		failure := c.Failf("its input is not complex")
		return failure, failure
	}
	return parts[0], parts[1]
}

func inEachPart(move operator) operator {
	return func(c call) *graph.Node {
		re, im := c.complexParts()
		if re.Err != nil {
			return re
		}
		var moved []*graph.Node
		for _, part := range []*graph.Node{re, im} {
			c.Args[0] = part
			moved = append(moved, move(c))
		}
		return translate.Bundle(complex64Kind, moved...)
	}
}

// rfft2D transforms the last two axes of a real tensor. A spectrogram's first length is 1, which changes nothing.
func rfft2D(c call) *graph.Node {
	x, lengths := c.Arg(0), c.Ints(1)
	if x.DType != array.Float32 || x.Rank() < 2 || len(lengths) != 2 {
		return c.Failf("it takes float32 of two axes or more, and two lengths, not %v and %v", x.Type, lengths)
	}
	const rows, columns, parts = -3, -2, -1
	spectrum := x.Unsqueeze(parts).Transform(columns, graph.Fourier{Length: lengths[1], OneSided: true})
	if lengths[0] != 1 || x.Size(-2) != 1 {
		spectrum = spectrum.Transform(rows, graph.Fourier{Length: lengths[0]})
	}
	re := spectrum.Slice(parts, 0, 1, 1).SqueezeAxes(parts)
	im := spectrum.Slice(parts, 1, 1, 1).SqueezeAxes(parts)
	return translate.Bundle(complex64Kind, re, im)
}

func complexAbs(c call) *graph.Node {
	re, im := c.complexParts()
	return re.Square().Add(im.Square()).Unary(op.Sqrt)
}

func realPart(c call) *graph.Node {
	re, _ := c.complexParts()
	return re
}

func imaginaryPart(c call) *graph.Node {
	_, im := c.complexParts()
	return im
}

package passes

import (
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// multiplyIntegers rewrites a product of dequantised bytes x and quantised weights w. For each column,
//
//	Σ (x - xZero)*xScale * (w - wZero)*wScale  =  (Σ x*(w - wZero) - xZero*Σ(w - wZero)) * xScale*wScale
//
// which is a Dequantize of an integer product, with a zero point and a scale for each column. Those two are constants,
// unless the model quantises dynamically. Then they are a few small operations in each run.
func multiplyIntegers(n *graph.Node) *graph.Node {
	var product op.Op
	var columnAxis int // of the weights
	switch o := n.Op.(type) {
	case op.Conv:
		product = op.IntegerConv{Conv: o}
	case op.MatMul:
		product, columnAxis = op.IntegerMatMul{}, n.Rank()-1
	default:
		return n
	}
	bytes, q, isQuantized := dequantizedBytes(n.Args[0])
	if !isQuantized {
		return n
	}
	weights, scales, ok := integerWeights(n, columnAxis)
	if !ok {
		return n
	}
	zeros := q.Zero.Cast(array.Int32).Mul(columnSums(weights, columnAxis))
	scales = q.Scale.Mul(scales.Reshape(-1)).Broadcast(n.Size(-1))
	y := graph.Apply(product, bytes, weights).Dequantize(graph.Quantization{Scale: scales, Zero: zeros})
	if len(n.Args) > 2 {
		y = shift(y, n.Args[2])
	}
	return y
}

const (
	// minDepth is the bytes that one instruction multiplies. A product of fewer gains nothing.
	minDepth = 4
	// maxDepth is the most products whose sum is sure to fit 32 bits, with room for a bias. Each is at most 255 * 255.
	maxDepth = 1 << 15
	// maxDepthInFloats is the same for a sum that is kept in a float32, as a depthwise layer's is.
	maxDepthInFloats = 1 << 8
)

// integerWeights returns a product's weights less their zero point, and their scale, which may differ between columns.
func integerWeights(product *graph.Node, columnAxis int) (weights, scales *graph.Node, ok bool) {
	w := product.Args[1]
	depth := w.Len() / w.Size(columnAxis)
	limit := maxDepth
	conv, isConv := product.Op.(op.Conv)
	if isConv && conv.Groups > 1 && w.Size(3) == 1 {
		limit = maxDepthInFloats
	}
	isOneMatrix := isConv || depth == w.Size(-2)
	if depth < minDepth || depth > limit || !isOneMatrix {
		return nil, nil, false
	}
	if isConv && w.IsConst() && all(w, equals(1)) { // an average pool
		return w.Cast(array.Int8), w.Like(1), true
	}
	if !w.IsWeights() {
		return nil, nil, false
	}
	isPerColumn := func(x *graph.Node) bool { return x.Len() == x.Size(columnAxis) }
	if !isPerColumn(w.Args[1]) || !isPerColumn(w.Args[2]) {
		return nil, nil, false
	}
	return centred(w.Args[0], w.Args[2], columnAxis), w.Args[1], true
}

var zerosSeed = maphash.MakeSeed()

// centred returns constant bytes less their zero points: as int8 if they all fit, and else as int16.
func centred(stored, zeroPoints *graph.Node, columnAxis int) *graph.Node {
	if stored.DType == array.Int8 && all(zeroPoints, equals(0)) {
		return stored
	}
	bytes, _ := stored.Value()
	zeros, _ := zeroPoints.Value()
	key := fmt.Sprint("centred ", columnAxis, maphash.Bytes(zerosSeed, zeros.Data))
	return stored.Derive(key, func() *graph.Node {
		words := make([]int16, bytes.Len())
		if stored.DType == array.Int8 {
			subtractZeros(words, array.As[int8](bytes.Data), array.As[int8](zeros.Data), columnsOf(stored, columnAxis))
		} else {
			subtractZeros(words, bytes.Data, zeros.Data, columnsOf(stored, columnAxis))
		}
		if slices.Min(words) < math.MinInt8 || slices.Max(words) > math.MaxInt8 {
			return graph.Const(array.Of(words, stored.Shape...))
		}
		narrow := make([]int8, len(words))
		for i, word := range words {
			narrow[i] = int8(word)
		}
		return graph.Const(array.Of(narrow, stored.Shape...))
	})
}

// columns says how weights lie in memory: a run of elements for each of count columns in turn, and then again.
// A convolution's [O,H,W,I] has runs of H*W*I, and a matrix's [K,N] has runs of 1.
type columns struct{ count, run int }

func columnsOf(weights *graph.Node, columnAxis int) columns {
	_, count, run := weights.Shape.Around(columnAxis)
	return columns{count, run}
}

// each visits every element of so many weights, with its column.
func (c columns) each(elements int, visit func(i, column int)) {
	for i := 0; i < elements; {
		for column := range c.count {
			for range c.run {
				visit(i, column)
				i++
			}
		}
	}
}

func subtractZeros[T int8 | uint8](words []int16, weights, zeros []T, layout columns) {
	zeros = slices.Repeat(zeros, layout.count/len(zeros))
	layout.each(len(weights), func(i, column int) { words[i] = int16(weights[i]) - int16(zeros[column]) })
}

// columnSums adds up each column of int8 or int16 weights, as int32.
func columnSums(weights *graph.Node, columnAxis int) *graph.Node {
	return weights.Derive(fmt.Sprint("column sums ", columnAxis), func() *graph.Node {
		values, _ := weights.Value()
		if weights.DType == array.Int8 {
			return sumColumns(array.As[int8](values.Data), columnsOf(weights, columnAxis))
		}
		return sumColumns(array.As[int16](values.Data), columnsOf(weights, columnAxis))
	})
}

func sumColumns[T int8 | int16](weights []T, layout columns) *graph.Node {
	sums := make([]int32, layout.count)
	layout.each(len(weights), func(i, column int) { sums[column] += int32(weights[i]) })
	return graph.Const(array.Of(sums, len(sums)))
}

package kernel

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
)

// A ConversionKind is a function from bytes, or to them.
type ConversionKind int

// The conversions. The generator lists them in the same order.
const (
	Dequantize      ConversionKind = iota // (byte - Zero) * Scale, as a float
	Quantize                              // float / Scale, rounded, plus Zero, as a byte
	QuantizeToWords                       // the same byte, as an int16
	Widen                                 // a byte, as an int16
	LookUp                                // Table[byte]
)

// conversionSizes gives the bytes in an element of the result, and in one of the input.
var conversionSizes = [...]struct{ out, in int }{
	Dequantize: {4, 1}, Quantize: {1, 4}, QuantizeToWords: {2, 4}, Widen: {2, 1}, LookUp: {1, 1},
}

// A Conversion is a ConversionKind with its parameters.
type Conversion struct {
	Kind       ConversionKind
	Scale      float32
	Zero       uint8
	HalvesAway bool // from zero, where they would go to the even neighbour
	Table      *[256]byte
}

// A Block is a Matrix of any type of element. Its strides count elements.
type Block struct {
	Data         []byte
	Down, Across int
}

// cut returns the block with its strides in bytes.
func (b Block) cut(rows, columns, size int) Block {
	length := matrixLen(b.Down, b.Across, rows, columns)
	return Block{within(b.Data, length*size), b.Down * size, b.Across * size}
}

// conversionArgs is a block of elements. Assembly gets only contiguous rows that hold at least a vector.
type conversionArgs struct {
	out, in       Block // with strides in bytes
	rows, columns int
	table         *[256]byte
	halvesAway    int
	scale, zero   float32
	narrowing     Narrowing
}

// Run sets out from in, which it does not overlap.
func (c *Conversion) Run(out, in Block, rows, columns int) {
	set, sizes := active.fitting(columns), conversionSizes[c.Kind]
	if out.Across != 1 || in.Across != 1 {
		set = portable
	}
	if c.Kind == LookUp && c.Table == nil {
		panic("kernel: no table")
	}
	a := conversionArgs{
		out: out.cut(rows, columns, sizes.out), in: in.cut(rows, columns, sizes.in), rows: rows, columns: columns,
		table: c.Table, scale: c.Scale, zero: float32(c.Zero), narrowing: NewNarrowing(c.Zero, 0, math.MaxUint8),
	}
	if c.HalvesAway {
		a.halvesAway = 1
	}
	call(set.convert[c.Kind], &a)
}

func portableConversion(kind ConversionKind) func(conversionArgs) {
	return func(a conversionArgs) {
		for row := range a.rows {
			a.convertRow(kind, a.out.Data[row*a.out.Down:], a.in.Data[row*a.in.Down:])
		}
	}
}

func (a *conversionArgs) convertRow(kind ConversionKind, out, in []byte) {
	sizes := conversionSizes[kind]
	to, from := a.out.Across/sizes.out, a.in.Across/sizes.in
	outWords, outFloats, inFloats := array.As[int16](out), array.As[float32](out), array.As[float32](in)
	for i := range a.columns {
		switch kind {
		case Dequantize:
			outFloats[i*to] = (float32(in[i*from]) - a.zero) * a.scale
		case Quantize:
			out[i*to] = a.quantize(inFloats[i*from])
		case QuantizeToWords:
			outWords[i*to] = int16(a.quantize(inFloats[i*from]))
		case Widen:
			outWords[i*to] = int16(in[i*from])
		case LookUp:
			out[i*to] = a.table[in[i*from]]
		}
	}
}

func (a *conversionArgs) quantize(x float32) byte {
	x /= a.scale
	if a.halvesAway != 0 {
		x = float32(math.Round(float64(x)))
	}
	return a.narrowing.apply(x)
}

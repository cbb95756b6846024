package kernel

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
)

// An Epilogue is what a Product or a Window does to each sum before it stores it: first Activation, then Rescale,
// with a Product's residual added before or after both. A kernel of integers may then narrow the result to a byte.
type Epilogue struct {
	Activation Activation
	Rescale    Activation // Identity or Affine
	When       Residual
	Narrowing  Narrowing
	keepsSums  int
}

// KeepingSums is the epilogue by which a Product of integers stores its sums as int32, and does not scale them.
var KeepingSums = Epilogue{keepsSums: 1}

// A Residual says when a product adds its third operand.
type Residual int

// The residual may be added before the activation, or after it.
const (
	NoResidual Residual = iota
	ResidualBefore
	ResidualAfter
)

func (e *Epilogue) fits(integers bool) bool {
	rescaleFits := e.Rescale.Function == Identity || e.Rescale.Function == Affine
	return e.Activation.Function.FitsEpilogue() && rescaleFits && (integers || !e.Narrows() && e.keepsSums == 0)
}

// Narrows reports whether the results are bytes.
func (e *Epilogue) Narrows() bool { return e.Narrowing.on != 0 }

// ResultSize returns the bytes in an element of the result.
func (e *Epilogue) ResultSize() int {
	if e.Narrows() {
		return 1
	}
	return 4
}

func (e *Epilogue) activate(sum float32) float32 { return e.Rescale.apply(e.Activation.apply(sum)) }

func (e *Epilogue) store(out []byte, i int, result float32) {
	if e.Narrows() {
		out[i] = e.Narrowing.apply(result)
	} else {
		array.As[float32](out)[i] = result
	}
}

func (e Epilogue) String() (text string) {
	if e.When == ResidualBefore {
		text += " +add"
	}
	for _, a := range []Activation{e.Activation, e.Rescale} {
		if a.Function != Identity {
			text += " +" + a.Function.String()
		}
	}
	if e.When == ResidualAfter {
		text += " +add"
	}
	if e.Narrows() {
		text += " +quantize"
	}
	return text
}

// A Narrowing turns a float into a byte. It rounds halves to even, adds a zero point, and saturates. NaN gives the
// least byte. The zero value leaves floats as they are.
type Narrowing struct {
	on              int
	lowest, highest float32 // before the zero point is added
	zeros           uint32  // the zero point, in both halves
	lows            uint32  // the least result, in all four bytes
}

// NewNarrowing returns the narrowing whose results lie from low to high.
func NewNarrowing(zero, low, high uint8) Narrowing {
	return Narrowing{
		on:      1,
		lowest:  float32(low) - float32(zero),
		highest: float32(high) - float32(zero),
		zeros:   uint32(zero) * 0x00010001,
		lows:    uint32(low) * 0x01010101,
	}
}

func (n *Narrowing) apply(x float32) byte {
	if !(x > n.lowest) {
		return byte(n.lows)
	}
	if x > n.highest {
		x = n.highest
	}
	// A float32 of this size has no bits for a fraction, so the sum is rounded, halves to even, into its low bits.
	const rounder = 1.5 * (1 << 23)
	return byte(math.Float32bits(x+rounder)) + byte(n.zeros)
}

// A Scaling turns the sum of integers in column j into a float: (sum - Zeros[j]) * Scales[j] + Biases[j].
// The product is rounded before the bias is added, as in the model. A last bit could tip the next layer's byte.
type Scaling struct {
	Zeros          []int32
	Scales, Biases []float32
}

// From returns the scaling of the columns from one on.
func (s Scaling) From(column int) Scaling {
	return Scaling{s.Zeros[column:], s.Scales[column:], s.Biases[column:]}
}

func (s Scaling) within(columns int) Scaling {
	return Scaling{within(s.Zeros, columns), within(s.Scales, columns), within(s.Biases, columns)}
}

// apply takes a sum less its zero.
func (s *Scaling) apply(centred float32, column int) float32 {
	return float32(centred*s.Scales[column]) + s.Biases[column] // the conversion keeps Go from fusing the two
}

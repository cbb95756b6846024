package main

import (
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
)

const (
	activationType = "struct{Function int; A, B float32}"
	narrowingType  = "struct{on int; lowest, highest float32; zeros, lows uint32}"
	epilogueType   = "struct{Activation, Rescale " + activationType + "; When int; " +
		"Narrowing " + narrowingType + "; keepsSums int}"
	scalingType  = "struct{Zeros, Scales, Biases []byte}"
	matrixType   = "struct{Data []byte; Down, Across int}"
	endingFields = "epilogue " + epilogueType + "; scaling " + scalingType
)

// argTypes mirrors the structs of package kernel. A slice's element type makes no difference here.
var argTypes = map[string]string{
	"rowProductArgs": "out, x, matrix []byte; columns [6]int; xStep, down, depth, lanes int; " +
		"zeros uint32; scale float32",
	"productArgs": "in, out, residual, panel, rows, taps []byte; last, lanes, ahead int; " + endingFields,
	"windowArgs":  "in, out, weights, tiles, taps []byte; channels, inStep, outStep int; " + endingFields,
	"mapArgs":     "out, x, y " + matrixType + "; rows, columns int; activation " + activationType,
	"conversionArgs": "out, in " + matrixType + "; rows, columns int; table *byte; halvesAway int; " +
		"scale, zero float32; narrowing " + narrowingType,
	"sampleArgs": "out, top, bottom [3][]byte; down [3]float32; toRGB [3][4]float32; scale, bias [3]float32; " +
		"taps [3][]byte; groups, fetches, shares []byte; counts, ahead [3]int",
}

// signatureOf returns the type of a loop that takes the named struct, as a.
func signatureOf(args string) string { return "func(a struct{" + argTypes[args] + "})" }

// field returns the place of a part of an argument, such as "in.base", "rows.len" or "toRGB.0.3".
// It is the same on every 64-bit CPU.
func field(c gotypes.Component, path string) operand.Mem {
	for part := range strings.SplitSeq(path, ".") {
		switch index, err := strconv.Atoi(part); {
		case err == nil:
			c = c.Index(index)
		case part == "base":
			c = c.Base()
		case part == "len":
			c = c.Len()
		default:
			c = c.Field(part)
		}
	}
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// The sizes of the tables' entries.
const (
	rowBytes   = 12
	tileBytes  = 8
	fetchBytes = 40
)

// stripVectors mirrors kernel's.
const stripVectors = 6

// shareOne mirrors kernel's.
const shareOne = 1 << 14

// The values of kernel.Residual.
const (
	residualBefore = 1
	residualAfter  = 2
)

// functions lists kernel.Function's constants in order. The first epilogues of them may end a product or a window.
var functions = []string{
	"Identity", "AtLeast", "Clamp", "SiLU", "Leaky", "HardSwish", "Affine",
	"Sigmoid", "Tanh", "Exp", "Sqrt", "Log", "Erf", "Abs", "Floor", "Round",
}

const epilogues = 7

// operators lists kernel.Operator's constants. The first folds of them can reduce a row.
var operators = []string{
	"Add", "Max", "Min", "Mul", "Sub", "Div", "Less", "LessEqual", "Equal", "Keep", "Drop", "Slope",
}

const folds = 4

// conversions lists kernel.ConversionKind's constants.
var conversions = []string{"Dequantize", "Quantize", "QuantizeToWords", "Widen", "LookUp"}

// factors mirrors kernel.Factors.
type factors string

const floats, words, bytes factors = "Floats", "Words", "Bytes"

// size returns the bytes in an element of a product's input.
func (f factors) size() int { return map[factors]int{floats: 4, words: 2, bytes: 1}[f] }

// A windowShape mirrors kernel's.
type windowShape struct {
	span, stride, pixels int
	pools, bytes         bool
}

func windowShapes() (shapes []windowShape) {
	for _, ofBytes := range []bool{false, true} {
		for _, pixels := range []int{1, 5, 6, 7, 8} {
			shapes = append(shapes, windowShape{1, 1, pixels, true, ofBytes}, windowShape{1, 1, pixels, false, ofBytes})
			for _, span := range []int{3, 5} {
				for stride := 1; stride <= 2; stride++ {
					shapes = append(shapes, windowShape{span, stride, pixels, false, ofBytes})
				}
			}
		}
	}
	return shapes
}

// exp2Terms is q, highest power first, in 2^f = 1 + f*q(f). It is a minimax fit for |f| <= 1/2, good to 1e-7.
var exp2Terms = []float32{0.0013272137, 0.009671265, 0.055507068, 0.24022247, 0.693147}

// At these arguments the power of two in splitExp is 0, and infinite.
const expUnderflow, expOverflow = -88.3, 88.7

// Adding expRounder rounds to a whole number, and leaves that, biased as an exponent is, in the low bits.
const expRounder = 1.5*(1<<23) + 127

// erf(x) is x * erfAbove(x²) / erfBelow(x²), a minimax fit good to 2e-8. Past erfLimit it rounds to 1.
var (
	erfAbove = []float32{2.05008315e-06, 0.000284883916, 0.00376565878, 0.0527488521, 0.190407408, 1.12837915}
	erfBelow = []float32{3.80917349e-05, 0.00116254614, 0.0149692998, 0.114109505, 0.502076912, 1}
)

const erfLimit = 3.92

// log(m) is s * logTerms(s²), where s = (m-1)/(m+1): the series of 2*atanh(s).
var logTerms = []float32{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}

// Bits of a float32.
const signBit, leastNormal = 1 << 31, 1 << 23

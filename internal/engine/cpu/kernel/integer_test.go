//go:build unix

package kernel

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine/array"
)

// The integer kernels must match these tests' own arithmetic bit for bit.

// A spread says how integers are drawn from a range.
type spread int

const (
	anywhere spread = iota
	atEitherEnd
	allLowest
	allHighest
	spreads
)

func (r *rig) integer(s spread, low, high int) int {
	switch s {
	case anywhere:
		return low + r.random.IntN(high-low+1)
	case atEitherEnd:
		return []int{low, high}[r.random.IntN(2)]
	case allLowest:
		return low
	}
	return high
}

func integers[T uint8 | int8 | int16 | int32](r *rig, n int, s spread, low, high int) []T {
	values := array.As[T](r.bytes(n * len(array.Bytes(make([]T, 1)))))
	for i := range values {
		values[i] = T(r.integer(s, low, high))
	}
	return values
}

// An ending is what a kernel of integers does with its sums.
type ending struct {
	Scaling
	narrows, keepsSums bool
	zero, low, high    int
}

// ending draws one that brings sums of about the given size near the range of a byte.
// Half its scales are powers of two, which make many ties.
func (r *rig) ending(columns, size int) ending {
	e := ending{narrows: r.random.IntN(3) > 0, zero: r.random.IntN(256), high: 255}
	e.Scaling = Scaling{integers[int32](r, columns, anywhere, -size, size), r.floats(columns), r.floats(columns)}
	for j := range columns {
		e.Scales[j] *= 100 / float32(size)
		if j%2 == 0 {
			e.Scales[j], e.Biases[j] = float32(math.Ldexp(1, -r.random.IntN(14))), 0
		}
	}
	if r.random.IntN(2) == 0 {
		e.low, e.high = r.random.IntN(100), 100+r.random.IntN(156)
	}
	return e
}

func (e ending) epilogue() Epilogue {
	if e.keepsSums {
		return KeepingSums
	}
	if !e.narrows {
		return Epilogue{}
	}
	return Epilogue{Narrowing: NewNarrowing(uint8(e.zero), uint8(e.low), uint8(e.high))}
}

// result returns memory for so many results, and a copy in which to put those that are wanted.
func (e ending) result(r *rig, n int) (out, want []byte) {
	if !e.narrows {
		n *= 4
	}
	out = integers[uint8](r, n, anywhere, 0, 255)
	return out, slices.Clone(out)
}

func (e ending) put(want []byte, i, column, sum int) {
	if e.keepsSums {
		array.As[int32](want)[i] = int32(sum) - e.Zeros[column]
		return
	}
	centred := float32(sum - int(e.Zeros[column]))
	y := float32(centred*e.Scales[column]) + e.Biases[column]
	if e.narrows {
		want[i] = byte(min(max(int(math.RoundToEven(float64(y)))+e.zero, e.low), e.high))
	} else {
		array.As[float32](want)[i] = y
	}
}

func (r *rig) identical(got, want []byte, about ...any) {
	r.Helper()
	for i := range want {
		if got[i] != want[i] {
			r.Fatalf("%+v: byte %d is %d, want %d", about, i, got[i], want[i])
		}
	}
	r.free()
}

func TestIntegerProduct(t *testing.T) {
	eachRig(t, func(r *rig) {
		for _, rows := range rowCounts {
			for _, columns := range columnCounts {
				steps := []int{1, 2, 3, 4, 5, 8, 27}[r.random.IntN(7)]
				testIntegerProduct[int16, int16](r, Words, rows, columns, steps, -255, 255)
				if MultipliesBytes() {
					testIntegerProduct[uint8, int8](r, Bytes, rows, columns, steps, -128, 127)
				}
			}
		}
	})
}

func testIntegerProduct[In uint8 | int16, Weight int8 | int16](
	r *rig, f Factors, rows, columns, steps, least, most int,
) {
	perStep := f.PerStep()
	inSpread, weightSpread := spread(r.random.IntN(int(spreads))), spread(r.random.IntN(int(spreads)))
	table, taps := make([]Row, rows), make([]int32, steps)
	for k := range taps {
		taps[k] = int32(k * (perStep + 1)) // at every alignment
	}
	inPitch, outPitch := int(taps[steps-1])+perStep, columns+3
	for i := range table {
		table[i] = Row{In: int32(i * inPitch), Out: int32(i * outPitch)}
	}
	in := integers[In](r, rows*inPitch, inSpread, 0, 255)
	weights := integers[Weight](r, steps*columns*perStep, weightSpread, least, most)
	e := r.ending(columns, 255*most*steps)
	e.keepsSums = !e.narrows && r.random.IntN(2) == 0
	out, want := e.result(r, (rows-1)*outPitch+columns)
	for i := range rows {
		for j := range columns {
			sum := 0
			for k, tap := range taps {
				for part := range perStep {
					sum += int(in[i*inPitch+int(tap)+part]) * int(weights[(k*columns+j)*perStep+part])
				}
			}
			e.put(want, i*outPitch+j, j, sum)
		}
	}

	panels := NewPanels(f, steps, columns, r.random.IntN(Tilings))
	packed := r.floats(panels.Len())
	panels.Pack(packed, array.As[float32](array.Bytes(weights)), columns, 1, nil)
	p := NewProduct(NewRows(table), taps, panels, e.epilogue())
	p.RunScaled(out, array.Bytes(in), nil, packed, e.Scaling, 0, p.Parts())
	r.identical(out, want, f, rows, columns, steps, inSpread, weightSpread, e.narrows)
}

func TestIntegerProductTakesAnActivationAndAResidual(t *testing.T) {
	eachRig(t, func(r *rig) {
		for _, columns := range columnCounts {
			const rows = 9
			table, ones := make([]Row, rows), slices.Repeat([]float32{1}, columns)
			for i := range table {
				table[i] = Row{int32(2 * i), int32(i * columns), int32(i * columns)}
			}
			in, weights := integers[int16](r, 2*rows, anywhere, 0, 9), integers[int16](r, 2*columns, anywhere, -9, 9)
			residual, out, want := r.floats(rows*columns), r.floats(rows*columns), make([]float32, rows*columns)
			for i := range want {
				x, w := in[i/columns*2:], weights[i%columns*2:]
				want[i] = float32(max(x[0]*w[0]+x[1]*w[1], 0))*2 + 1 + residual[i]
			}
			panels := NewPanels(Words, 1, columns, 0)
			packed := r.floats(panels.Len())
			panels.Pack(packed, array.As[float32](array.Bytes(weights)), columns, 1, nil)
			e := Epilogue{Rescale: Activation{Affine, 2, 1}, When: ResidualAfter}
			e.Activation.Function = AtLeast
			p := NewProduct(NewRows(table), []int32{0}, panels, e)
			scaling := Scaling{make([]int32, columns), ones, make([]float32, columns)}
			p.RunScaled(array.Bytes(out), array.Bytes(in), residual, packed, scaling, 0, p.Parts())
			r.same(out, want, 0, columns)
		}
	})
}

func TestWindowOfBytes(t *testing.T) {
	eachRig(t, func(r *rig) {
		for width := 1; width <= 17; width++ {
			for _, size := range []int{1, 2, 3, 5} {
				for stride := 1; stride <= 3; stride++ {
					s := WindowSpec{
						Batch: 1, Height: 2, Width: width, Channels: channelCounts[r.random.IntN(len(channelCounts))],
						Size:   [2]int{1 + r.random.IntN(3), size},
						Stride: [2]int{stride, stride}, Dilation: [2]int{1, 1},
						Bytes: true, Tiling: r.random.IntN(Tilings),
					}
					testWindowOfBytes(r, s, false)
					testWindowOfBytes(r, s, true)
				}
			}
		}
	})
}

func testWindowOfBytes(r *rig, s WindowSpec, pools bool) {
	inHeight, inWidth := (s.Height-1)*s.Stride[0]+s.Size[0], (s.Width-1)*s.Stride[1]+s.Size[1]
	s.In = Grid{0, inWidth * (s.Channels + 1), s.Channels + 1}
	s.Out = Grid{0, s.Width * (s.Channels + 2), s.Channels + 2}
	area, inSpread, weightSpread := s.Size[0]*s.Size[1], anywhere, spread(r.random.IntN(int(spreads)))
	e := ending{narrows: true}
	if !pools {
		e, inSpread = r.ending(s.Channels, 255*255), spread(r.random.IntN(int(spreads)))
		s.Epilogue = e.epilogue()
		for range s.Channels * area {
			s.Weights = append(s.Weights, float32(r.integer(weightSpread, -255, 255)))
		}
	}
	in := integers[uint8](r, inHeight*s.In.Row-1, inSpread, 0, 255)
	out, want := e.result(r, s.Height*s.Out.Row-2)
	for pixel := range s.Height * s.Width {
		corner := in[pixel/s.Width*s.Stride[0]*s.In.Row+pixel%s.Width*s.Stride[1]*s.In.Pixel:]
		for c := range s.Channels {
			sum, greatest := 0, byte(0)
			for tap := range area {
				x := corner[tap/s.Size[1]*s.In.Row+tap%s.Size[1]*s.In.Pixel+c]
				greatest = max(greatest, x)
				if !pools {
					sum += int(x) * int(s.Weights[c*area+tap])
				}
			}
			if pools {
				want[pixel*s.Out.Pixel+c] = greatest
			} else {
				e.put(want, pixel*s.Out.Pixel+c, c, sum)
			}
		}
	}
	w := NewWindow(s)
	w.Run(out, in, e.Scaling, 0, w.Parts())
	r.identical(out, want, s.Size, s.Stride, s.Width, s.Channels, pools, e.narrows)
}

// hardToQuantize has ties, their neighbours, and values far out of range, for a scale of 0.5.
var hardToQuantize = []float32{
	0.25, -0.25, 0.75, -0.75, 1.25, -1.25, math.Nextafter32(0.25, 0), -math.Nextafter32(0.25, 0), 0, 127.25, -127.25,
	1e5, -1e5, 3e9, -3e9, 1e30, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
}

func quantized(c Conversion, x float32) byte {
	round := math.RoundToEven
	if c.HalvesAway {
		round = math.Round
	}
	if math.IsNaN(float64(x)) {
		return 0
	}
	return byte(min(max(round(float64(x/c.Scale))+float64(c.Zero), 0), 255))
}

func TestConversions(t *testing.T) {
	eachRig(t, func(r *rig) {
		for kind := range LookUp + 1 {
			for columns := 1; columns <= 9*active.lanes; columns++ {
				c := Conversion{Kind: kind, Scale: 0.5, Zero: uint8(r.random.Uint32())}
				c.HalvesAway = r.random.IntN(2) == 0
				if r.random.IntN(2) == 0 {
					c.Scale = 0.01 + r.random.Float32()
				}
				c.Table = (*[256]byte)(integers[uint8](r, 256, anywhere, 0, 255))
				testConversion(r, c, columns, 1+columns%10/9)
			}
		}
	})
}

func testConversion(r *rig, c Conversion, columns, inAcross int) {
	const rows = 3
	sizes, inDown, outDown := conversionSizes[c.Kind], inAcross*columns+1, columns+2
	in := integers[uint8](r, matrixLen(inDown, inAcross, rows, columns)*sizes.in, anywhere, 0, 255)
	floats := array.As[float32](in)
	for i := 0; sizes.in == 4 && i < len(floats); i++ {
		floats[i] = 200*r.random.Float32() - 100
		if r.random.IntN(2) == 0 {
			floats[i] = hardToQuantize[r.random.IntN(len(hardToQuantize))]
		}
	}
	out := integers[uint8](r, matrixLen(outDown, 1, rows, columns)*sizes.out, anywhere, 0, 255)
	want := bytes.Clone(out)
	for i := range rows * columns {
		to, from := i/columns*outDown+i%columns, i/columns*inDown+i%columns*inAcross
		switch c.Kind {
		case Dequantize:
			array.As[float32](want)[to] = float32(int(in[from])-int(c.Zero)) * c.Scale
		case Quantize:
			want[to] = quantized(c, floats[from])
		case QuantizeToWords:
			array.As[int16](want)[to] = int16(quantized(c, floats[from]))
		case Widen:
			array.As[int16](want)[to] = int16(in[from])
		case LookUp:
			want[to] = c.Table[in[from]]
		}
	}
	c.Run(Block{out, outDown, 1}, Block{in, inDown, inAcross}, rows, columns)
	r.identical(out, want, c.Kind, c.Scale, c.Zero, c.HalvesAway, columns)
}

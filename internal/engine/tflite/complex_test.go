package tflite

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func (d *draft) complexTensor() int {
	const complex64Code = 8
	i := d.tensor(array.Type{DType: array.Float32})
	d.tensors[i][tensorType] = complex64Code
	return i
}

// spectrumDraft transforms its input, flattens the spectrum, and gives that to a last operator.
func spectrumDraft(input array.Type, lengths i32, last string, output array.Type) *draft {
	d := newDraft()
	d.inputs, d.outputs = []int{d.tensor(input)}, []int{d.tensor(output)}
	spectrum, flat := d.complexTensor(), d.complexTensor()
	d.node("RFFT2D", nil, []int{d.inputs[0], d.constant(of(lengths))}, []int{spectrum})
	d.node("RESHAPE", nil, []int{spectrum, d.constant(of(i32{-1}))}, []int{flat})
	d.node(last, nil, []int{flat}, d.outputs)
	return d
}

// spectrumOf follows the definition. X is [batch, rows, columns], and is cut or padded to the lengths.
func spectrumOf(x array.Array, lengths i32) (bins []complex128) {
	height, width := int(lengths[0]), int(lengths[1])
	rows, columns := x.Shape[1], x.Shape[2]
	for bin := range x.Shape[0] * height * (width/2 + 1) {
		batch, u, v := bin/(width/2+1)/height, bin/(width/2+1)%height, bin%(width/2+1)
		var sum complex128
		for row := range min(rows, height) {
			for column := range min(columns, width) {
				turns := float64(u*row)/float64(height) + float64(v*column)/float64(width)
				sum += cmplx.Rect(x.Float((batch*rows+row)*columns+column), -2*math.Pi*turns)
			}
		}
		bins = append(bins, sum)
	}
	return bins
}

func TestSpectraFollowTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	readers := map[string]func(complex128) float64{
		"COMPLEX_ABS": cmplx.Abs,
		"REAL":        func(z complex128) float64 { return real(z) },
		"IMAG":        func(z complex128) float64 { return imag(z) },
	}
	for range 50 {
		x := count(1+random.IntN(2), 1+random.IntN(3), 1+random.IntN(8))
		for i := range array.As[float32](x.Data) {
			array.As[float32](x.Data)[i] = (random.Float32() - 0.5) / 4
		}
		lengths := i32{1 << random.IntN(3), 1 << random.IntN(4)}
		for operator, read := range readers {
			var want f
			for _, bin := range spectrumOf(x, lengths) {
				want = append(want, float32(read(bin)))
			}
			file := spectrumDraft(x.Type, lengths, operator, of(want).Type).bytes()
			expect(t, file, []*graph.Node{graph.Const(x)}, of(want))
		}
	}
}

func TestMisusedSpectraAreRefused(t *testing.T) {
	x := count(1, 4).Type
	notComplex, _ := example{"COMPLEX_ABS", nil, arrays{count(1, 4)}, arrays{count(1, 4)}}.draft()
	for words, d := range map[string]*draft{
		"complex64 values are not supported": spectrumDraft(x, i32{1, 4}, "EXP", x),
		"and two lengths":                    spectrumDraft(x, i32{4}, "REAL", x),
		"cannot transform -4 points":         spectrumDraft(x, i32{1, -4}, "REAL", x),
		"is not a complex64 value":           notComplex,
	} {
		model, err := Read(d.bytes())
		if err == nil {
			_, err = model.Trace([]*graph.Node{graph.Input(x)})
		}
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

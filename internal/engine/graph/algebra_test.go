package graph

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
)

func TestEinsumSumsProducts(t *testing.T) {
	const letters = "abcd"
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(1, 3), 4, 4).Draw(t, "sizes")
		spellings := rapid.SliceOfN(rapid.StringMatching("[a-d]{0,3}"), 1, 3).Draw(t, "operands")
		result, used := "", strings.Join(spellings, "")
		for _, l := range rapid.Permutation([]rune(letters)).Draw(t, "order") {
			if strings.ContainsRune(used, l) && rapid.Bool().Draw(t, "kept") {
				result += string(l)
			} else if !strings.ContainsRune(used, l) {
				sizes[l-'a'] = 1
			}
		}
		shape := func(spelling string) (shape array.Shape) {
			for _, l := range spelling {
				shape = append(shape, sizes[l-'a'])
			}
			return shape
		}
		// The loop below counts through every combination of the letters.
		offset := func(spelling string, combination int) (at int) {
			for _, l := range spelling {
				at = at*sizes[l-'a'] + combination/array.Shape(sizes[:l-'a']).Len()%sizes[l-'a']
			}
			return at
		}
		want, operands := make([]float32, shape(result).Len()), []*Node{}
		for _, spelling := range spellings {
			operands = append(operands, count(shape(spelling)...))
		}
		for combination := range array.Shape(sizes).Len() {
			product := 1
			for _, spelling := range spellings {
				product *= offset(spelling, combination) + 1
			}
			want[offset(result, combination)] += float32(product)
		}
		got := Einsum(strings.Join(spellings, ",")+"->"+result, operands...)
		if want := Const(array.Of(want, shape(result)...)); show(got) != show(want) {
			t.Fatalf("got %s, want %s", show(got), show(want))
		}
	})
}

func TestEinsumRefusesBadEquations(t *testing.T) {
	for _, equation := range []string{
		"", "i", "ijk", "ii", "i1", "ij,ij", "ij->k", "ij->ii", "i..j", "......", "ij->i->j",
	} {
		if got := Einsum(equation, count(2, 3)); got.Err == nil {
			t.Errorf("%q gives %s", equation, show(got))
		}
	}
}

func TestTransformIsTheFourierSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		signal := rapid.SliceOfN(rapid.Float64Range(-1, 1), 1, 9).Draw(t, "signal")
		f := Fourier{Length: rapid.IntRange(1, 9).Draw(t, "length"), OneSided: rapid.Bool().Draw(t, "one-sided")}
		spectrum := Const(array.Of(signal, len(signal), 1)).Transform(0, f)
		f.Inverse = true
		back := spectrum.Transform(0, f)
		if back.Err != nil {
			t.Fatal(back.Err)
		}
		signal = append(signal, make([]float64, f.Length)...)[:f.Length]
		for bin := range spectrum.Size(0) {
			var want complex128
			for i, v := range signal {
				want += cmplx.Rect(v, -2*math.Pi*float64(i*bin)/float64(f.Length))
			}
			if got := complex(spectrum.value.Float(2*bin), spectrum.value.Float(2*bin+1)); cmplx.Abs(got-want) > 1e-9 {
				t.Fatalf("bin %d is %v, want %v", bin, got, want)
			}
		}
		for i, want := range signal {
			if got := back.value.Float(i * back.Size(1)); math.Abs(got-want) > 1e-9 {
				t.Fatalf("sample %d comes back as %v, want %v", i, got, want)
			}
		}
	})
}

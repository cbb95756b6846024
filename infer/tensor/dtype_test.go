package tensor_test

import (
	"math"
	"strings"
	"testing"

	"github.com/weft/weft/infer/tensor"
)

// The cases within a kind are in ../testdata.
func TestPromotionAcrossKinds(t *testing.T) {
	of := func(d tensor.DType) tensor.Tensor { return tensor.Ones(nil, tensor.OfType(d)) }
	for i, c := range []struct {
		got  tensor.Tensor
		want string
	}{
		{tensor.Add(of(tensor.Int64), of(tensor.Float16)), "float16[]"},
		{tensor.Add(of(tensor.Bool), of(tensor.Uint8)), "uint8[]"},
		{tensor.Add(of(tensor.Bool), 1), "int64[]"},
		{tensor.Add(of(tensor.Int8), 1), "int8[]"},
		{tensor.Add(of(tensor.Int8), 1.0), "float32[]"},
		{tensor.Add(of(tensor.Float16), 1e9), "float16[]"},
		{tensor.Add(of(tensor.Float64), list[float32](1)), "float64[1]"},
		{tensor.Divide(of(tensor.Int64), 2), "float32[]"},
		{tensor.Sqrt(of(tensor.Uint8)), "float32[]"},
		{tensor.Add(of(tensor.Int8), 300), "int8 cannot hold the number 300"},
		{tensor.Add(of(tensor.Int8), of(tensor.Uint64)), "no type holds both int8 and uint64"},
	} {
		if !strings.Contains(c.got.String(), c.want) {
			t.Errorf("case %d: got %v, want %s", i, c.got, c.want)
		}
	}
}

func TestTypesKnowTheirLimits(t *testing.T) {
	if d, err := tensor.ResultType(tensor.Uint32, tensor.Int8, tensor.Bool); d != tensor.Int64 || err != nil {
		t.Error(d, err)
	}
	if !tensor.CanCast(tensor.Uint8, tensor.Int16) || tensor.CanCast(tensor.Uint8, tensor.Int8) ||
		tensor.CanCast(tensor.Int8, tensor.Float64) {
		t.Error("CanCast is wrong")
	}
	if got := tensor.Iinfo(tensor.Int16); got != (tensor.IntInfo{Bits: 16, Min: math.MinInt16, Max: math.MaxInt16}) {
		t.Error(got)
	}
	for _, d := range []tensor.DType{tensor.Float16, tensor.Float32, tensor.Float64} {
		from := tensor.Astype(list(1, math.Inf(1)), d)
		next, _ := tensor.ToSlice[float64](tensor.Nextafter(from, 2))
		if info := tensor.Finfo(d); next[0]-1 != info.Eps || next[1] != info.Max {
			t.Errorf("%v: %+v, but the next after 1 and infinity are %v", d, info, next)
		}
	}
}

func TestSettingChangesNoOtherTensor(t *testing.T) {
	x := list[int32](1, 2, 3, 4)
	square := tensor.Reshape(x, 2, 2)
	row := tensor.At(square, 0)
	got := []tensor.Tensor{tensor.SetAt(square, 9, 0, 0), tensor.SetSlice(row, 0, 1, tensor.End, 8), x, square, row}
	for i, want := range []string{
		"int32[2,2] [9 2 3 4]", "int32[2] [1 8]", "int32[4] [1 2 3 4]", "int32[2,2] [1 2 3 4]", "int32[2] [1 2]",
	} {
		if show(got[i]) != want {
			t.Errorf("got %s, want %s", show(got[i]), want)
		}
	}
}

package op

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
)

// drawn returns an array whose elements are among a few, so that many are equal.
func drawn(t *rapid.T, among f, shape ...int) array.Array {
	size := array.Shape(shape).Len()
	return array.Of(rapid.SliceOfN(rapid.SampledFrom(among), size, size).Draw(t, "elements"), shape...)
}

func size(t *rapid.T, least, most int) int { return rapid.IntRange(least, most).Draw(t, "size") }

func result(t rapid.TB, o Op, in ...array.Array) array.Array {
	var types []array.Type
	for _, a := range in {
		types = append(types, a.Type)
	}
	inferred, err := o.Infer(types)
	if err != nil {
		t.Fatal(err)
	}
	out := array.New(inferred)
	for i := range out.Data {
		out.Data[i] = 0x55 // an arena is not cleared
	}
	if err := o.Eval(out, in); err != nil {
		t.Fatal(err)
	}
	return out
}

// ranked returns the indexes of values, in the stable order of their keys.
func ranked(size int, key func(i int) float64) []int {
	order := make([]int, size)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	return order
}

func TestArgSortIsAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outer, length, inner := size(t, 0, 2), size(t, 0, 20), size(t, 0, 3)
		x := drawn(t, f{-1, 0, 1, 2, 3, nan}, outer, length, inner)
		s := ArgSort{1, size(t, 0, length), rapid.Bool().Draw(t, "descending")}
		got := result(t, s, x)
		for line := range outer * inner {
			o, i := line/inner, line%inner
			want := ranked(length, func(j int) float64 {
				v := x.Float((o*length+j)*inner + i)
				if math.IsNaN(v) {
					v = math.Inf(1)
				}
				if s.Descending {
					return -v
				}
				return v
			})
			for j, index := range want[:s.Keep] {
				if got.Int((o*s.Keep+j)*inner+i) != int64(index) {
					t.Fatalf("got %v, but line %d sorts as %v", got.Ints(), line, want)
				}
			}
		}
	})
}

func TestPutAssignsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outer, length, inner := size(t, 0, 2), size(t, 1, 4), size(t, 0, 3)
		indexes := rapid.SliceOfN(rapid.Int64Range(int64(-length), int64(length-1)), 0, 6).Draw(t, "indexes")
		x, updates := drawn(t, f{1, 2, 3}, outer, length, inner), drawn(t, f{-1, 2, 5}, outer, len(indexes), inner)
		p := Put{1, rapid.Bool().Draw(t, "combine"), rapid.SampledFrom([]Binary{Add, Mul, Max, Min}).Draw(t, "with")}
		want := slices.Clone(array.As[float32](x.Data))
		for i, v := range array.As[float32](updates.Data) {
			index := (int(indexes[i/inner%len(indexes)]) + length) % length
			to := &want[(i/inner/len(indexes)*length+index)*inner+i%inner]
			if p.Combine {
				v = map[Binary]float32{Add: *to + v, Mul: *to * v, Max: max(*to, v), Min: min(*to, v)}[p.With]
			}
			*to = v
		}
		if got := array.As[float32](result(t, p, x, list(indexes...), updates).Data); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestSearchesAllocateNothing(t *testing.T) {
	for o, in := range map[Op]arrays{
		ArgSort{Keep: 2}: {count(3)},
		Put{}:            {count(2), list[int64](1), count(1)},
		Suppress{2}:      {count(1, 2, 4), count(1, 1, 2), count(2)},
	} {
		out := result(t, o, in...)
		if n := testing.AllocsPerRun(3, func() { _ = o.Eval(out, in) }); n > 0 {
			t.Errorf("%s allocates %v times", Name(o), n)
		}
	}
}

func TestPutRefusesAnIndexOutOfRange(t *testing.T) {
	if err := (Put{}).Eval(count(2), arrays{count(2), list[int64](2), count(1)}); err == nil {
		t.Error("index 2 was put into 2 elements")
	}
}

// sharedCells is the overlap of two boxes with whole corners, by counting the cells that they cover.
func sharedCells(a, b corners) float32 {
	var both, either float32
	for cell := range 16 {
		x, y := float32(cell%4)+0.5, float32(cell/4)+0.5
		covers := func(c corners) bool { return (c[0] < x) != (c[2] < x) && (c[1] < y) != (c[3] < y) }
		if covers(a) && covers(b) {
			both++
		}
		if covers(a) || covers(b) {
			either++
		}
	}
	return both / max(either, 1)
}

func TestSuppressIsGreedy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		batch, classes, number, keep := size(t, 0, 2), size(t, 0, 2), size(t, 0, 12), size(t, 0, 14)
		boxes, scores := drawn(
			t,
			f{0, 4, 1, 3, 2},
			batch,
			number,
			4,
		), drawn(
			t,
			f{1, 2, 0.5, 0, nan},
			batch,
			classes,
			number,
		)
		limits := drawn(t, f{0, 0.25, 0.5, 1}, 2)
		want := []int{}
		for line := range batch * classes {
			own, kept := array.As[corners](boxes.Data)[line/classes*number:], []int{}
			for _, i := range ranked(number, func(i int) float64 { return -scores.Float(line*number + i) }) {
				hides := func(better int) bool { return float64(sharedCells(own[i], own[better])) > limits.Float(0) }
				if scores.Float(line*number+i) > limits.Float(1) && !slices.ContainsFunc(kept, hides) {
					kept = append(kept, i)
				}
			}
			want = append(want, append(kept, slices.Repeat([]int{-1}, keep)...)[:keep]...)
		}
		if got := result(t, Suppress{keep}, boxes, scores, limits); !slices.Equal(got.Ints(), want) {
			t.Fatalf("got %v, want %v", got.Ints(), want)
		}
	})
}

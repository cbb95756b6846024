package array

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// naive returns the offset of each element of a view, in row-major order.
func naive(v View) []int {
	offsets := []int{v.Offset}
	for axis := range v.Rank {
		var next []int
		for _, offset := range offsets {
			for i := range v.Size[axis] {
				next = append(next, offset+i*v.Stride[axis])
			}
		}
		offsets = next
	}
	return offsets
}

var shapes = rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 4, 9, 2, 1, 0}), 0, 4)

// drawView returns a view of a shape into permuted, stepped and perhaps repeated memory, and that memory's length.
func drawView(t *rapid.T, shape Shape, repeats bool) (View, int) {
	order := make([]int, len(shape))
	for i := range order {
		order[i] = i
	}
	order = rapid.Permutation(order).Draw(t, "order")
	steps := rapid.SliceOfN(rapid.SampledFrom([]int{1, 1, 1, 2, -1, 0}), len(shape), len(shape)).Draw(t, "steps")
	stored := make(Shape, len(shape))
	for axis, step := range steps {
		if step == 0 && !repeats {
			steps[axis] = 1
		}
		stored[order[axis]] = max(shape[axis]*max(steps[axis], -steps[axis]), 1)
	}
	v := Dense(stored).Transpose(order)
	for axis, step := range steps {
		switch {
		case step < 0:
			v = v.Slice(axis, shape[axis]-1, shape[axis], step)
		case step > 0:
			v = v.Slice(axis, 0, shape[axis], step)
		}
	}
	return v.Broadcast(shape), stored.Len()
}

func TestViewOffsets(t *testing.T) {
	v := Dense(Shape{2, 1, 3}).Transpose([]int{2, 1, 0}).Slice(0, 2, 2, -2).Broadcast(Shape{2, 2, 2})
	if got, want := naive(v), []int{2, 5, 2, 5, 0, 3, 0, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoopAndAtVisitInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := shapes.Draw(t, "shape")
		views := make([]View, rapid.IntRange(1, len(Offsets{})).Draw(t, "views"))
		for i := range views {
			views[i], _ = drawView(t, shape, true)
		}
		loop := NewLoop(views...)
		visits := slices.Collect(loop.All())
		for i, v := range views {
			want, dense := naive(v), true
			if len(visits) != len(want) {
				t.Fatalf("%d visits, want %d", len(visits), len(want))
			}
			for j, offset := range want {
				if visits[j][i] != offset || v.At(j) != offset {
					t.Fatalf(
						"element %d of view %d: the loop has %d and At %d, want %d",
						j,
						i,
						visits[j][i],
						v.At(j),
						offset,
					)
				}
				dense = dense && offset == v.Offset+j
			}
			if len(want) > 0 && v.IsDense() != dense {
				t.Fatalf("IsDense of %v is not %v", v, dense)
			}
		}
	})
}

// strided reports whether any strides give a shape these offsets.
func strided(offsets []int, shape Shape) bool {
	if len(offsets) == 0 {
		return true
	}
	v := Dense(shape)
	v.Offset = offsets[0]
	for axis, size := range shape {
		if size > 1 {
			v.Stride[axis] = offsets[v.Stride[axis]] - offsets[0]
		}
	}
	return slices.Equal(naive(v), offsets)
}

func TestReshapeSucceedsWhereStridesCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, _ := drawView(t, shapes.Draw(t, "shape"), true)
		to := Shape{v.Shape().Len()}
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 4), 0, MaxRank-1).Draw(t, "factors") {
			if to[0]%size == 0 {
				to = append(to.With(0, to[0]/size), size)
			}
		}
		to = rapid.Permutation(to).Draw(t, "to")
		got, ok := v.Reshape(to)
		if ok != strided(naive(v), to) ||
			ok && (!slices.Equal(naive(got), naive(v)) || !slices.Equal(got.Shape(), to)) {
			t.Fatalf("%v to %v gives %v, %v", v, to, got, ok)
		}
	})
}

func TestCopy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape, dtype := shapes.Draw(
			t,
			"shape",
		), rapid.SampledFrom([]DType{Uint8, Int16, Float32, Int64}).
			Draw(t, "dtype")
		from, fromLen := drawView(t, shape, true)
		to, toLen := drawView(t, shape, false)
		src, got, want := New(
			Type{dtype, Shape{fromLen}},
		), New(
			Type{dtype, Shape{toLen}},
		), New(
			Type{dtype, Shape{toLen}},
		)
		for i := range fromLen {
			src.SetInt(i, int64(i%251+1))
		}
		sources := naive(from)
		for i, offset := range naive(to) {
			want.SetInt(offset, src.Int(sources[i]))
		}
		Copy(dtype, got.Data, to, src.Data, from)
		if !slices.Equal(got.Data, want.Data) {
			t.Fatalf("got %v, want %v", got.Ints(), want.Ints())
		}
	})
}

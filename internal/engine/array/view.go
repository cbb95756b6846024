package array

// A View arranges elements of some memory along axes. Its offset and strides count elements.
// It is a plain value, so that kernels can derive views without allocating.
type View struct {
	Rank, Offset int
	Size, Stride [MaxRank]int
}

// Dense returns the row-major view of a shape.
func Dense(shape Shape) View {
	v, stride := View{Rank: len(shape)}, 1
	for axis := v.Rank - 1; axis >= 0; axis-- {
		v.Size[axis], v.Stride[axis] = shape[axis], stride
		stride *= shape[axis]
	}
	return v
}

// Shape returns the size of each axis.
func (v *View) Shape() Shape { return v.Size[:v.Rank] }

// IsDense reports whether the view's elements are row-major, without gaps.
func (v View) IsDense() bool {
	stride := 1
	for axis := v.Rank - 1; axis >= 0; axis-- {
		if v.Size[axis] > 1 && v.Stride[axis] != stride {
			return false
		}
		stride *= v.Size[axis]
	}
	return true
}

// Slice keeps size elements of an axis, step apart, from start on.
func (v View) Slice(axis, start, size, step int) View {
	if size > 0 {
		v.Offset += start * v.Stride[axis]
	}
	v.Size[axis] = size
	v.Stride[axis] *= step
	return v
}

// Transpose makes axis order[i] the view's axis i.
func (v View) Transpose(order []int) View {
	t := v
	for i, axis := range order {
		t.Size[i], t.Stride[i] = v.Size[axis], v.Stride[axis]
	}
	return t
}

// Broadcast repeats the axes of size 1 to fill a shape of the same rank.
func (v View) Broadcast(shape Shape) View {
	for axis, size := range shape {
		if v.Size[axis] == 1 {
			v.Size[axis], v.Stride[axis] = size, 0
		}
	}
	return v
}

// Reshape gives the same elements, in the same order, another shape, if strides can express that.
func (v View) Reshape(shape Shape) (View, bool) {
	r := Dense(shape)
	r.Offset = v.Offset
	if shape.Len() <= 1 {
		return r, true
	}
	runs := NewLoop(v)
	run, filled := MaxRank-1, 1
	for axis := r.Rank - 1; axis >= 0; axis-- {
		if filled == runs.Size[run] && shape[axis] > 1 {
			run, filled = run-1, 1
		}
		r.Stride[axis] = runs.Stride[0][run] * filled
		filled *= shape[axis]
		if runs.Size[run]%filled != 0 {
			return r, false
		}
	}
	return r, true
}

// At returns the offset of the view's element i, counting in row-major order.
func (v *View) At(i int) int {
	offset := v.Offset
	for axis := v.Rank - 1; axis >= 0; axis-- {
		offset += i % v.Size[axis] * v.Stride[axis]
		i /= v.Size[axis]
	}
	return offset
}

package array

// Copy copies elements of a type from one view to another of the same shape.
func Copy(dtype DType, dst []byte, to View, src []byte, from View) {
	l := NewLoop(to, from)
	l.Copy(dtype, dst, src)
}

// Copy copies elements from the loop's second view to its first.
func (l *Loop) Copy(dtype DType, dst, src []byte) {
	switch dtype.Size() {
	case 1:
		copyLoop(l, dst, src)
	case 2:
		copyLoop(l, As[uint16](dst), As[uint16](src))
	case 4:
		copyLoop(l, As[uint32](dst), As[uint32](src))
	case 8:
		copyLoop(l, As[uint64](dst), As[uint64](src))
	}
}

// shortRun is the length under which a plain loop beats a call to memmove.
const shortRun = 8

func copyLoop[T any](l *Loop, dst, src []T) {
	rows, n := l.Size[Rows], l.Size[Columns]
	down, across := l.Step(Rows), l.Step(Columns)
	if n < shortRun && rows > n {
		rows, n, down, across = n, rows, across, down
	}
	for block := range l.Blocks() {
		start := l.Block(block)
		for row := range rows {
			to, from := start[0]+row*down[0], start[1]+row*down[1]
			switch {
			case across[0] == 1 && across[1] == 1:
				copy(dst[to:to+n], src[from:from+n])
			case across[0] == 1 && across[1] == 0 && down[1] == 0 && row > 0: // the same as the first row
				copy(dst[to:to+n], dst[start[0]:])
			case across[0] == 1 && across[1] == 0:
				Fill(dst[to:to+n], src[from])
			default:
				copyStrided(dst, src, to, from, across[0], across[1], n)
			}
		}
	}
}

// Kept out of line so that its loop has the registers to itself.
//
//go:noinline
func copyStrided[T any](dst, src []T, to, from, toStep, fromStep, n int) {
	for range n {
		dst[to] = src[from]
		to, from = to+toStep, from+fromStep
	}
}

// Fill sets every element to v. After the first few it doubles what is done, which memmove does a vector at a time.
func Fill[T any](values []T, v T) {
	done := min(len(values), 2*shortRun)
	for i := range done {
		values[i] = v
	}
	for done < len(values) {
		done += copy(values[done:], values[:done])
	}
}

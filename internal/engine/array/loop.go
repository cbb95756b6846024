package array

import "iter"

// Offsets holds one offset for each view of a Loop.
type Offsets [4]int

// The innermost two axes of a Loop.
const (
	Rows    = MaxRank - 2
	Columns = MaxRank - 1
)

// A Loop visits up to four views of one shape in step. Axes that all of them cross evenly are merged,
// and the axes are aligned to the right, so that the innermost is always Columns.
type Loop struct {
	Size   [MaxRank]int
	Stride [len(Offsets{})][MaxRank]int
	Start  Offsets
	first  int // the outermost axis in use
}

// NewLoop returns the loop over views, which all have the shape of the first.
func NewLoop(views ...View) Loop {
	l := Loop{first: MaxRank}
	for axis := range l.Size {
		l.Size[axis] = 1
	}
	for i := range views {
		l.Start[i] = views[i].Offset
	}
	for axis := views[0].Rank - 1; axis >= 0; axis-- {
		size := views[0].Size[axis]
		if size == 1 {
			continue
		}
		merges := l.first < MaxRank
		for i := range views {
			merges = merges && views[i].Stride[axis] == l.Stride[i][l.first]*l.Size[l.first]
		}
		if !merges {
			l.first--
			for i := range views {
				l.Stride[i][l.first] = views[i].Stride[axis]
			}
		}
		l.Size[l.first] *= size
	}
	return l
}

// Step returns each view's stride along an axis of the loop.
func (l *Loop) Step(axis int) Offsets {
	return Offsets{l.Stride[0][axis], l.Stride[1][axis], l.Stride[2][axis], l.Stride[3][axis]}
}

// Blocks returns the number of Rows by Columns blocks.
func (l *Loop) Blocks() int {
	if l.Size[Rows]*l.Size[Columns] == 0 {
		return 0
	}
	return Shape(l.Size[:Rows]).Len()
}

// Block returns where block i starts.
func (l *Loop) Block(i int) Offsets {
	at := l.Start
	for axis := Rows - 1; axis >= l.first; axis-- {
		at = at.Plus(l.Step(axis), i%l.Size[axis])
		i /= l.Size[axis]
	}
	return at
}

// Plus returns the offsets n steps on.
func (o Offsets) Plus(step Offsets, n int) Offsets {
	return Offsets{o[0] + step[0]*n, o[1] + step[1]*n, o[2] + step[2]*n, o[3] + step[3]*n}
}

// RowStarts yields the offsets of the first element of every row, in order.
func (l *Loop) RowStarts() iter.Seq[Offsets] {
	return func(yield func(Offsets) bool) {
		down := l.Step(Rows)
		for block := range l.Blocks() {
			start := l.Block(block)
			for row := range l.Size[Rows] {
				if !yield(start.Plus(down, row)) {
					return
				}
			}
		}
	}
}

// All yields the offsets of every element, in row-major order.
func (l *Loop) All() iter.Seq[Offsets] {
	return func(yield func(Offsets) bool) {
		down, across := l.Step(Rows), l.Step(Columns)
		for block := range l.Blocks() {
			start := l.Block(block)
			for row := range l.Size[Rows] {
				at := start.Plus(down, row)
				for column := range l.Size[Columns] {
					if !yield(at.Plus(across, column)) {
						return
					}
				}
			}
		}
	}
}

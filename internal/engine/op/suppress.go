package op

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/weft/weft/internal/boxes/nearby"
	"github.com/weft/weft/internal/boxes/nms"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/inuse"
)

// Suppress is greedy non-maximum suppression. It takes float32 boxes [B,N,4], each two opposite corners, scores
// [B,C,N], and two limits: the overlap above which the lesser box goes, and the score that a box must exceed.
// It gives int64 [B,C,Keep]: the survivors' indexes, best first, and then -1.
type Suppress struct{ Keep int }

// Infer implements Op.
func (s Suppress) Infer(in []array.Type) (array.Type, error) {
	boxes, scores := in[0].Shape, in[1].Shape
	ranksFit := len(boxes) == 3 && len(scores) == 3
	if !ranksFit || boxes[0] != scores[0] || boxes[1] != scores[2] || boxes[2] != 4 || in[2].Len() != 2 {
		return in[0], errors.New("it takes boxes [B,N,4], scores [B,C,N] and two limits")
	}
	if in[0].DType != array.Float32 {
		return in[0], undefinedFor(in[0].DType)
	}
	return array.Type{DType: array.Int64, Shape: scores.With(2, s.Keep)}, sameDType(in)
}

// suppressMemory is the working memory of one Eval. It is kept for the next, since Eval must not allocate.
type suppressMemory struct {
	ranked     []int64 // indexes of boxes, best first
	suppressor nms.Suppressor[int64]
}

var idleSuppressMemory inuse.Idle[suppressMemory]

// Eval implements Op.
func (s Suppress) Eval(out array.Array, in []array.Array) error {
	memory := idleSuppressMemory.Take()
	if memory == nil {
		memory = new(suppressMemory)
	}
	defer idleSuppressMemory.Put(memory)
	classes, count := in[1].Shape[1], in[1].Shape[2]
	limits := array.As[float32](in[2].Data)
	mostOverlap, leastScore := limits[0], limits[1]
	for list := range in[1].Shape[:2].Len() {
		boxes := array.As[corners](in[0].Data)[list/classes*count:]
		scores := array.As[float32](in[1].Data)[list*count:][:count]
		memory.rank(scores, leastScore)
		kept := memory.survivors(boxes, mostOverlap, s.Keep)
		indexes := array.As[int64](out.Data)[list*s.Keep:][:s.Keep]
		copy(indexes, kept)
		for i := len(kept); i < len(indexes); i++ {
			indexes[i] = -1
		}
	}
	return nil
}

// rank lists the indexes of the scores that exceed least, best first. Equal scores keep their order.
func (m *suppressMemory) rank(scores []float32, least float32) {
	m.ranked = slices.Grow(m.ranked[:0], len(scores))
	for i, score := range scores {
		if score > least {
			m.ranked = append(m.ranked, int64(i))
		}
	}
	slices.SortFunc(m.ranked, func(a, b int64) int {
		switch {
		case scores[a] > scores[b]:
			return -1
		case scores[a] < scores[b]:
			return 1
		}
		return cmp.Compare(a, b)
	})
}

// survivors returns up to limit of the ranked indexes, whose boxes no better survivor overlaps too much.
func (m *suppressMemory) survivors(boxes []corners, mostOverlap float32, limit int) []int64 {
	boxOf := func(i *int64) nearby.Box {
		if mostOverlap < 0 { // even boxes that are apart exceed it, so all must count as lying in one place
			return nearby.Box{}
		}
		return boxes[*i].bounds()
	}
	suppresses := func(kept, candidate *int64) bool { return boxes[*candidate].overlap(boxes[*kept]) > mostOverlap }
	return m.suppressor.Keep(m.ranked, limit, boxOf, suppresses)
}

// corners is a box, as two opposite corners in either order.
type corners [4]float32

// bounds returns a box that covers a. Its sides are rounded up, or X+Width could fall short of the far corner.
func (a corners) bounds() nearby.Box {
	side := func(from, to float32) float32 { return math.Nextafter32(max(to-from, from-to), math.MaxFloat32) }
	return nearby.Box{X: min(a[0], a[2]), Y: min(a[1], a[3]), Width: side(a[0], a[2]), Height: side(a[1], a[3])}
}

// overlap returns the area of the intersection over that of the union.
func (a corners) overlap(b corners) float32 {
	shared, areaA, areaB := float32(1), float32(1), float32(1)
	for axis := range 2 {
		lowA, highA := min(a[axis], a[axis+2]), max(a[axis], a[axis+2])
		lowB, highB := min(b[axis], b[axis+2]), max(b[axis], b[axis+2])
		shared *= max(min(highA, highB)-max(lowA, lowB), 0)
		areaA *= highA - lowA
		areaB *= highB - lowB
	}
	if shared == 0 {
		return 0
	}
	return shared / (areaA + areaB - shared)
}

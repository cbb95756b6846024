package op

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/engine/array"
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

// Eval implements Op.
func (s Suppress) Eval(out array.Array, in []array.Array) error {
	classes, count, limits := in[1].Shape[1], in[1].Shape[2], array.As[float32](in[2].Data)
	for list := range in[1].Shape[:2].Len() {
		boxes := array.As[corners](in[0].Data)[list/classes*count:]
		scores := array.As[float32](in[1].Data)[list*count:][:count]
		kept := array.As[int64](out.Data)[list*s.Keep:][:s.Keep]
		for i := range kept {
			kept[i] = -1
			if i == 0 || kept[i-1] >= 0 {
				kept[i] = nextSurvivor(boxes, scores, kept[:i], limits[0], limits[1])
			}
		}
	}
	return nil
}

// nextSurvivor returns the best box that ranks below all those kept and overlaps none, or -1.
func nextSurvivor(boxes []corners, scores []float32, kept []int64, mostOverlap, least float32) int64 {
	best := int64(-1)
candidates:
	for i, score := range scores {
		if !(score > least) {
			continue
		}
		for _, better := range slices.Backward(kept) {
			wasConsidered := score > scores[better] || score == scores[better] && int64(i) <= better
			if wasConsidered || boxes[i].overlap(boxes[better]) > mostOverlap {
				continue candidates
			}
		}
		best, least = int64(i), score
	}
	return best
}

type corners [4]float32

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

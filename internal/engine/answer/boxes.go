package answer

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A layout says which of a detector's outputs is which, as converters order them differently. The fourth is the count.
type layout struct{ corners, classes, scores int }

func findLayout(outputs []array.Array) (at layout, ok bool) {
	byRank := map[int][]int{}
	for i, output := range outputs {
		byRank[output.Rank()] = append(byRank[output.Rank()], i)
	}
	if len(outputs) != 4 || len(byRank[3]) != 1 || len(byRank[2]) != 2 {
		return at, false
	}
	at = layout{byRank[3][0], byRank[2][0], byRank[2][1]}
	isFraction := func(v float64) bool { return v != math.Floor(v) }
	if slices.ContainsFunc(realValues(graph.Port{}, outputs[at.classes]), isFraction) {
		at.classes, at.scores = at.scores, at.classes
	}
	count := outputs[at.scores].Len()
	return at, outputs[at.classes].Len() == count && outputs[at.corners].Len() == 4*count
}

type box struct {
	class, score float64
	corners      []float64
}

func (at layout) read(outputs []array.Array) (boxes []box) {
	for corners := range slices.Chunk(realValues(graph.Port{}, outputs[at.corners]), 4) {
		i := len(boxes)
		boxes = append(boxes, box{outputs[at.classes].Float(i), outputs[at.scores].Float(i), corners})
	}
	return boxes
}

func (a box) matches(b box) bool {
	return a.class == b.class && near(a.score, b.score) && slices.EqualFunc(a.corners, b.corners, near)
}

func compareBoxes(got, want []box) Verdict {
	var counts [2]int
	for side, boxes := range [][]box{got, want} {
		others, fault := want, "was not expected"
		if side == 1 {
			others, fault = got, "was not found"
		}
		for _, b := range boxes {
			if b.score <= sure {
				continue
			}
			counts[side]++
			if !slices.ContainsFunc(others, b.matches) {
				finding := fmt.Sprintf("class %v at %.3g, in %.3g, %s", b.class, b.score, b.corners, fault)
				return Verdict{Finding: finding}
			}
		}
	}
	return Verdict{fmt.Sprintf("boxes above %v: %d, expected %d; each has a partner", sure, counts[0], counts[1]), true}
}

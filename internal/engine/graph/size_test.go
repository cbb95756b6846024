package graph

import (
	"testing"

	"github.com/weft/weft/internal/engine/array"
)

func TestCapacitiesGrowInStepsThatLeaveNoGap(t *testing.T) {
	previous := 0
	for count := 1; count < 5000; count++ {
		least, most := Capacity(count)
		if count < least || count > most || 3*least < 2*most {
			t.Fatalf("%d has the range %d to %d", count, least, most)
		}
		if most != previous && (least != previous+1 || least != count) {
			t.Fatalf("%d to %d follows a capacity of %d", least, most, previous)
		}
		previous = most
	}
}

func TestSizesAreComparedAndBoundedWithoutTheirValues(t *testing.T) {
	n, m := Count(Input(array.Type{DType: array.Int64}), 5, 8), Count(Input(array.Type{DType: array.Int64}), 5, 8)
	for i, same := range [][2]Size{
		{n.Plus(m).Minus(n), m},
		{n.Plus(Fixed(1)).Minus(n), Fixed(1)},
		{n.Times(6).Plus(Fixed(4)).Over(3), n.Times(2).Plus(Fixed(1))},
		{n.Steps(2), n.Plus(Fixed(1)).Over(2)},
		{n.Over(9), Fixed(0)},
	} {
		if !same[0].Equal(same[1]) {
			t.Errorf("case %d: %v is not %v", i, same[0], same[1])
		}
	}
	if n.Equal(m) || n.Over(2).Times(2).Equal(n) {
		t.Error("sizes that may differ are taken to be equal")
	}
	if gap := n.Minus(m.Over(2)); gap.Least() != 1 || gap.Most() != 6 {
		t.Errorf("n - m/2 is from %d to %d, want 1 to 6", gap.Least(), gap.Most())
	}
}

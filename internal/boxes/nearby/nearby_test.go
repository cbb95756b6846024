package nearby_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/boxes/nearby"
)

func gridOf(suited, listed []nearby.Box) *nearby.Grid {
	g := nearby.For(suited, func(b *nearby.Box) nearby.Box { return *b })
	for i, b := range listed {
		g.Add(i, b)
	}
	return g
}

func TestEachBoxThatTouchesIsFoundOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		places, sizes := rapid.Float32Range(-100, 100), rapid.Float32Range(0, 30)
		if rapid.IntRange(0, 3).Draw(t, "wild") == 3 {
			wild := rapid.SampledFrom(
				[]float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 3e38, -3e38, 1e-44, -1},
			)
			places, sizes = rapid.OneOf(places, wild), rapid.OneOf(sizes, wild)
		}
		box := rapid.Custom(func(t *rapid.T) nearby.Box {
			return nearby.Box{
				X:      places.Draw(t, "x"),
				Y:      places.Draw(t, "y"),
				Width:  sizes.Draw(t, "width"),
				Height: sizes.Draw(t, "height"),
			}
		})
		boxes := rapid.SliceOfN(box, 20, 100).Draw(t, "boxes")
		g := gridOf(boxes[:rapid.IntRange(0, len(boxes)).Draw(t, "suited")], boxes)
		for _, a := range boxes {
			times := make([]int, len(boxes))
			for i := range g.Near(a) {
				times[i]++
			}
			for i, b := range boxes {
				touches := max(a.X, b.X) <= min(a.X+a.Width, b.X+b.Width) &&
					max(a.Y, b.Y) <= min(a.Y+a.Height, b.Y+b.Height)
				if times[i] > 1 || touches && times[i] == 0 {
					t.Fatalf("near %v, %v is found %d times", a, b, times[i])
				}
			}
		}
	})
}

func TestALargeCrowdGivesFewNeighbours(t *testing.T) {
	var boxes []nearby.Box
	for i := range 10_000 {
		boxes = append(boxes, nearby.Box{X: float32(i % 100), Y: float32(i / 100), Width: 1.1, Height: 1.1})
	}
	g := gridOf(boxes, boxes)
	for _, b := range boxes {
		if near := slices.Collect(g.Near(b)); len(near) > 36 {
			t.Fatalf("%d are near %v", len(near), b)
		}
	}
}

package nms_test

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/boxes/nearby"
	"github.com/weft/weft/internal/boxes/nms"
)

func TestOnlyKeptCandidatesSuppress(t *testing.T) {
	const side = 10
	boxAt := func(x *float32) nearby.Box { return nearby.Box{X: *x, Width: side, Height: side} }
	overlaps := func(a, b *float32) bool { return max(*a-*b, *b-*a) < side }
	want := []float32{0, 12, 100}
	var suppressor nms.Suppressor[float32]
	for limit := range 5 {
		got := suppressor.Keep([]float32{0, 6, 12, 100, 95}, limit, boxAt, overlaps)
		if !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Errorf("with the limit %d, got %v", limit, got)
		}
	}
}

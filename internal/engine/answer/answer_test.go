package answer

import (
	"math"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func TestClasses(t *testing.T) {
	m := &graph.Model{Outputs: []graph.Port{{Scale: 1.0 / 256, Zero: -128}}}
	scores := func(values ...int8) []array.Array { return []array.Array{array.Of(values, 1, len(values))} }
	for want, got := range map[Verdict][]array.Array{
		{"top class 1 at 0.562, expected 1 at 0.5", true}: scores(-128, 16, -16),
		{"top class 2 at 0.5, expected 1 at 0.5", true}:   scores(-128, -1, 0),
		{"top class 1 at 0.75, expected 1 at 0.5", false}: scores(-128, 64, -64),
		{"top class 0 at 0.5, expected 1 at 0.5", false}:  scores(0, -1, -128),
		{}: scores(0, 0),
	} {
		if got := Compare(m, got, scores(-128, 0, 0))[0]; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestBoxes(t *testing.T) {
	m := &graph.Model{Operators: map[string]int{"TFLite_Detection_PostProcess": 1}}
	// In the order of TensorFlow 2.
	detect := func(class, score, right float32) []array.Array {
		return []array.Array{
			array.Of([]float32{score}, 1, 1),
			array.Of([]float32{0, 0, 1, right}, 1, 1, 4),
			array.Of([]float32{1}, 1),
			array.Of([]float32{class}, 1, 1),
		}
	}
	for _, c := range []struct {
		got     []array.Array
		finding string
	}{
		{detect(3, 0.52, 0.45), "0, expected 1; each has a partner"},
		{detect(3, 0.3, 0.5), "was not found"},
		{detect(4, 0.6, 0.5), "was not expected"},
		{detect(3, 0.6, 0.7), "was not expected"},
		{detect(3, float32(math.NaN()), 0.5), "was not expected"},
	} {
		got := Compare(m, c.got, detect(3, 0.6, 0.5))[0]
		if !strings.HasSuffix(got.Finding, c.finding) || got.Agrees != strings.HasSuffix(c.finding, "partner") {
			t.Errorf("got %v, want %q", got, c.finding)
		}
	}
}

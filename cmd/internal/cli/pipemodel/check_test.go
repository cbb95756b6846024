package pipemodel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func TestCheckExplainsAQuantisedMismatch(t *testing.T) {
	for _, c := range []struct {
		scale   float64
		shape   []int
		answers bool
		want    string
	}{
		{0, []int{1, 4}, false, "out of tolerance\n1 of 1 outputs do not match."},
		{0.005, []int{1, 4}, false,
			"top class 1 at 0.975, expected 1 at 1\n1 of 1 outputs do not match; engines round"},
		{0.005, []int{1, 4}, true, "top class 1 at 0.975, expected 1 at 1\n<nil>."},
		{0.005, []int{2, 2}, false, "--atol 20 would allow"},
		{0.005, []int{2, 2}, true, "out of tolerance\n1 of 1 outputs do not match"},
	} {
		var out strings.Builder
		got, want := array.Of([]uint8{0, 195, 5, 0}, c.shape...), array.Of([]uint8{0, 200, 0, 0}, c.shape...)
		model := &graph.Model{Outputs: []graph.Port{{Scale: c.scale}}}
		err := tolerance{answers: c.answers}.report(&out, model, []array.Array{got}, []array.Array{want})
		fmt.Fprintf(&out, "%v.", err)
		if !strings.Contains(out.String(), c.want) {
			t.Errorf("got %q, want %q", out.String(), c.want)
		}
	}
}

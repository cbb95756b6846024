package vision_test

import (
	"testing"

	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
)

func TestWhetherAModelTakesSoundIsKnownBeforeItStarts(t *testing.T) {
	for name, c := range map[string]struct {
		model string
		want  bool
	}{
		"a card of sound":      {listener(t, listenerCard), true},
		"a card of pictures":   {save(t, echo(array.Float32, 1, 3, 8, 8), `{"input": {"color": "rgb"}}`), false},
		"no card":              {listener(t, ""), false},
		"a card that is wrong": {listener(t, "{"), false},
	} {
		if got := (&vision.Infer{Model: c.model}).TakesSound(); got != c.want {
			t.Errorf("with %s, it takes sound: %v", name, got)
		}
	}
}

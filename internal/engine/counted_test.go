package engine

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func TestWhatIsAppendedInPlaceDoesNotShowInThePast(t *testing.T) {
	cache, count := array.Of([]float32{1, 2, 0, 0, 0}, 5), array.Of([]int64{2})
	storage, position := graph.Input(cache.Type), graph.Input(count.Type)
	past := storage.ZeroPadded(0, graph.Count(position, 1, 4))
	present := graph.Concat(0, past, graph.Const(array.Of([]float32{10}, 1)))
	grown := present.Padded(5)
	if !grown.AppendsTo(storage) {
		t.Fatal("it does not append in place")
	}
	sums := graph.Concat(0, present.Reduce(op.Add, 0), past.Reduce(op.Add, 0))
	g := graph.Graph{Inputs: []*graph.Node{storage, position}, Outputs: []*graph.Node{grown, sums}}
	p, err := Compile(g, Options{})
	if err != nil {
		t.Fatal(err)
	}
	outputs := []array.Array{cache, array.New(sums.Type)}
	if err := p.Run([]array.Array{cache, count}, outputs); err != nil {
		t.Fatal(err)
	}
	if got := array.As[float32](cache.Data); !slices.Equal(got, []float32{1, 2, 10, 0, 0}) {
		t.Errorf("the cache holds %v", got)
	}
	if got := array.As[float32](outputs[1].Data); !slices.Equal(got, []float32{13, 3}) {
		t.Errorf("the present and the past add up to %v, want 13 and 3", got)
	}
}

package engine

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// positives counts a list's positive elements, which the trace has to ask for.
func positives(x *graph.Node) (int, error) {
	count, err := x.Like(0).Less(x).Cast(array.Int64).Reduce(op.Add, 0).Known()
	if err != nil {
		return 0, err
	}
	return int(count.Int(0)), nil
}

// fickle has sizes and a branch that depend on the data. One side needs a value from before that the other does not.
func fickle(traces *int) func([]*graph.Node) ([]*graph.Node, error) {
	weights := graph.Const(enginetest.Values(rand.New(rand.NewPCG(1, 2)), 1, 6, 6))
	return func(inputs []*graph.Node) ([]*graph.Node, error) {
		*traces++
		early := inputs[0].MatMul(weights)
		x := early.Unary(op.Tanh).MatMul(weights)
		count, err := positives(x)
		if err != nil {
			return nil, err
		}
		if count%2 == 1 {
			x = x.Add(early)
		}
		kept := x.Slice(0, 0, count, 1).Neg()
		count, err = positives(kept)
		if err != nil {
			return nil, err
		}
		return []*graph.Node{kept.Slice(0, 0, count, 1), x, inputs[0]}, nil
	}
}

func TestSizesThatDependOnTheDataMatchEagerRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := fickle(new(int))
		r, random := NewRoutine(f, Options{}), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var c Call
		for range 12 {
			input := enginetest.Values(random, 1, 6)
			got, err := r.Run(&c, []array.Array{input})
			if err != nil {
				t.Fatal(err)
			}
			eager, _ := f([]*graph.Node{graph.Const(input)})
			want, _ := enginetest.Reference(graph.Graph{Outputs: eager}, nil)
			if err := enginetest.Compare(got, want, 1e-5); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestAKnownWayIsNeitherTracedNorComputedTwice(t *testing.T) {
	var traces int
	var flops int64
	r, c := NewRoutine(fickle(&traces), Options{}), Call{Runner: func(p *Program, inputs, outputs []array.Array) error {
		flops += p.FLOPs()
		return p.Run(inputs, outputs)
	}}
	inputs := []array.Array{enginetest.Values(rand.New(rand.NewPCG(3, 4)), 1, 6)}
	must(r.Run(&c, inputs))(t)
	if want := int64(2 * 2 * 6 * 6); flops != want {
		t.Errorf("the stages did %d FLOPs, want %d", flops, want)
	}
	if allocations := testing.AllocsPerRun(5, func() { _, _ = r.Run(&c, inputs) }); allocations > 0 || traces != 1 {
		t.Errorf("got %v allocations and %d traces, want 0 and 1", allocations, traces)
	}
}

func TestWhatStaysCompiledIsBounded(t *testing.T) {
	r := NewRoutine(func(inputs []*graph.Node) ([]*graph.Node, error) {
		size, err := inputs[0].Known()
		return []*graph.Node{graph.Iota(int(size.Int(0)))}, err
	}, Options{})
	var c Call
	for i := range 2 * keptAnswers {
		if got := must(r.Run(&c, []array.Array{array.Of([]int64{int64(i)})}))(t); got[0].Len() != i {
			t.Fatalf("got %v for %d", got[0].Type, i)
		}
	}
	if kept := len(r.function.first[0].stage.next); kept != keptAnswers {
		t.Errorf("%d answers are kept, want %d", kept, keptAnswers)
	}
	for size := range 2 * keptVariants {
		must(r.Run(&c, []array.Array{array.Of(make([]int64, size+1), size+1)}))(t)
	}
	if kept := len(r.function.first); kept != keptVariants {
		t.Errorf("%d types are kept, want %d", kept, keptVariants)
	}
}

func TestAFunctionThatChangesIsRefused(t *testing.T) {
	asks := true
	r := NewRoutine(func(inputs []*graph.Node) (_ []*graph.Node, err error) {
		if asks {
			_, err = inputs[0].Known()
		}
		return inputs, err
	}, Options{})
	must(r.Run(&Call{}, []array.Array{array.Of([]int64{1})}))(t)
	asks = false
	_, err := r.Run(&Call{}, []array.Array{array.Of([]int64{2})})
	if err == nil || !strings.Contains(err.Error(), "the same each time") {
		t.Error(err)
	}
}

package main

import (
	"math"
	"testing"

	"github.com/weft/weft/infer"
)

func TestCompiledTrainingFollowsEagerAndSolvesTheEquation(t *testing.T) {
	u := infer.Compile(network).Run
	weights, losses, err := train(u, steps)
	if err != nil {
		t.Fatal(err)
	}
	if worst, err := worstError(u, weights); !(worst < 0.01) || err != nil {
		t.Errorf("it is up to %v from the solution: %v", worst, err)
	}
	_, eager, err := train(network, 200)
	if err != nil {
		t.Fatal(err)
	}
	apart := 0.0
	for step, want := range eager {
		apart = max(apart, math.Abs(losses[step]-want)/min(want, 1))
	}
	t.Log("the losses are up to", apart, "apart")
	if !(apart < 1e-5) {
		t.Fail()
	}
}

func BenchmarkTraining(b *testing.B) {
	for _, way := range []string{"eager", "compiled"} {
		b.Run(way, func(b *testing.B) {
			for b.Loop() {
				u := infer.Func(network)
				if way == "compiled" { // and that is timed too
					u = infer.Compile(network).Run
				}
				if _, _, err := train(u, 200); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A task is the kernel chosen to compute a node, which may take in some of the nodes before it.
// One that has no build only rearranges its arguments, and is left to the schedule.
type task struct {
	KernelTime
	node    *graph.Node
	writes  layout
	args    []argument
	scratch int // float32 elements, which come as one more argument
	build   builder
	byRows  *byRows // if it can be part of a chain
}

// A builder makes a step, once the places of the result and the arguments are known.
type builder func(out value, args []value) step

type argument struct {
	node   *graph.Node
	layout layout
}

type selector struct {
	Options
	uses       map[*graph.Node]int
	precisions map[*graph.Node]passes.Precision
	shuffles   passes.Shuffles
	rows       map[[3]array.View]*kernel.Rows
}

// selectTasks covers the graph from its outputs back, and returns the tasks in the order in which they run.
func selectTasks(g graph.Graph, options Options) (tasks []*task) {
	s := &selector{options, g.Uses(), passes.Precisions(g), passes.Shuffles{}, map[[3]array.View]*kernel.Rows{}}
	needed := map[*graph.Node]bool{}
	for _, n := range g.Outputs {
		needed[n] = true
	}
	for _, n := range slices.Backward(g.Nodes()) {
		if !needed[n] || n.Op == nil || n.Len() == 0 {
			continue
		}
		t := s.chained(n, s.choose(n))
		t.node = n
		if t.Detail == "" {
			t.Detail = n.String()
		}
		for _, arg := range t.args {
			needed[arg.node] = true
		}
		tasks = append(tasks, t)
	}
	slices.Reverse(tasks)
	return tasks
}

// choose tries the kernels that do most first.
func (s *selector) choose(n *graph.Node) *task {
	kernels := []func(*graph.Node) *task{rearrangement, take}
	hasEmpty := slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return arg.Len() == 0 })
	if n.DType == array.Float32 && !hasEmpty {
		kernels = []func(*graph.Node) *task{
			s.sample, s.shuffle, rearrangement, take, s.attention, s.rowProduct, s.layer, s.maxPool, s.formula,
		}
	} else if !hasEmpty {
		kernels = append(kernels, s.sample, s.layer, s.maxPool, argMax, argSort, s.formula, convertBytes, plainLoop)
	}
	for _, try := range kernels {
		if t := try(n); t != nil {
			return t
		}
	}
	return reference(n)
}

func rearrangement(n *graph.Node) *task {
	switch n.Op.(type) {
	case op.Viewer, op.Concat, op.Pad:
		return &task{args: arguments(anyStrides, n.Args...)}
	}
	return nil
}

func arguments(l layout, nodes ...*graph.Node) []argument {
	args := make([]argument, len(nodes))
	for i, n := range nodes {
		args[i] = argument{n, l}
	}
	return args
}

func named(name string) KernelTime { return KernelTime{Name: name} }

// tunable names a task as a layer, and returns what was chosen for that.
func (s *selector) tunable(t *task) device.Choice {
	t.Layers = []string{t.Name + " " + t.Detail}
	return s.For(t.Layers[0])
}

package engine

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Tracer follows one trace of a Function. It answers when the trace asks for the value of a node, and at the end it
// cuts the graph into stages, one for each such question and one for the outputs.
//
// A trace always starts from the top of the function, even if the call has already run some stages and only lacks the
// next. So there are two ways to answer. Say the function asks for a and then for b, and the call has run the stage
// that computes a:
//
//	a is replayed: its value is taken from what that stage left, and the stage is not made again
//	b is computed by an evaluator, and noted as a question, for which Finish makes a stage
type Tracer[A any] struct {
	arg         *A            // nil if the function is traced before there is an argument
	lackedValue bool          // the trace asked for a value that could not be given
	passed      []any         // the stages that the call has run, and that are still to be replayed
	values      []array.Array // what they left

	slots     map[*graph.Node]int // which of a call's values each input is, and each node that a stage passes on
	count     int                 // of values
	inputs    []input[A]          // since the last question
	asked     []question[A]       // after the passed stages
	answers   map[*graph.Node]array.Array
	evaluator evaluator
	made      []*stage[A] // by Finish
}

type input[A any] struct {
	node *graph.Node
	feed Feed[A]
}

// A question ends a stage.
type question[A any] struct {
	inputs []input[A]
	nodes  []*graph.Node // the one asked for, or the function's outputs
	answer array.Array
}

func newTracer[A any](arg *A, passed []any, values []array.Array) *Tracer[A] {
	return &Tracer[A]{
		arg: arg, passed: passed, values: values,
		slots: map[*graph.Node]int{}, answers: map[*graph.Node]array.Array{}, evaluator: evaluator{},
	}
}

func (t *Tracer[A]) argument() (arg A) {
	if t.arg != nil {
		arg = *t.arg
	}
	return arg
}

// Input returns a placeholder for what feed gives in each call.
func (t *Tracer[A]) Input(of array.Type, feed Feed[A]) *graph.Node {
	n := graph.ResolvableInput(of, t)
	t.inputs = append(t.inputs, input[A]{n, feed})
	return n
}

// ValueOf implements graph.Resolver.
func (t *Tracer[A]) ValueOf(n *graph.Node) (answer array.Array, err error) {
	answer, askedBefore := t.answers[n]
	isFinished := t.made != nil
	switch {
	case askedBefore:
		return answer, nil
	case t.arg == nil || isFinished:
		t.lackedValue = true
		return answer, graph.ErrNotKnown
	case len(t.passed) > 0:
		answer = t.replay(n)
	default:
		answer, err = t.compute(n)
		if err != nil {
			return answer, err
		}
		t.asked = append(t.asked, question[A]{t.inputs, []*graph.Node{n}, answer})
	}
	t.answers[n] = answer
	t.inputs = nil
	return answer, nil
}

// replay answers from the next of the passed stages. That stage was made from an earlier trace, with other nodes, so
// this trace's nodes are matched to its values by their order.
func (t *Tracer[A]) replay(asked *graph.Node) array.Array {
	first := t.count
	nodes := t.enter(t.inputs, asked)
	for _, i := range t.passed[0].(*stage[A]).carried {
		t.keep(nodes[i])
	}
	t.keep(asked)
	for n, slot := range t.slots {
		if slot >= first {
			t.evaluator[n] = t.values[slot]
		}
	}
	t.passed = t.passed[1:]
	return t.values[t.count-1].Clone()
}

// compute answers by evaluating n on the function's argument.
func (t *Tracer[A]) compute(n *graph.Node) (array.Array, error) {
	for _, in := range t.inputs {
		value, err := in.feed(*t.arg)
		if err != nil {
			return array.Array{}, err
		}
		if err := value.Picture.Fetch(); err != nil { // the evaluator works on the host
			return array.Array{}, err
		}
		t.evaluator[in.node] = value
	}
	answer, err := t.evaluator.value(n)
	return answer.Clone(), err
}

// enter begins a stage, and returns its nodes in an order that is the same in every trace.
func (t *Tracer[A]) enter(inputs []input[A], outputs ...*graph.Node) []*graph.Node {
	for _, in := range inputs {
		t.keep(in.node)
	}
	return graph.Ancestors(outputs, t.kept)
}

// keep makes n the next of a call's values.
func (t *Tracer[A]) keep(n *graph.Node) {
	t.slots[n] = t.count
	t.count++
}

func (t *Tracer[A]) kept(n *graph.Node) bool {
	_, found := t.slots[n]
	return found
}

// Finish ends the trace. It compiles every stage but the last, and returns the graph of that.
func (t *Tracer[A]) Finish(outputs []*graph.Node, options Options) (graph.Graph, error) {
	if len(t.passed) > 0 {
		return graph.Graph{}, errors.New("the function does not do the same each time that it is traced")
	}
	last := question[A]{inputs: t.inputs, nodes: outputs}
	neededLater := t.crossing(append(slices.Clip(t.asked), last))
	for _, q := range t.asked {
		// The stage's results are what later stages need of it, and then the answer.
		answer := q.nodes[0]
		var carried []int
		var results []*graph.Node
		for at, n := range t.enter(q.inputs, answer) {
			if neededLater[n] && !t.kept(n) && n != answer {
				carried = append(carried, at)
				results = append(results, n)
			}
		}
		results = append(results, answer)

		s, g := t.addStage(q.inputs, results)
		program, err := Compile(g, options)
		if err != nil {
			return g, err
		}
		s.program, s.carried = program, carried
		for _, n := range results {
			t.keep(n)
		}
	}
	t.enter(last.inputs)
	_, g := t.addStage(last.inputs, outputs)
	return g, nil
}

// addStage makes the stage that computes results from the values kept so far, and returns it with its graph.
// It links it to the stage before, under the answer that this trace got there.
func (t *Tracer[A]) addStage(inputs []input[A], results []*graph.Node) (*stage[A], graph.Graph) {
	s := &stage[A]{}
	for _, in := range inputs {
		s.feeds = append(s.feeds, in.feed)
	}
	g, sources := graph.Extract(results, t.kept)
	for _, n := range sources {
		s.sources = append(s.sources, t.slots[n])
	}
	if before := len(t.made) - 1; before >= 0 {
		t.made[before].next.add(t.asked[before].answer.Data, s, keptAnswers)
	}
	t.made = append(t.made, s)
	return s, g
}

// crossing returns the operations that one stage computes and a later one needs.
func (t *Tracer[A]) crossing(questions []question[A]) map[*graph.Node]bool {
	computed, crosses := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	isAvailable := func(n *graph.Node) bool { return computed[n] || t.kept(n) }
	for _, q := range questions {
		for _, n := range graph.Ancestors(q.nodes, isAvailable) {
			crosses[n] = computed[n] // by an earlier stage, as each visits a node once
			computed[n] = n.Op != nil
		}
	}
	return crosses
}

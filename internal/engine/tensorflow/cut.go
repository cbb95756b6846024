package tensorflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/text/spelling"
)

// An end is an input or an output of the model, and the name by which users know it.
type end struct {
	value
	name string
}

// A part is what lies between the inputs and the outputs of a graph. A file marks neither, so users may choose them.
type part struct {
	*graphDef
	inputs, outputs []end
	needed          []*node           // by the outputs, in the file's order
	used            map[*node][]value // the outputs of each of those that are needed
}

const mostOutputs = 1024

func (g *graphDef) cut(cut graph.Cut) (*part, error) {
	inputs, err := g.findEnds("input", cut.Inputs)
	if err != nil {
		return nil, err
	}
	outputs, err := g.findEnds("output", cut.Outputs)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		inputs = g.placeholders()
	}
	if len(outputs) == 0 {
		outputs = g.lastValues(inputs)
	}
	if len(outputs) == 0 {
		return nil, errors.New("no node of the graph looks like an output; name the outputs")
	}
	if len(outputs) > mostOutputs {
		return nil, fmt.Errorf("the graph has more than %d outputs; name those that are wanted", mostOutputs)
	}
	p := &part{graphDef: g, inputs: inputs, outputs: outputs, used: map[*node][]value{}}
	reached, err := p.walk()
	if err != nil {
		return nil, err
	}
	isReached := func(input end) bool { return reached[input.value] }
	if len(cut.Inputs) == 0 {
		p.inputs = slices.DeleteFunc(inputs, func(input end) bool { return !isReached(input) })
	} else if !slices.ContainsFunc(inputs, isReached) {
		return nil, fmt.Errorf("the outputs do not depend on the input %q", inputs[0].name)
	}
	return p, nil
}

// findEnds finds the values that a user has named, where role is "input" or "output".
func (g *graphDef) findEnds(role string, names []string) (ends []end, err error) {
	named := map[value]bool{}
	for _, name := range names {
		v := parseValue(name)
		if g.byName[v.node] == nil {
			hint := spelling.Hint(v.node, slices.Sorted(maps.Keys(g.byName)))
			return nil, fmt.Errorf("the graph has no node %q to be an %s%s", v.node, role, hint)
		}
		if named[v] {
			return nil, fmt.Errorf("the %s %q is named twice", role, name)
		}
		named[v] = true
		ends = append(ends, end{v, name})
	}
	return ends, nil
}

func (n *node) isPlaceholder() bool { return n.op == "Placeholder" || n.op == "PlaceholderV2" }

func (g *graphDef) placeholders() (ends []end) {
	for _, n := range g.nodes {
		if n.isPlaceholder() {
			ends = append(ends, end{value{node: n.name}, n.name})
		}
	}
	return ends
}

// notResults are the operators whose nodes nothing may use, and yet are no output.
var notResults = []string{
	"Assert", "Assign", "AssignVariableOp", "Const", "HistogramSummary", "MergeSummary", "NoOp", "Placeholder",
	"PlaceholderV2", "Save", "SaveV2", "ScalarSummary",
}

// lastValues returns the outputs of the nodes that nothing uses, and that depend on the inputs, if there are any.
func (g *graphDef) lastValues(inputs []end) (ends []end) {
	users := map[string][]*node{}
	awaited := map[string]bool{}
	for _, n := range g.nodes {
		for _, input := range n.inputs {
			users[input.node] = append(users[input.node], n)
		}
		for _, name := range n.after {
			awaited[name] = true
		}
	}
	isFed := downstream(inputs, users)
	for _, n := range g.nodes {
		isUsed := len(users[n.name]) > 0 || awaited[n.name]
		if isUsed || slices.Contains(notResults, n.op) || len(inputs) > 0 && !isFed[n.name] {
			continue
		}
		count, err := n.countOutputs()
		if err != nil || len(ends) > mostOutputs { // either is refused later
			count = 1
		}
		for i := range count {
			v := value{n.name, i}
			ends = append(ends, end{v, v.String()})
		}
	}
	return ends
}

// downstream returns the names of the nodes that depend on the inputs.
func downstream(inputs []end, users map[string][]*node) map[string]bool {
	found := map[string]bool{}
	var pending []string
	for _, input := range inputs {
		pending = append(pending, input.node)
	}
	for i := 0; i < len(pending); i++ {
		for _, user := range users[pending[i]] {
			if !found[user.name] {
				found[user.name] = true
				pending = append(pending, user.name)
			}
		}
	}
	return found
}

// walk goes back from the outputs as far as the inputs, and notes the nodes on the way. It returns every value met.
func (p *part) walk() (reached map[value]bool, err error) {
	isInput := map[value]bool{}
	for _, input := range p.inputs {
		isInput[input.value] = true
	}
	var pending []value
	for _, output := range p.outputs {
		pending = append(pending, output.value)
	}
	reached = map[value]bool{}
	for i := 0; i < len(pending); i++ {
		v := pending[i]
		wasReached := reached[v]
		reached[v] = true
		if wasReached || isInput[v] {
			continue
		}
		n := p.byName[v.node]
		if n.isPlaceholder() {
			return nil, fmt.Errorf("the outputs need the placeholder %q, which is not among the inputs", v)
		}
		p.used[n] = append(p.used[n], v)
		if len(p.used[n]) > 1 {
			continue
		}
		for _, input := range n.inputs {
			if p.byName[input.node] == nil {
				return nil, fmt.Errorf("%v: nothing defines its input %q", n, input)
			}
		}
		pending = append(pending, n.inputs...)
	}
	p.needed = slices.SortedFunc(maps.Keys(p.used), func(a, b *node) int { return a.index - b.index })
	return reached, nil
}

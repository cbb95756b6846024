package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/line/secret"
	"github.com/weft/weft/internal/text/spelling"
)

// An end is one side of a link.
type end struct {
	node *node
	pad  string
}

func (p *Pipeline) build(chains []Chain) error {
	items := slices.Concat(chains...)
	if len(items) == 0 {
		return errors.New("the pipeline is empty")
	}
	ends, err := p.addAll(items)
	if err != nil {
		return err
	}
	for _, chain := range chains {
		for i := 1; i < len(chain); i++ {
			if err := connect(ends[i-1], ends[i]); err != nil {
				return fmt.Errorf("cannot link %s to %s: %w", ends[i-1].node.name, ends[i].node.name, err)
			}
		}
		ends = ends[len(chain):]
	}
	if err := p.expandBins(); err != nil {
		return err
	}
	if err := p.sort(); err != nil {
		return err
	}
	return p.negotiate()
}

// addAll makes the nodes. Names that the user chose come first, so that numbered ones avoid them,
// and references last, so that they may point forward.
func (p *Pipeline) addAll(items []Element) (ends []end, err error) {
	ends = make([]end, len(items))
	used := map[Element]*node{}
	for _, chosenNames := range []bool{true, false} {
		for i, item := range items {
			e, isNamed := item.(named)
			if is[reference](item) || chosenNames != (e.name != "") {
				continue
			}
			if !isNamed {
				e.element = item
			}
			if err := limit.Elements.Check(int64(len(p.byName) + 1)); err != nil {
				return nil, err
			}
			ends[i].node, err = p.newNode(e)
			if err != nil {
				return nil, err
			}
			// Pointers to empty structs may be equal by chance, and there is no state to share.
			if first := used[e.element]; first != nil && reflect.TypeOf(e.element).Elem().Size() > 0 {
				return nil, fmt.Errorf("%s is used twice; to link it again, give it a name and use Ref", first.name)
			}
			used[e.element] = ends[i].node
		}
	}
	for i, item := range items {
		ref, isReference := item.(reference)
		if !isReference {
			p.nodes = append(p.nodes, ends[i].node)
			continue
		}
		name, pad, _ := strings.Cut(string(ref), ".")
		ends[i] = end{p.byName[name], pad}
		if ends[i].node == nil {
			hint := spelling.Hint(name, slices.Sorted(maps.Keys(p.byName)))
			return nil, fmt.Errorf("no element is named %q%s", name, hint)
		}
	}
	return ends, nil
}

func (p *Pipeline) newNode(e named) (*node, error) {
	if !e.defaulted {
		if err := checkElement(e.element); err != nil {
			return nil, err
		}
		e.kind = kindName(e.element)
	}
	p.addSecretsOf(e.element)
	if secret.In("name", e.name) != nil {
		return nil, fmt.Errorf("the name of a %s holds a secret, which results would show; choose another", e.kind)
	}
	if p.byName[e.name] != nil {
		return nil, fmt.Errorf("two elements are named %q", e.name)
	}
	isNumbered := e.name == ""
	for e.name == "" || p.byName[e.name] != nil {
		e.name = numberedName(e.kind, p.numbered[e.kind])
		p.numbered[e.kind]++
	}
	p.secrets.AddName(e.name)
	if err := property.Check(e.element); err != nil {
		return nil, &Error{e.name, err}
	}
	n := &node{pipeline: p, name: e.name, kind: e.kind, element: e.element, settings: e.element}
	n.source = is[Source](e.element) || is[Bin](e.element)
	n.sink, n.traced = is[Sink](e.element), is[Traced](e.element)
	if err := n.guard(n.readRule); err != nil {
		return nil, err
	}
	if n.source && isNumbered {
		n.address = addressOf(e.element)
	}
	n.displacementError = sync.OnceValue(n.checkDisplacement)
	p.byName[n.name] = n
	return n, nil
}

// readRule asks the element what it is, and gives the node what goes with that.
func (n *node) readRule() error {
	n.rule = RuleOf(n.element)
	n.picker = pickerOf(n.element)
	n.sleeps = isSleeper(n.element)
	n.isPrompt = isPromptSleeper(n.element)
	n.previews = is[Previewer](n.element)
	if n.previews && (!n.rule.has(Samples) || n.rule.has(PerSource)) {
		return errors.New("it is a Previewer, so it must have the trait Samples, and not PerSource")
	}
	if n.rule.Tap != nil && (!is[Tapper](n.element) || n.rule.has(PerSource)) {
		return errors.New("its rule has a Tap, so it must be a Tapper, and not PerSource")
	}
	if n.rule.Queue == nil {
		return nil
	}
	if n.source || n.traced {
		return errors.New("only a filter or a sink can have a Queue")
	}
	n.queue = newQueue(n)
	n.rule.Holds += n.queue.mostBuffers() + 1
	return nil
}

// numberedName follows GStreamer: "queue0", but "avdec_h264-0".
func numberedName(kind string, number int) string {
	if strings.TrimRight(kind, "0123456789") != kind {
		kind += "-"
	}
	return kind + strconv.Itoa(number)
}

func connect(from, to end) error {
	a, b := from.node, to.node
	inputPad := "sink"
	if b.rule.has(Joins) {
		inputPad = "sink_%u"
	}
	switch {
	case a.isSink():
		return fmt.Errorf("%s is a sink, and has no output", a.name)
	case b.isSource():
		return fmt.Errorf("%s is a source, and has no input", b.name)
	case len(a.outputs) > 0 && a.rule.Pads == nil:
		return fmt.Errorf(`%s already feeds %s; put a "tee" after it`, a.name, a.outputs[0].to.name)
	case len(b.inputs) > 0 && !b.rule.has(Joins):
		return fmt.Errorf(`%s already has an input from %s; put a "funnel" before it`, b.name, b.inputs[0].from.name)
	case from.pad != "" && slices.ContainsFunc(a.outputs, func(l *link) bool { return l.pad == from.pad }):
		return fmt.Errorf(`%s.%s is linked twice; put a "tee" after it`, a.name, from.pad)
	}
	if err := from.checkPad(a.rule.Pads...); err != nil {
		return err
	}
	if err := to.checkPad(inputPad); err != nil {
		return err
	}
	l := &link{from: a, to: b, pad: from.pad, input: len(b.inputs)}
	a.outputs, b.inputs = append(a.outputs, l), append(b.inputs, l)
	return nil
}

func (e end) checkPad(templates ...string) error {
	if templates == nil {
		templates = []string{"src"}
	}
	stem := strings.TrimRight(e.pad, "0123456789")
	if e.pad == "" || slices.Contains(templates, e.pad) || stem != e.pad && slices.Contains(templates, stem+"%u") {
		return nil
	}
	return fmt.Errorf("%s has no pad %q, only %s", e.node.name, e.pad, strings.Join(templates, " and "))
}

// sort puts each node before those that it feeds, keeping chains together.
func (p *Pipeline) sort() error {
	var sorted []*node
	arrived := map[*node]int{}
	var visit func(*node)
	visit = func(n *node) {
		sorted = append(sorted, n)
		for _, l := range n.outputs {
			arrived[l.to]++
			if arrived[l.to] == len(l.to.inputs) && l.to.pipeline == p {
				visit(l.to)
			}
		}
	}
	for _, n := range p.nodes {
		if n.isSource() || n.rule.has(Open) && len(n.inputs) == 0 {
			visit(n)
		} else if len(n.inputs) == 0 {
			return fmt.Errorf(`nothing feeds %s; put a source, or a missing "!", before it`, n.name)
		}
	}
	for _, n := range p.nodes {
		if arrived[n] < len(n.inputs) {
			return fmt.Errorf("%s is fed by a loop of links", n.name)
		}
	}
	p.nodes = sorted
	return nil
}

// splice puts a new element into a link, which then ends at it. The reason is for the plan.
// The caller must add the node to p.nodes.
func (p *Pipeline) splice(l *link, kindName, reason string) (*node, error) {
	kind, err := KindNamed(kindName)
	if err != nil {
		return nil, fmt.Errorf("%s needs a %s before it, %s, but %w", l.to.name, kindName, reason, err)
	}
	n, err := p.newNode(named{element: kind.New(), kind: kind.Name, defaulted: true})
	if err != nil {
		return nil, err
	}
	onward := &link{from: n, to: l.to, input: l.input}
	n.reason, n.inputs, n.outputs = reason, []*link{l}, []*link{onward}
	l.to.inputs[l.input] = onward
	l.to, l.input = n, 0
	return n, nil
}

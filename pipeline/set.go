package pipeline

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/text/spelling"
)

// Set changes a property of a running element, such as the model of an infer or the threshold of an nms. The value is
// written as in a launch line, without quotes. Only properties that pipe-inspect marks as live can change.
// It returns once the change holds. If it fails, the element goes on as it was.
func (p *Pipeline) Set(element, name, value string) error {
	select {
	case <-p.flowing:
	case <-p.stopping.Done():
	}
	p.changing.Lock()
	defer p.changing.Unlock()
	p.mu.Lock()
	n, names := p.byName[element], slices.Sorted(maps.Keys(p.byName))
	p.mu.Unlock()
	if p.stopping.Err() != nil {
		return errors.New("the pipeline has stopped")
	} else if n == nil {
		return Invalidf("no element is named %q%s", element, spelling.Hint(element, names))
	}
	p.secrets.Add(name, value)
	changed, err := property.Changed(n.element, name, value)
	if err != nil {
		return n.blame(invalid{err})
	}
	if n.fusion != nil {
		return n.blame(n.replace(changed))
	} else if _, traced := n.element.(Traced); traced {
		return n.blame(errSharesTensors)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if reloader, ok := n.element.(Reloader); ok {
		if err := reloader.Reload(changed); err != nil {
			return n.blame(err)
		}
	}
	elements := []Element{n.element}
	if n.pristine.IsValid() {
		elements = append(elements, n.pristine.Interface())
	}
	for _, h := range n.hosts {
		elements = append(elements, h.element)
	}
	for _, e := range elements {
		err = cmp.Or(err, property.Set(e, name, value))
	}
	return err
}

// A Reloader is an element, not [Traced], that has work to do when a live property is set, such as reading a file.
type Reloader interface {
	// Reload is given a new element with the properties as they will be. An error refuses the change.
	// It is called once, however many copies a [PerSource] element has.
	Reload(changed Element) error
}

var errSharesTensors = errors.New("it cannot change while its tensors pass to or from elements that are not fused with it")

// replace puts a new element in a fused run. It starts beside the old one, which serves until the run is compiled again.
func (n *node) replace(e Element) error {
	f := n.fusion
	if f.last().below.tensors || f.needsTensors() && n.rule.Attaches != 0 || !reflect.DeepEqual(RuleOf(e), n.rule) {
		return errSharesTensors
	}
	h := &Host{node: n, element: e}
	if starter, ok := e.(Starter); ok {
		if err := starter.Start(h); err != nil {
			h.free()
			return err
		}
	}
	head := f.members[0]
	head.mu.Lock()
	defer head.mu.Unlock()
	function := f.function
	swap := func() {
		n.pipeline.mu.Lock()
		defer n.pipeline.mu.Unlock()
		n.hosts[0], h = h, n.hosts[0]
		n.element = n.hosts[0].element
	}
	defer func() { n.closeHost(h) }()
	if n.hosts[0].ended {
		return errors.New("its stream has ended")
	}
	swap()
	f.reset()
	if _, _, err := f.function.Prepare(f.incoming); err != nil && (!f.needsTensors() || f.incoming != nil) {
		swap()
		f.function = function
		return err
	}
	return nil
}

package pipeline

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/internal/text/spelling"
)

var errStopped = errors.New("the pipeline has stopped")

// Set changes a property of a running element, such as the model of an infer or the threshold of an nms. The value is
// written as in a launch line, without quotes. Only properties that pipe-inspect marks as live can change.
//
// Buffers flow while Set loads and compiles. Once it has returned, the element adopts the change before its next
// buffer. If it fails, the element goes on as it was. It may be called inside a loop over Frames.
// A source adopts the change as its next Push returns.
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
		return errStopped
	}
	if n == nil {
		return Invalidf("no element is named %q%s", element, spelling.Hint(element, names))
	}
	p.secrets.Add(name, value)
	changed, err := property.Changed(n.settings, name, value)
	if err != nil {
		return n.blame(invalid{err})
	}
	if n.traced {
		return n.blame(n.replace(changed))
	}
	if reloader, ok := n.element.(Reloader); ok {
		if err := n.reload(reloader, changed, func() { n.setProperty(name, value) }); err != nil {
			return err
		}
		n.accept(changed)
		return nil
	}
	n.accept(changed)
	n.changes.add(func() { n.setProperty(name, value) })
	n.adoptChangesIfIdle()
	return nil
}

func (n *node) accept(changed Element) {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	n.settings = changed
}

// setProperty changes the element, and every copy that there is or will be.
func (n *node) setProperty(name, value string) {
	elements := []Element{n.element}
	if n.pristine.IsValid() {
		elements = append(elements, n.pristine.Interface())
	}
	for _, at := range n.openSlots() {
		if at.copy != nil {
			elements = append(elements, at.copy.element)
		}
	}
	n.gate.enter()
	defer n.gate.leave()
	for _, e := range elements {
		_ = property.Set(e, name, value) // Set has seen this succeed
	}
}

// changes is what Set has prepared for a node, and the node has yet to adopt.
type changes struct {
	mu      sync.Mutex
	waiting []func()
	hasAny  atomic.Bool
}

func (c *changes) add(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, change)
	c.hasAny.Store(true)
}

func (c *changes) take() []func() {
	if !c.hasAny.Load() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.waiting
	c.waiting = nil
	c.hasAny.Store(false)
	return waiting
}

// adoptChanges runs between two buffers, with the node's lock held or, in a source, on its thread.
// While frames are pending on a device, a change waits for the last of them.
func (n *node) adoptChanges() {
	if len(n.pending) > 0 {
		return
	}
	for _, change := range n.changes.take() {
		change()
	}
}

// adoptChangesIfIdle saves a change from waiting for a buffer that may be hours away.
func (n *node) adoptChangesIfIdle() {
	if !n.isSource() && n.mu.TryLock() {
		defer n.mu.Unlock()
		n.adoptChanges()
	}
}

//go:build linux || darwin

package cuda

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/engine/gpu"
)

// earlyStartsFrom is the first compute capability on which a kernel can start before the one before it has ended.
// The kernel then waits for that by itself: see ENTER in package gpu.
const earlyStartsFrom = 90

// A chain is a CUDA graph that is being made, in which each node follows the last. It keeps the first failure.
type chain struct {
	*queue
	graph, last handle
	outcome     status
}

// instantiate makes a graph that can be launched, of the nodes that fill adds. The context must be current.
func (q *queue) instantiate(executable *handle, fill func(*chain)) status {
	c := &chain{queue: q}
	if s := q.cu.GraphCreate(&c.graph, 0); s != 0 {
		return s
	}
	defer q.cu.GraphDestroy(c.graph)
	fill(c)
	if c.outcome != 0 {
		return c.outcome
	}
	return q.cu.GraphInstantiateWithFlags(executable, c.graph, 0)
}

func (c *chain) addKernels() {
	var link edge
	if c.capability >= earlyStartsFrom {
		link = edge{fromPort: portProgrammatic, kind: dependencyProgrammatic}
	}
	for _, l := range c.launches {
		c.follow(c.kernel(l), link)
	}
}

func (c *chain) addTimedKernels() {
	c.follow(c.event(), edge{})
	for _, l := range c.launches {
		c.follow(c.kernel(l), edge{})
		c.follow(c.event(), edge{})
	}
}

func (c *chain) note(s status) { c.outcome = cmp.Or(c.outcome, s) }

// follow puts a node after the last.
func (c *chain) follow(node handle, link edge) {
	if c.last != 0 && c.outcome == 0 {
		c.note(c.cu.GraphAddDependencies(c.graph, &c.last, &node, &link, 1))
	}
	c.last = node
}

// kernel returns a new node for a launch. The driver is given the address of each argument, and copies them.
func (c *chain) kernel(l gpu.Launch) (node handle) {
	var arguments []unsafe.Pointer
	for _, space := range l.Buffers() {
		arguments = append(arguments, unsafe.Pointer(new(c.spaces[space])))
	}
	for i := range l.Offsets {
		arguments = append(arguments, unsafe.Pointer(&l.Offsets[i]))
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(&arguments[0])
	for _, argument := range arguments {
		pins.Pin(argument)
	}
	c.note(c.cu.GraphAddKernelNode(&node, c.graph, 0, 0, &kernelNode{
		function:  c.functions[l.Kernel],
		grid:      [3]uint32{uint32(l.Items / l.GroupSize), 1, 1},
		block:     [3]uint32{uint32(l.GroupSize), 1, 1},
		arguments: &arguments[0],
	}))
	return node
}

// event returns a new node that notes the time in a new event.
func (c *chain) event() (node handle) {
	var event handle
	c.note(c.cu.EventCreate(&event, 0))
	if c.outcome == 0 {
		c.events = append(c.events, event)
		c.note(c.cu.GraphAddEventRecordNode(&node, c.graph, 0, 0, event))
	}
	return node
}

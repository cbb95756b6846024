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

// A graphBuilder makes a CUDA graph in which each node follows the last. It keeps the first failure.
type graphBuilder struct {
	*queue
	graph, last handle
	failure     status
}

// instantiate makes a graph that can be launched, of the nodes that fill adds. The context must be current.
func (q *queue) instantiate(executable *handle, fill func(*graphBuilder)) status {
	b := &graphBuilder{queue: q}
	if s := q.cu.GraphCreate(&b.graph, 0); s != 0 {
		return s
	}
	defer q.cu.GraphDestroy(b.graph)
	fill(b)
	if b.failure != 0 {
		return b.failure
	}
	return q.cu.GraphInstantiateWithFlags(executable, b.graph, 0)
}

func (b *graphBuilder) addKernels() {
	var link edge
	if b.capability >= earlyStartsFrom {
		link = edge{fromPort: portProgrammatic, kind: dependencyProgrammatic}
	}
	for _, l := range b.launches {
		b.follow(b.kernel(l), link)
	}
}

func (b *graphBuilder) addTimedKernels() {
	b.follow(b.event(), edge{})
	for _, l := range b.launches {
		b.follow(b.kernel(l), edge{})
		b.follow(b.event(), edge{})
	}
}

func (b *graphBuilder) keepFailure(s status) { b.failure = cmp.Or(b.failure, s) }

// follow puts a node after the last.
func (b *graphBuilder) follow(node handle, link edge) {
	if b.last != 0 && b.failure == 0 {
		b.keepFailure(b.cu.GraphAddDependencies(b.graph, &b.last, &node, &link, 1))
	}
	b.last = node
}

// kernel returns a new node for a launch. The driver is given the address of each argument, and copies them.
func (b *graphBuilder) kernel(l gpu.Launch) (node handle) {
	var arguments []unsafe.Pointer
	for _, space := range l.Buffers() {
		arguments = append(arguments, unsafe.Pointer(new(b.spaces[space])))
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
	b.keepFailure(b.cu.GraphAddKernelNode(&node, b.graph, 0, 0, &kernelNode{
		function:  b.functions[l.Kernel],
		grid:      [3]uint32{uint32(l.Items / l.GroupSize), 1, 1},
		block:     [3]uint32{uint32(l.GroupSize), 1, 1},
		arguments: &arguments[0],
	}))
	return node
}

// event returns a new node that notes the time in a new event.
func (b *graphBuilder) event() (node handle) {
	var event handle
	b.keepFailure(b.cu.EventCreate(&event, 0))
	if b.failure == 0 {
		b.events = append(b.events, event)
		b.keepFailure(b.cu.GraphAddEventRecordNode(&node, b.graph, 0, 0, event))
	}
	return node
}

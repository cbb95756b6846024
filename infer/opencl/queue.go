//go:build linux || darwin

package opencl

import (
	"cmp"
	"time"
	"unsafe"

	"github.com/weft/weft/infer/internal/dynlib"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

// A queue is a driver.Queue and a driver.Borrower.
type queue struct {
	*processor
	caller   dynlib.Caller
	commands handle
	launches []gpu.Launch
	kernels  []handle // one for each launch, as each keeps its arguments
	planes   []handle // the frames' own memory, during a run

	// The library is given the addresses of these, so they cannot lie on the stack.
	argument uint64
	outcome  status
	events   []handle
}

// NewQueue implements driver.Kernels.
func (p *program) NewQueue(launches []gpu.Launch) (driver.Queue, error) {
	var s status
	q := &queue{processor: p.processor, launches: launches}
	q.commands = p.cl.CreateCommandQueue(p.context, p.id, queueProfiling, &s)
	if s != 0 {
		return nil, s.err("make a queue")
	}
	for _, l := range launches {
		kernel := p.cl.CreateKernel(p.compiled, l.Kernel, &s)
		if s != 0 {
			q.Release()
			return nil, s.err("find the kernel " + l.Kernel)
		}
		q.kernels = append(q.kernels, kernel)
	}
	return q, nil
}

// Bind implements driver.Queue.
func (q *queue) Bind(spaces [gpu.Spaces]driver.Buffer) error {
	for i, l := range q.launches {
		if s := q.setArguments(q.kernels[i], &l, spaces); s != 0 {
			return s.err("give " + l.Kernel + " its arguments")
		}
	}
	return nil
}

// setArguments gives a kernel its buffers, and then its offsets.
func (q *queue) setArguments(kernel handle, l *gpu.Launch, spaces [gpu.Spaces]driver.Buffer) status {
	buffers := l.Buffers()
	for i, space := range buffers {
		if s := q.setBuffer(kernel, i, handle(spaces[space])); s != 0 {
			return s
		}
	}
	for i, offset := range l.Offsets {
		if s := q.set(kernel, len(buffers)+i, unsafe.Sizeof(offset), uint64(offset)); s != 0 {
			return s
		}
	}
	return 0
}

func (q *queue) setBuffer(kernel handle, argument int, buffer handle) status {
	return q.set(kernel, argument, unsafe.Sizeof(buffer), uint64(buffer))
}

// set gives a kernel the low bytes of a value.
func (q *queue) set(kernel handle, argument int, size uintptr, value uint64) status {
	q.argument = value
	address := uintptr(unsafe.Pointer(&q.argument))
	return q.call(q.cl.perRun.SetKernelArg, uintptr(kernel), uintptr(argument), size, address)
}

func (q *queue) call(f dynlib.Function, args ...uintptr) status {
	return status(q.caller.Call(f, args...))
}

// Launch implements driver.Queue.
func (q *queue) Launch() error {
	for i := range q.launches {
		if err := q.enqueue(i, nil); err != nil {
			return err
		}
	}
	return nil
}

// Profile implements driver.Queue.
func (q *queue) Profile(times []time.Duration) error {
	var err error
	q.events = make([]handle, len(q.launches))
	for i := 0; i < len(q.launches) && err == nil; i++ {
		err = q.enqueue(i, &q.events[i])
	}
	waitErr := q.Wait() // even after a failure, since the kernels before it are running
	clock := q.cl.GetEventProfilingInfo
	for i, event := range q.events {
		if event != 0 {
			times[i] = time.Duration(clock.number(event, profilingEnd) - clock.number(event, profilingStart))
			q.cl.ReleaseEvent(event)
		}
	}
	return cmp.Or(err, waitErr)
}

func (q *queue) enqueue(launch int, event *handle) error {
	const axes, noOffset, noWaits = 1, 0, 0
	l := &q.launches[launch]
	s := q.call(q.cl.perRun.EnqueueNDRangeKernel, uintptr(q.commands), uintptr(q.kernels[launch]), axes, noOffset,
		uintptr(unsafe.Pointer(&l.Items)), uintptr(unsafe.Pointer(&l.GroupSize)),
		noWaits, 0, uintptr(unsafe.Pointer(event)))
	if s != 0 {
		return s.err("run the kernel " + l.Kernel)
	}
	return nil
}

// Wait implements driver.Queue.
func (q *queue) Wait() error {
	s := q.call(q.cl.perRun.Finish, uintptr(q.commands))
	for _, plane := range q.planes {
		q.call(q.cl.perRun.ReleaseMemObject, uintptr(plane))
	}
	q.planes = q.planes[:0]
	return s.err("run the kernels")
}

// Release implements driver.Queue.
func (q *queue) Release() {
	_ = q.Wait()
	for _, kernel := range q.kernels {
		q.cl.ReleaseKernel(kernel)
	}
	q.cl.ReleaseCommandQueue(q.commands)
}

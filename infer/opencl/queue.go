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

// A queue is a driver.Queue, a driver.Borrower and a driver.ImageReader.
type queue struct {
	*processor
	caller   dynlib.Caller
	commands handle
	launches []gpu.Launch
	kernels  []kernel // one for each launch, as each keeps its arguments
	planes   []handle // the frames' own memory, during a run

	// The library is given the addresses of these, so they cannot lie on the stack.
	argument uint64
	outcome  status
	events   []handle
}

// A kernel is the function of one launch.
type kernel struct {
	plain       handle
	forImages   handle // zero if the launch has no ImageKernel
	readsImages bool   // during this run
}

// NewQueue implements driver.Kernels.
func (p *program) NewQueue(launches []gpu.Launch) (driver.Queue, error) {
	var s status
	q := &queue{processor: p.processor, launches: launches}
	q.commands = p.cl.CreateCommandQueue(p.context, p.id, queueProfiling, &s)
	if s != 0 {
		return nil, s.err("make a queue")
	}
	q.kernels = make([]kernel, len(launches))
	for i, l := range launches {
		k := &q.kernels[i]
		k.plain = p.cl.CreateKernel(p.compiled, l.Kernel, &s)
		if s == 0 && l.ImageKernel != "" {
			k.forImages = p.cl.CreateKernel(p.compiled, l.ImageKernel, &s)
		}
		if s != 0 {
			q.Release()
			return nil, s.err("find the kernel " + l.Kernel)
		}
	}
	return q, nil
}

// Bind implements driver.Queue.
func (q *queue) Bind(spaces [gpu.Spaces]driver.Buffer) error {
	for i, l := range q.launches {
		k, buffers := q.kernels[i], l.Buffers()
		s := q.setArguments(k.plain, &l, buffers, spaces)
		if s == 0 && k.forImages != 0 { // it gets its images in each run
			s = q.setArguments(k.forImages, &l, buffers[:gpu.Spaces], spaces)
		}
		if s != 0 {
			return s.err("give " + l.Kernel + " its arguments")
		}
	}
	return nil
}

// setArguments gives a kernel the first so many of its buffers, and then its offsets.
func (q *queue) setArguments(
	kernel handle, l *gpu.Launch, buffers []gpu.Space, spaces [gpu.Spaces]driver.Buffer,
) status {
	for i, space := range buffers {
		if s := q.setBuffer(kernel, i, handle(spaces[space])); s != 0 {
			return s
		}
	}
	firstOffset := len(l.Buffers())
	for i, offset := range l.Offsets {
		if s := q.set(kernel, firstOffset+i, unsafe.Sizeof(offset), uint64(offset)); s != 0 {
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
	l, k := &q.launches[launch], &q.kernels[launch]
	function := k.plain
	if k.readsImages {
		function = k.forImages
	}
	s := q.call(q.cl.perRun.EnqueueNDRangeKernel, uintptr(q.commands), uintptr(function), axes, noOffset,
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
	for i := range q.kernels {
		q.kernels[i].readsImages = false
	}
	return s.err("run the kernels")
}

// Release implements driver.Queue.
func (q *queue) Release() {
	_ = q.Wait()
	for _, k := range q.kernels {
		for _, function := range []handle{k.plain, k.forImages} {
			if function != 0 {
				q.cl.ReleaseKernel(function)
			}
		}
	}
	q.cl.ReleaseCommandQueue(q.commands)
}

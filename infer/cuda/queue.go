//go:build linux || darwin

package cuda

import (
	"time"
	"unsafe"

	"github.com/weft/weft/infer/internal/dynlib"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

// A queue is a driver.Queue: a stream, and the launches as a CUDA graph, which one call starts.
type queue struct {
	contextCaller
	functions map[string]handle
	launches  []gpu.Launch
	spaces    [gpu.Spaces]driver.Buffer
	stream    handle
	done      handle   // the event that Wait sleeps on
	plain     handle   // the graph, if there are launches
	timed     handle   // the same between events, once a profile has been asked for
	events    []handle // one before each launch, and one after the last
}

// NewQueue implements driver.Kernels.
func (p *program) NewQueue(launches []gpu.Launch) (driver.Queue, error) {
	q := &queue{contextCaller: contextCaller{card: p.card}, functions: p.functions, launches: launches}
	err := q.do("make a stream", func() status {
		if s := q.cu.StreamCreate(&q.stream, streamNonBlocking); s != 0 {
			return s
		}
		s := q.cu.EventCreate(&q.done, eventBlockingSync|eventDisableTiming)
		if s != 0 {
			q.cu.StreamDestroy(q.stream)
		}
		return s
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

// Stage implements driver.Queue.
func (q *queue) Stage(size int) (driver.Staging, error) {
	size = max(size, 1)
	var first *byte
	err := q.do("pin memory for transfers", func() status { return q.cu.MemHostAlloc(&first, size, 0) })
	if err != nil {
		return driver.Staging{}, err
	}
	return driver.Staging{Bytes: unsafe.Slice(first, size)}, nil
}

// Unstage implements driver.Queue.
func (q *queue) Unstage(s driver.Staging) {
	_ = q.do("free pinned memory", func() status { return q.cu.MemFreeHost(&s.Bytes[0]) })
}

// Bind implements driver.Queue. A graph holds its kernels' arguments, so it is made anew.
func (q *queue) Bind(spaces [gpu.Spaces]driver.Buffer) error {
	q.spaces = spaces
	if len(q.launches) == 0 {
		return nil
	}
	return q.do("make a graph of the kernels", func() status {
		q.dropGraphs()
		return q.instantiate(&q.plain, (*graphBuilder).addKernels)
	})
}

// Upload implements driver.Queue.
func (q *queue) Upload(to driver.Buffer, offset int, from []byte) error {
	return q.copy("upload the inputs", q.cu.MemcpyHtoDAsync, uintptr(to)+uintptr(offset), address(from), len(from))
}

// Download implements driver.Queue.
func (q *queue) Download(to []byte, from driver.Buffer, offset int) error {
	return q.copy("download the outputs", q.cu.MemcpyDtoHAsync, address(to), uintptr(from)+uintptr(offset), len(to))
}

func (q *queue) copy(doing string, f dynlib.Function, to, from uintptr, size int) error {
	return q.do(doing, func() status { return q.call(f, to, from, uintptr(size), uintptr(q.stream)) })
}

// address returns where staging memory lies. It is not Go's, so it stays there.
func address(staged []byte) uintptr { return uintptr(unsafe.Pointer(&staged[0])) }

// Launch implements driver.Queue.
func (q *queue) Launch() error {
	if len(q.launches) == 0 {
		return nil
	}
	return q.do("start the kernels", func() status {
		return q.call(q.cu.GraphLaunch, uintptr(q.plain), uintptr(q.stream))
	})
}

// Profile implements driver.Queue. The events keep each kernel from starting early, and take some time themselves.
func (q *queue) Profile(times []time.Duration) error {
	return q.do("time the kernels", func() status {
		if q.timed == 0 {
			if s := q.instantiate(&q.timed, (*graphBuilder).addTimedKernels); s != 0 {
				return s
			}
		}
		if s := q.call(q.cu.GraphLaunch, uintptr(q.timed), uintptr(q.stream)); s != 0 {
			return s
		}
		if s := q.call(q.cu.StreamSynchronize, uintptr(q.stream)); s != 0 {
			return s
		}
		for i := range times {
			var milliseconds float32
			if s := q.cu.EventElapsedTime(&milliseconds, q.events[i], q.events[i+1]); s != 0 {
				return s
			}
			times[i] = time.Duration(float64(milliseconds) * float64(time.Millisecond))
		}
		return 0
	})
}

// Wait implements driver.Queue. It sleeps on an event, since waiting for the stream itself would keep a core busy.
func (q *queue) Wait() error {
	return q.do("run the kernels", func() status {
		if s := q.call(q.cu.EventRecord, uintptr(q.done), uintptr(q.stream)); s != 0 {
			return s
		}
		return q.call(q.cu.EventSynchronize, uintptr(q.done))
	})
}

// Release implements driver.Queue.
func (q *queue) Release() {
	_ = q.do("release a stream", func() status {
		q.dropGraphs()
		q.cu.EventDestroy(q.done)
		return q.cu.StreamDestroy(q.stream)
	})
}

func (q *queue) dropGraphs() {
	for _, graph := range []handle{q.plain, q.timed} {
		if graph != 0 {
			q.cu.GraphExecDestroy(graph)
		}
	}
	for _, event := range q.events {
		q.cu.EventDestroy(event)
	}
	q.plain, q.timed, q.events = 0, 0, nil
}

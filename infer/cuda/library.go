//go:build linux || darwin

package cuda

import (
	"fmt"
	"structs"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/infer/internal/dynlib"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

// A handle is any of CUDA's objects.
type handle uintptr

// A library is the calls of the driver API that are used, by their names in cuda.h, less "cu".
// Where that header turns a name into a later version of the call, the tag has the suffix.
// EventElapsedTime has none, because its later version is newer than CUDA 12.3.
type library struct {
	Init             func(flags uint32) status
	DriverGetVersion func(version *int32) status
	GetErrorString   func(s status, text **byte) status

	DeviceGetCount         func(count *int32) status
	DeviceGet              func(device *int32, ordinal int32) status
	DeviceGetName          func(name *byte, room, device int32) status
	DeviceGetAttribute     func(value *int32, attribute, device int32) status
	DeviceTotalMem         func(size *int, device int32) status `suffix:"_v2"`
	DevicePrimaryCtxRetain func(context *handle, device int32) status

	MemAlloc     func(b *driver.Buffer, size int) status             `suffix:"_v2"`
	MemFree      func(b driver.Buffer) status                        `suffix:"_v2"`
	MemcpyHtoD   func(to driver.Buffer, from *byte, size int) status `suffix:"_v2"`
	MemHostAlloc func(first **byte, size int, flags uint32) status
	MemFreeHost  func(first *byte) status

	ModuleLoadData    func(module *handle, image *byte) status
	ModuleGetFunction func(function *handle, module handle, name string) status
	ModuleUnload      func(module handle) status

	StreamCreate     func(stream *handle, flags uint32) status
	StreamDestroy    func(stream handle) status `suffix:"_v2"`
	EventCreate      func(event *handle, flags uint32) status
	EventElapsedTime func(milliseconds *float32, start, end handle) status
	EventDestroy     func(event handle) status `suffix:"_v2"`

	GraphCreate               func(graph *handle, flags uint32) status
	GraphAddKernelNode        func(node *handle, graph, after handle, count int, k *kernelNode) status `suffix:"_v2"`
	GraphAddEventRecordNode   func(node *handle, graph, after handle, count int, event handle) status
	GraphAddDependencies      func(graph handle, from, to *handle, edges *edge, count int) status `suffix:"_v2"`
	GraphInstantiateWithFlags func(executable *handle, graph handle, flags uint64) status
	GraphDestroy              func(graph handle) status
	GraphExecDestroy          func(executable handle) status

	// These do not allocate. A steady run makes no other calls.
	CtxPushCurrent, CtxPopCurrent    dynlib.Function `suffix:"_v2"`
	MemcpyHtoDAsync, MemcpyDtoHAsync dynlib.Function `suffix:"_v2"`
	GraphLaunch, StreamSynchronize   dynlib.Function
	EventRecord, EventSynchronize    dynlib.Function
}

// A kernelNode is CUDA_KERNEL_NODE_PARAMS_v2.
type kernelNode struct {
	_           structs.HostLayout
	function    handle
	grid, block [3]uint32
	_           uint32 // the bytes of dynamic shared memory
	arguments   *unsafe.Pointer
	_           [3]uintptr // other ways to give the arguments, the kernel and the context
}

// An edge is CUgraphEdgeData. The zero value has a node wait until the one before has ended.
type edge struct {
	_        structs.HostLayout
	fromPort uint8
	_        uint8 // the port that it goes to
	kind     uint8
	_        [5]uint8
}

// These are from cuda.h.
const (
	attributeLargestBlock, attributeMultiprocessors = 1, 16
	attributeMajor, attributeMinor                  = 75, 76
	streamNonBlocking                               = 1
	portProgrammatic, dependencyProgrammatic        = 1, 1
	eventBlockingSync, eventDisableTiming           = 1, 2
	errorNoDevice                                   = 100
)

const driverName = "libcuda.so.1"

func load(name string) (*library, error) {
	loaded, err := dynlib.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot load NVIDIA's driver (%w); it needs Linux, an NVIDIA GPU and its driver", err)
	}
	cu := &library{}
	if missing := loaded.Bind(cu, "cu"); missing != "" {
		return nil, fmt.Errorf("%s is not a driver for CUDA 12.3 or later: it has no %s; update it", name, missing)
	}
	return cu, nil
}

// A status is what a call returns.
type status int32

// err returns nil for success, and else an error with the driver's own words.
func (cu *library) err(s status, doing string) error {
	if s == 0 {
		return nil
	}
	var text *byte
	cu.GetErrorString(s, &text)
	return fmt.Errorf("CUDA cannot %s: %s (error %d)", doing, unix.BytePtrToString(text), s)
}

//go:build linux || darwin

package opencl

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/weft/weft/infer/internal/dynlib"
)

// A handle is any of OpenCL's objects.
type handle uintptr

// A library is the calls that are used, by their names in the specification, less "cl".
type library struct {
	setup
	perRun struct { // these allocate nothing
		SetKernelArg, EnqueueNDRangeKernel, Finish dynlib.Function
		EnqueueReadBuffer, EnqueueWriteBuffer      dynlib.Function
		CreateBuffer, ReleaseMemObject             dynlib.Function
	}
}

// setup has the calls that a steady run does not make.
type setup struct {
	GetPlatformIDs func(room uint32, platforms *handle, count *uint32) status
	GetDeviceIDs   func(platform handle, kinds uint64, room uint32, devices *handle, count *uint32) status

	GetPlatformInfo, GetDeviceInfo, GetProgramInfo, GetEventProfilingInfo infoCall

	CreateContext      func(properties handle, count uint32, devices *handle, notify, data handle, s *status) handle
	CreateCommandQueue func(context, device handle, properties uint64, s *status) handle
	CreateBuffer       func(context handle, flags uint64, size int, host *byte, s *status) handle

	CreateProgramWithSource func(context handle, count uint32, texts **byte, sizes *int, s *status) handle
	CreateProgramWithBinary func(
		context handle, count uint32, devices *handle, sizes *int, binaries **byte, each, s *status,
	) handle

	BuildProgram        func(program handle, count uint32, devices *handle, options string, notify, data handle) status
	GetProgramBuildInfo func(program, device handle, name uint32, room int, value unsafe.Pointer, size *int) status
	CreateKernel        func(program handle, name string, s *status) handle

	EnqueueMapBuffer func(
		queue, buffer handle, blocks uint32, flags uint64, offset, size int, waits uint32, on, event *handle, s *status,
	) *byte
	EnqueueUnmapMemObject func(queue, buffer handle, mapped *byte, waits uint32, on, event *handle) status

	ReleaseCommandQueue, ReleaseMemObject, ReleaseProgram, ReleaseKernel, ReleaseEvent func(handle) status
}

type infoCall func(of handle, name uint32, room int, value unsafe.Pointer, size *int) status

// These are from cl.h.
const (
	platformName = 0x0902

	deviceType, deviceComputeUnits, deviceLargestGroup = 0x1000, 0x1002, 0x1004
	deviceLargestBuffer, deviceMemory, deviceUnified   = 0x1010, 0x101F, 0x1035
	deviceName, driverVersion, deviceVersion           = 0x102B, 0x102D, 0x102F
	deviceSingleConfig, deviceDoubleConfig             = 0x101B, 0x1032
	deviceImageSupport, deviceExtensions               = 0x1016, 0x1030
	correctlyRoundedDivideSqrt                         = 1 << 7
	typeCPU, typeGPU, typeAll                          = 1 << 1, 1 << 2, 0xFFFFFFFF

	programBinarySizes, programBinaries, programBuildLog = 0x1165, 0x1166, 0x1183
	queueProfiling, profilingStart, profilingEnd         = 1 << 1, 0x1282, 0x1283

	readWrite, readOnly, useHost, allocateHost, copyHost = 1 << 0, 1 << 2, 1 << 3, 1 << 4, 1 << 5
	mapReadWrite                                         = 1<<0 | 1<<1
)

func libraryName() string {
	if runtime.GOOS == "darwin" {
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	return "libOpenCL.so.1"
}

const advice = "install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU"

func load(name string) (*library, error) {
	loaded, err := dynlib.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot load the OpenCL library (%w); %s", err, advice)
	}
	cl := &library{}
	for _, functions := range []any{&cl.setup, &cl.perRun} {
		if missing := loaded.Bind(functions, "cl"); missing != "" {
			return nil, fmt.Errorf("%s is not a library of OpenCL 1.2 or later: it has no %s", name, missing)
		}
	}
	return cl, nil
}

func (call infoCall) number(of handle, name uint32) (n int) {
	call(of, name, int(unsafe.Sizeof(n)), unsafe.Pointer(&n), nil) // a narrower answer fills the low bytes
	return n
}

func (call infoCall) text(of handle, name uint32) string {
	var size int
	call(of, name, 0, nil, &size)
	text := make([]byte, size+1)
	call(of, name, size, unsafe.Pointer(&text[0]), nil)
	return strings.Trim(string(text), "\x00 \n")
}

// A status is what a call returns.
type status int32

var statusNames = map[status]string{
	-2:  "the device is not available",
	-3:  "it has no compiler",
	-4:  "the device is out of memory",
	-5:  "the device is out of resources",
	-6:  "the host is out of memory",
	-11: "the build failed",
	-54: "the work-group is too large",
	-61: "the buffer is too large",
}

func (s status) err(doing string) error {
	if s == 0 {
		return nil
	}
	return fmt.Errorf("OpenCL cannot %s: %s (error %d)", doing, cmp.Or(statusNames[s], "the driver refused"), s)
}

package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/inuse"
)

// A device is one of FFmpeg's hardware contexts. All the streams that name it share it, and it is closed some time
// after the last has let go.
type device struct {
	deviceName
	hardware C.enum_AVHWDeviceType
	context  *C.AVBufferRef

	downloading sync.Mutex // for a kind that cannot do two at once
}

// A deviceName is like "vaapi:/dev/dri/renderD128", or "cuda:0".
type deviceName struct{ kind, place string }

func (n deviceName) String() string {
	if n.place == "" {
		return n.kind
	}
	return n.kind + ":" + n.place
}

// deviceKinds are the kinds of hardware decoder, by FFmpeg's names, the best first.
var deviceKinds = []string{"cuda", "vaapi", "videotoolbox", "qsv", "drm", "vulkan"}

// renderNodes is where Linux has a file for each GPU, numbered from firstRenderNode.
const (
	renderNodes     = "/dev/dri/renderD"
	firstRenderNode = 128
)

// hasNode reports whether a kind's devices are named by their render nodes.
func hasNode(kind string) bool { return kind == "vaapi" || kind == "qsv" || kind == "drm" }

// candidates returns the devices that a name may mean. A device has one spelling here, so that it is opened once.
func (n deviceName) candidates() []deviceName {
	number, err := strconv.Atoi(n.place)
	switch isNumbered := err == nil; {
	case n.place != "" && !isNumbered, n.kind == "videotoolbox":
		return []deviceName{n}
	case !hasNode(n.kind):
		return []deviceName{{n.kind, strconv.Itoa(number)}}
	case isNumbered:
		return []deviceName{{n.kind, fmt.Sprint(renderNodes, firstRenderNode+number)}}
	}
	var all []deviceName
	for _, node := range findRenderNodes() {
		all = append(all, deviceName{n.kind, node})
	}
	if all == nil { // so that the error names what is missing
		return deviceName{n.kind, "0"}.candidates()
	}
	return all
}

func findRenderNodes() []string {
	nodes, _ := filepath.Glob(renderNodes + "*") // the pattern is sound
	return nodes
}

var devices inuse.Map[deviceName, device]

// open returns the device that a candidate names. The error says what is likely to be wrong.
func (n deviceName) open() (*device, error) {
	d, err := devices.Get(n, n.openAnew)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", n, err)
	}
	return d, nil
}

func (n deviceName) openAnew() (*device, error) {
	hardware, err := hardwareNamed(n.kind)
	if err != nil {
		return nil, err
	}
	if err := n.checkNode(); err != nil {
		return nil, err
	}
	var context *C.AVBufferRef
	created := call(func() C.int { return n.create(&context, hardware) })
	if created.failed() {
		return nil, fmt.Errorf("%s (%v)", n.likelyCause(created), created)
	}
	return newDevice(n, context), nil
}

// newDevice takes over a context.
func newDevice(name deviceName, context *C.AVBufferRef) *device {
	d := &device{deviceName: name, hardware: (*C.AVHWDeviceContext)(unsafe.Pointer(context.data))._type}
	d.context = context
	runtime.AddCleanup(d, func(context *C.AVBufferRef) { C.av_buffer_unref(&context) }, context)
	return d
}

// reference returns the context, for the caller to keep or hand over.
func (d *device) reference() *C.AVBufferRef {
	defer runtime.KeepAlive(d)
	return C.av_buffer_ref(d.context)
}

// hardwareNamed returns a kind of device, if this FFmpeg was built to decode on it.
func hardwareNamed(kind string) (C.enum_AVHWDeviceType, error) {
	name := C.CString(kind)
	defer C.free(unsafe.Pointer(name))
	hardware := C.av_hwdevice_find_type_by_name(name)
	for range decodersOn(hardware) {
		return hardware, nil
	}
	return hardware, fmt.Errorf("it is not in this FFmpeg: version %s has no decoder that uses it",
		C.GoString(C.av_version_info()))
}

// checkNode tries the device's file first, as FFmpeg does not say why it cannot open one.
func (n deviceName) checkNode() error {
	path := n.place
	if n.kind == "cuda" {
		path = "/dev/nvidiactl"
	} else if !hasNode(n.kind) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case err == nil:
		return file.Close()
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("no permission to open %s; add the user to its group, which is often render", path)
	case n.kind == "cuda": // its driver makes the file as it starts, and WSL has none
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("there is no such node; the machine has no such GPU, or a container was not given it")
	}
	return err
}

func (n deviceName) create(context **C.AVBufferRef, hardware C.enum_AVHWDeviceType) C.int {
	if n.place == "" {
		return C.av_hwdevice_ctx_create(context, hardware, nil, nil, 0)
	}
	place := C.CString(n.place)
	defer C.free(unsafe.Pointer(place))
	if n.kind != "qsv" {
		return C.av_hwdevice_ctx_create(context, hardware, place, nil, 0)
	}
	var options *C.AVDictionary // Quick Sync's own name chooses an implementation, and this option the GPU
	defer C.av_dict_free(&options)
	C.av_dict_set(&options, childDeviceOption, place, 0)
	return C.av_hwdevice_ctx_create(context, hardware, nil, options, 0)
}

var childDeviceOption = C.CString("child_device")

var driverAdvice = map[string]string{
	"cuda":   "install NVIDIA's driver, with libcuda and libnvcuvid",
	"vaapi":  "install the GPU's VA-API driver, such as intel-media-va-driver or mesa-va-drivers",
	"qsv":    "install intel-media-va-driver and Intel's media runtime",
	"vulkan": "install the GPU's Vulkan driver",
}

func (n deviceName) likelyCause(failure outcome) string {
	lacksDevice := strings.Contains(failure.logged, "INVALID_DEVICE") || strings.Contains(failure.logged, "NO_DEVICE")
	if lacksDevice || failure.code == -C.ENODEV || driverAdvice[n.kind] == "" {
		return "there is no such device"
	}
	return "there is no driver for it; " + driverAdvice[n.kind]
}

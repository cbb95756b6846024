package libav

// #cgo pkg-config: libavformat libavcodec libavutil libswscale
// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"runtime/cgo"
	"strings"
	"time"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
)

func init() { C.weft_capture_log() }

// An outcome is what a call into FFmpeg returned, and the first error that it logged, which usually says more.
type outcome struct {
	code      C.int
	logged    string
	byDemuxer bool // a demuxer logged it, and not a parser or decoder
}

// call runs f, which calls FFmpeg, and catches what that logs.
func call(f func() C.int) outcome {
	runtime.LockOSThread() // the logged error is kept for each thread
	defer runtime.UnlockOSThread()
	logged := C.weft_logged_error()
	logged.text[0], logged.by_demuxer = 0, 0
	code := f()
	text := strings.TrimRight(C.GoString(&logged.text[0]), ".!\n ")
	return outcome{code: code, logged: text, byDemuxer: logged.by_demuxer != 0}
}

func (o outcome) failed() bool { return o.code < 0 }

func (o outcome) String() string {
	var text [C.AV_ERROR_MAX_STRING_SIZE]C.char
	C.av_strerror(o.code, &text[0], C.size_t(len(text)))
	return cmp.Or(o.logged, C.GoString(&text[0]))
}

// oversize returns the error that names our limit, for a picture or packet so large that FFmpeg refused it first.
// Only the log gives its size. For any other outcome it returns nil.
func (o outcome) oversize() error {
	var width, height int32
	var size int
	if _, err := fmt.Sscanf(o.logged, "Sample size %d is too large", &size); err == nil {
		return checkPacketSize(size)
	}
	if _, err := fmt.Sscanf(o.logged, "Picture size %dx%d", &width, &height); err != nil {
		return nil
	}
	return checkSize(C.int(width), C.int(height))
}

func checkSize(width, height C.int) error {
	if err := limit.FrameSide.Check(int64(max(width, height))); err != nil {
		return fmt.Errorf("it has a frame of %dx%d: %w", width, height, err)
	}
	return nil
}

func checkPacketSize(size int) error {
	if err := limit.CodedFrame.Check(int64(size)); err != nil {
		return fmt.Errorf("it has too large a packet: %w", err)
	}
	return nil
}

// newOpaque returns a pointer that C may keep, by which callbacks find a Go value.
func newOpaque(value any) unsafe.Pointer {
	opaque := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(opaque) = cgo.NewHandle(value)
	return opaque
}

func valueOf[T any](opaque unsafe.Pointer) T { return (*cgo.Handle)(opaque).Value().(T) }

func freeOpaque(opaque unsafe.Pointer) {
	(*cgo.Handle)(opaque).Delete()
	C.free(opaque)
}

func bytesAt(data *C.uint8_t, size int) []byte { return unsafe.Slice((*byte)(data), size) }

// noTime is a missing timestamp, in FFmpeg too.
const noTime time.Duration = math.MinInt64

// fastestRate is the most frames a second that are believed: some streams give their clock's rate instead.
const fastestRate = 1000

func frameRate(rate C.AVRational) buffers.Fraction {
	if rate.num <= 0 || int64(rate.num) > fastestRate*int64(rate.den) {
		return buffers.Fraction{}
	}
	return buffers.Fraction{Num: int(rate.num), Den: int(rate.den)}
}

//go:build linux || darwin

package cuda

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weft/weft/infer/internal/dynlib"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

// A card is the driver.Driver of one GPU. It uses the primary context, as other libraries in the process do,
// and keeps it for as long as the process lasts.
type card struct {
	cu         *library
	compiler   *compiler
	id         int32
	name       string
	capability int // 90 for compute capability 9.0
	context    handle
}

// Start implements driver.Driver.
func (c *card) Start() error {
	return c.cu.err(c.cu.DevicePrimaryCtxRetain(&c.context, c.id), "open "+c.name)
}

// A contextCaller makes calls in a card's context. It is for one goroutine at a time.
//
// The current context belongs to a thread, and goroutines move between threads. So it holds on to its thread during
// the calls, and afterwards gives it back the context that it had, which may be another library's.
type contextCaller struct {
	*card
	caller dynlib.Caller
	left   handle // the driver writes here, so it cannot lie on the stack
}

// newCaller is for calls that may allocate.
// It must not be inlined: the driver is given the address of left, so the result must be on the heap.
//
//go:noinline
func (c *card) newCaller() *contextCaller { return &contextCaller{card: c} }

// do makes some calls in the context. Its error says that CUDA cannot do what doing says.
func (c *contextCaller) do(doing string, calls func() status) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s := c.call(c.cu.CtxPushCurrent, uintptr(c.context))
	if s == 0 {
		s = calls()
		c.call(c.cu.CtxPopCurrent, uintptr(unsafe.Pointer(&c.left)))
	}
	return c.cu.err(s, doing)
}

func (c *contextCaller) call(f dynlib.Function, args ...uintptr) status {
	return status(c.caller.Call(f, args...))
}

// Allocate implements driver.Driver.
func (c *card) Allocate(size int, contents []byte) (b driver.Buffer, err error) {
	const defaultStream = 0
	caller := c.newCaller()
	err = caller.do(fmt.Sprintf("allocate %d bytes on %s", size, c.name), func() status {
		s := c.cu.MemAlloc(&b, max(size, 1))
		if s != 0 || len(contents) == 0 {
			return s
		}
		// A copy from memory that is not pinned may return before it has arrived.
		s = c.cu.MemcpyHtoD(b, &contents[0], size)
		if s == 0 {
			s = caller.call(c.cu.StreamSynchronize, defaultStream)
		}
		if s != 0 {
			c.cu.MemFree(b)
		}
		return s
	})
	if err != nil {
		return 0, err
	}
	return b, nil
}

// Free implements driver.Driver.
func (c *card) Free(b driver.Buffer) {
	_ = c.newCaller().do("free memory", func() status { return c.cu.MemFree(b) })
}

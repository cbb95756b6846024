package allocator

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapPages(size int, _ *os.File) ([]byte, error) {
	const kind = windows.MEM_COMMIT | windows.MEM_RESERVE
	address, err := windows.VirtualAlloc(0, uintptr(size), kind, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func unmapPages(pages []byte) {
	// Fails only for what mapPages did not return.
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE)
}

package gst

// #cgo pkg-config: gstreamer-1.0 gstreamer-base-1.0 gstreamer-app-1.0 gstreamer-video-1.0
// #include "gstreamer.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// start loads GStreamer's registry, when a line first needs it.
var start = sync.OnceValue(func() error {
	C.gst_segtrap_set_enabled(0) // Go needs its own handler of SIGSEGV
	var failure *C.GError
	if C.gst_init_check(nil, nil, &failure) == 0 {
		return fmt.Errorf("cannot start GStreamer: %w", takeError(failure))
	}
	return nil
})

// cText returns a string for C to read during one call.
func cText(text string) *C.char {
	terminated := append([]byte(text), 0)
	return (*C.char)(unsafe.Pointer(&terminated[0]))
}

// takeText returns a string that GLib allocated, and frees it.
func takeText(text *C.char) string {
	defer C.g_free(C.gpointer(text))
	return C.GoString(text)
}

func takeError(failure *C.GError) error {
	if failure == nil {
		return errors.New("it gave no reason")
	}
	defer C.g_error_free(failure)
	return errors.New(C.GoString(failure.message))
}

func unref[T any](object *T) { C.g_object_unref(C.gpointer(object)) }

// padOf returns a pad that an element always has, and so keeps alive.
func padOf(element *C.GstElement, name string) *C.GstPad {
	pad := C.gst_element_get_static_pad(element, cText(name))
	unref(pad)
	return pad
}

// A signal wakes one waiter, now or when it next waits.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

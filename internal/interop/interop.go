// Package interop lets FFmpeg's hardware frames meet the rest of Weft. Those who use it cannot import each other:
// elements/libav needs cgo, and infer/opencl must build without.
package interop

import "errors"

// OpenCL is a device and a context on it: a cl_device_id and a cl_context.
type OpenCL struct{ Device, Context uintptr }

// An OpenCLUser is a driver that runs its kernels in an OpenCL context.
type OpenCLUser interface {
	OpenCL() OpenCL
}

// Images is a surface that OpenCL may be able to read in place.
type Images interface {
	// Images returns a cl_mem for each plane, which is a 2D image of normalised bytes, or nil if the context cannot
	// read the surface. They last as long as the surface.
	Images(in OpenCL) []uintptr
}

// Decoders is the machine's hardware decoders.
type Decoders interface {
	// List describes each, and each kind of which there is none.
	List() []Decoder
	// SharedContext returns a new context on an OpenCL device that can read the surfaces of the VA-API decoder on the
	// same chip, or 0. Such a context must be made for that decoder from the start.
	SharedContext(device uintptr) uintptr
}

// A Decoder is one line of a list.
type Decoder struct {
	Name   string   // for the property device, such as "vaapi:/dev/dri/renderD128"
	Codecs []string // those that FFmpeg can give it, by FFmpeg's names; it may still refuse some
	Err    error    // why it cannot be used
}

// ErrRefused is in the chain of the error for a stream whose codec, profile or size a decoder does not take.
var ErrRefused = errors.New("the decoder refuses the stream")

var registered Decoders

// Register is called from the init of elements/libav.
func Register(d Decoders) { registered = d }

// FFmpeg returns the decoders, or nil in a program without elements/libav.
func FFmpeg() Decoders { return registered }

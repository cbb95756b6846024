// Package cuda registers the device "cuda", which runs graphs on an NVIDIA GPU.
//
//	import _ "github.com/weft/weft/infer/cuda"
//
// It needs no cgo. NVIDIA's driver and its compiler library, NVRTC, are loaded when the device is first named.
// On Windows the package registers nothing.
package cuda

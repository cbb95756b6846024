// Package opencl registers the device "opencl", which runs graphs on a GPU, or on anything else that has an
// OpenCL 1.2 driver.
//
//	import _ "github.com/weft/weft/infer/opencl"
//
// It needs no cgo. The system's OpenCL library is loaded when the device is first named.
// Only on Linux and macOS does the package register anything.
package opencl

// Package dynlib calls into a C library that is loaded at run time, without cgo. It is empty but on Linux and macOS.
package dynlib

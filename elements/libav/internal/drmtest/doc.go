// Package drmtest makes FFmpeg's DRM frames over ordinary files, for tests on a machine with no such device.
// It needs cgo, and is empty without it.
package drmtest

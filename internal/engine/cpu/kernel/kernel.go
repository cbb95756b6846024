// Package kernel holds the cpu device's inner loops: generated assembly, with portable Go behind it.
//
// Offsets and strides count elements, and are never negative. Each exported function cuts its slices to exactly
// what its tables reach before it calls a loop, so assembly never sees an unchecked size. A call to a loop is
// short, because assembly cannot be preempted.
package kernel

import (
	"slices"
	"unsafe"
)

//go:generate go run -C gen . ..

// ShortestRow is the fewest elements that every instruction set can take as a vector. A Window of fewer channels, or a
// Fold or Conversion of fewer columns, is right but slow.
const ShortestRow = 8

// A Tiling is one of the ways in which a Product or a Window can cut its work. 0 is the rule of thumb.
type Tiling = int

// Tilings is how many there are.
const Tilings = 6

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// CacheLine is the alignment, in bytes, at which no vector straddles two lines.
const CacheLine = 64

// Aligned returns n zeros that start on a cache line.
func Aligned(n int) []float32 {
	spare := make([]float32, n+CacheLine/4)
	return spare[-uintptr(unsafe.Pointer(&spare[0]))%CacheLine/4:][:n:n]
}

// within returns the first n elements, and panics if there are fewer, whatever the capacity.
func within[T any](s []T, n int) []T { return slices.Clip(s)[:n] }

// call gives the scheduler, in its prologue, a point at which to stop a loop over assembly.
//
//go:noinline
func call[A any](loop func(A), args *A) { loop(*args) }

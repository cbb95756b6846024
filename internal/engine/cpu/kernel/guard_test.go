//go:build unix

package kernel

import (
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
)

// A rig hands out memory that touches an unreadable page, so that one element too far is a crash.
type rig struct {
	*testing.T
	random   *rand.Rand
	atStart  bool
	mappings [][]byte
}

// eachRig runs a test on every instruction set, with the guard before the memory and then after it.
func eachRig(t *testing.T, test func(*rig)) {
	for name := range EachInstructionSet {
		t.Run(name, func(t *testing.T) {
			for _, atStart := range []bool{true, false} {
				r := &rig{T: t, random: rand.New(rand.NewPCG(1, 2)), atStart: atStart}
				test(r)
				r.free()
			}
		})
	}
}

func (r *rig) bytes(n int) []byte {
	page := os.Getpagesize()
	size := ceilDiv(n, page) * page
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		err = unix.Mprotect(all[page:page+size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		r.Fatal(err)
	}
	r.mappings = append(r.mappings, all)
	if r.atStart {
		return all[page:][:n:n]
	}
	return all[page+size-n:][:n:n]
}

func (r *rig) free() {
	for _, mapping := range r.mappings {
		if err := unix.Munmap(mapping); err != nil {
			r.Fatal(err)
		}
	}
	r.mappings = nil
}

// floats returns n random values.
func (r *rig) floats(n int) []float32 {
	values := array.As[float32](r.bytes(4 * n))
	for i := range values {
		values[i] = 4*r.random.Float32() - 2
	}
	return values
}

// same compares whole operands, so that it also sees a store into a gap.
func (r *rig) same(got, want []float32, tolerance float64, about ...any) {
	r.Helper()
	for i := range want {
		if !enginetest.Close(float64(got[i]), float64(want[i]), tolerance, tolerance) {
			r.Fatalf("%+v: element %d is %v, want %v", about, i, got[i], want[i])
		}
	}
	r.free()
}

package cpu

import (
	"hash/maphash"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/inuse"
)

// packed is a layer's weights, as its kernel reads them. Programs that have the same layer share them,
// whatever their shapes, and whatever comes before and after.
type packed struct{ values []float32 }

type packedKey struct {
	kind          string
	panels        kernel.Panels // which depend on the instruction set
	weights, rest uint64
}

var (
	packedWeights inuse.Map[packedKey, packed]
	seed          = maphash.MakeSeed()
)

// pack returns so many matrices, which fill makes unless they exist.
// Rest is whatever they depend on beside the weights.
func pack(kind string, panels kernel.Panels, matrices int, weights, rest []byte, fill func([]float32)) *packed {
	return packFloats(kind, panels, matrices*panels.Len(), weights, rest, fill)
}

// packFloats is pack, for weights that take the memory of so many floats.
func packFloats(kind string, panels kernel.Panels, floats int, weights, rest []byte, fill func([]float32)) *packed {
	key := packedKey{kind, panels, maphash.Bytes(seed, weights), maphash.Bytes(seed, rest)}
	p, _ := packedWeights.Get(key, func() (*packed, error) {
		p := &packed{kernel.Aligned(floats)}
		fill(p.values)
		return p, nil
	})
	return p
}

// A constant is the elements of one that a kernel reads as they are. Programs share those too.
type constant struct{ data []byte }

type constantKey struct {
	size int
	hash uint64
}

var constants inuse.Map[constantKey, constant]

// sharedConstant returns a copy, since the array may be a small part of a file that need not stay in memory.
func sharedConstant(a array.Array) *constant {
	c, _ := constants.Get(constantKey{len(a.Data), maphash.Bytes(seed, a.Data)}, func() (*constant, error) {
		return &constant{a.Clone().Data}, nil
	})
	return c
}

// inOrder returns the taps of a product whose rows are contiguous.
func inOrder(depth int) []int32 {
	taps := make([]int32, depth)
	for k := range taps {
		taps[k] = int32(k)
	}
	return taps
}

//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func detect() []*instructionSet {
	neon := instructionSet{
		name:     "neon",
		present:  true, // on every arm64 CPU that Go runs on
		products: [factorKinds]productFamily{Floats: neonFloats, Words: neonWords},
		lanes:    neonLanes,
		narrower: portable,
		window:   func(shape windowShape) func(windowArgs) { return neonWindow[shape] },
		fold:     neonFold,
		convert:  neonConvert,
		unary:    neonUnary,
		binary:   neonBinary,
		sample:   neonSample,

		rowOfFloats: neonRowOfFloats,
		rowOfBytes:  neonRowOfBytes,
	}

	// Linux, macOS and Windows report the dot product extension. A system that does not gets plain NEON.
	neondot := neon
	neondot.name = "neondot"
	neondot.present = cpu.ARM64.HasASIMDDP
	neondot.products[Bytes] = neondotBytes

	return []*instructionSet{&neon, &neondot}
}

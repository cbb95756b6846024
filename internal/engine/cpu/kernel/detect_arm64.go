//go:build !purego

package kernel

func detect() []*instructionSet {
	neon := instructionSet{
		name:     "neon",
		present:  true, // on every arm64 CPU that Go runs on
		products: [factorKinds]productFamily{Floats: neonFloats, Words: portable.products[Words]},
		lanes:    neonLanes,
		narrower: portable,
		window: func(shape windowShape) func(windowArgs) {
			if shape.bytes {
				return portableWindow(shape)
			}
			return neonWindow[shape]
		},
		fold:    neonFold,
		convert: portable.convert,
		unary:   neonUnary,
		binary:  neonBinary,
		sample:  neonSample,
	}
	return []*instructionSet{&neon}
}

//go:build !purego

package kernel

import (
	"slices"

	"golang.org/x/sys/cpu"
)

func detect() []*instructionSet {
	has := &cpu.X86
	avx2 := instructionSet{
		name:      "avx2",
		present:   has.HasAVX2 && has.HasFMA,
		products:  [factorKinds]productFamily{Floats: avx2Floats, Words: avx2Words},
		lanes:     avx2Lanes,
		narrower:  portable,
		window:    func(shape windowShape) func(windowArgs) { return avx2Window[shape] },
		fold:      avx2Fold,
		convert:   avx2Convert,
		unary:     avx2Unary,
		binary:    avx2Binary,
		sample:    avx2Sample,
		transpose: avx2Transpose,

		rowOfFloats: avx2RowOfFloats,
		rowOfBytes:  avx2RowOfBytes,
	}

	avxvnni := avx2
	avxvnni.name = "avxvnni"
	avxvnni.present = avx2.present && has.HasAVXVNNI
	avxvnni.products[Words] = avxvnniWords
	avxvnni.products[Bytes] = avxvnniBytes

	avx512 := instructionSet{
		name:     "avx512",
		present:  avx2.present && has.HasAVX512F && has.HasAVX512BW && has.HasAVX512DQ && has.HasAVX512VL,
		products: [factorKinds]productFamily{Floats: avx512Floats, Words: avx512Words},
		lanes:    avx512Lanes,
		narrower: &avx2,
		window:   func(shape windowShape) func(windowArgs) { return avx512Window[shape] },
		fold:     avx512Fold,
		convert:  slices.Clone(avx512Convert),
		unary:    avx512Unary,
		binary:   avx512Binary,
		// These two wait for scattered memory, which wider vectors would not hasten.
		sample:    avx2Sample,
		transpose: avx2Transpose,

		rowOfFloats: avx512RowOfFloats,
		rowOfBytes:  avx512RowOfBytes,
	}
	if !has.HasAVX512VBMI { // Skylake and Cascade Lake cannot permute bytes across a whole register
		avx512.convert[LookUp] = avx2Convert[LookUp]
	}

	avx512vnni := avx512
	avx512vnni.name = "avx512vnni"
	avx512vnni.present = avx512.present && has.HasAVX512VNNI
	avx512vnni.products[Words] = avx512vnniWords
	avx512vnni.products[Bytes] = avx512vnniBytes

	return []*instructionSet{&avx2, &avxvnni, &avx512, &avx512vnni}
}

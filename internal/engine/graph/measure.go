package graph

import (
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"github.com/weft/weft/internal/engine/op"
)

// FLOPs counts two for each multiply-add of a convolution or matrix product. Other operations count for nothing.
func (n *Node) FLOPs() int64 {
	switch n.Op.(type) {
	case op.Conv, op.IntegerConv:
		return 2 * int64(n.Len()) * int64(n.Args[1].Shape[1:].Len())
	case op.MatMul, op.IntegerMatMul:
		return 2 * int64(n.Len()) * int64(n.Args[0].Size(-1))
	}
	return 0
}

// A Fingerprint stands for a graph's content, within one process.
type Fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Fingerprint hashes the operations, types and constants.
func (g Graph) Fingerprint() Fingerprint {
	var hashes [2]maphash.Hash
	hashes[0].SetSeed(seeds[0])
	hashes[1].SetSeed(seeds[1])
	both := io.MultiWriter(&hashes[0], &hashes[1])
	numbers := map[*Node]int{}
	for i, n := range slices.Concat(g.Inputs, g.Nodes()) {
		if _, seen := numbers[n]; seen {
			continue
		}
		numbers[n] = i
		fmt.Fprint(both, ";", n.Type, n.IsConst())
		if n.IsConst() {
			_, _ = both.Write(n.value.Data) // a hash takes everything
		} else if n.Op != nil {
			fmt.Fprint(both, op.Describe(n.Op))
		}
		for _, arg := range n.Args {
			fmt.Fprint(both, " ", numbers[arg])
		}
	}
	for _, n := range g.Outputs {
		fmt.Fprint(both, ",", numbers[n])
	}
	return Fingerprint{hashes[0].Sum64(), hashes[1].Sum64()}
}

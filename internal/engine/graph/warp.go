package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// Resizing knows its positions when it is traced. Here they are computed when the program runs.

// A Tap is whole positions along an axis, held as floats, and the weights of the elements there.
type Tap struct{ At, Weight *Node }

// NearestTaps returns the tap that is closest to each position. Halves go to the even neighbour.
func (n *Node) NearestTaps() []Tap { return []Tap{{n.Unary(op.Round), n.Like(1)}} }

// LinearTaps returns the two taps around each position.
func (n *Node) LinearTaps() []Tap {
	low, one := n.Unary(op.Floor), n.Like(1)
	past := n.Sub(low)
	return []Tap{{low, one.Sub(past)}, {low.Add(one), past}}
}

// CubicTaps returns the four taps around each position, weighed as by Cubic(a).
func (n *Node) CubicTaps(a float64) []Tap {
	near := func(d *Node) *Node {
		return d.Mul(n.Like(a + 2)).Sub(n.Like(a + 3)).Mul(d.Square()).Add(n.Like(1))
	}
	far := func(d, rest *Node) *Node { return d.Mul(rest.Square()).Mul(n.Like(a)) }
	around := n.LinearTaps()
	low, high, short, past := around[0].At, around[1].At, around[0].Weight, around[1].Weight
	return []Tap{
		{low.Sub(n.Like(1)), far(past, short)},
		{low, near(past)},
		{high, near(short)},
		{high.Add(n.Like(1)), far(short, past)},
	}
}

// Blend reads [N,spatial axes...,C] at every combination of one tap for each spatial axis, and folds the weighted
// elements with op.Add or op.Max. The taps and the indexes of their pictures broadcast against each other, and that
// shape replaces all but the channels. What lies outside is zero.
func (n *Node) Blend(with op.Binary, pictures *Node, axes ...[]Tap) *Node {
	if n.Err != nil {
		return n
	}
	isEmpty := func(taps []Tap) bool { return len(taps) == 0 }
	if n.Rank() != len(axes)+2 || !n.DType.IsFloat() || slices.ContainsFunc(axes, isEmpty) {
		return Failf("cannot sample %v along %d axes", n.Type, len(axes))
	}
	// From here on, At counts pixels from the start of n. It stays a float if that is exact, since those are quicker.
	counter := array.Int64
	if n.Shape[:n.Rank()-1].Len() <= 1<<24 {
		counter = array.Float32
	}
	corners := []Tap{{Iota(n.Size(0)).Take(0, pictures).Cast(counter), n.Like(1)}}
	for i, taps := range axes {
		size := float64(n.Size(1 + i))
		var next []Tap
		for _, tap := range taps {
			inside := tap.At.Clamp(0, size-1).Equal(tap.At)
			at := inside.Where(tap.At, tap.At.Like(0)).Cast(counter)
			weight := inside.Where(tap.Weight, tap.Weight.Like(0)).Cast(n.DType)
			for _, corner := range corners {
				next = append(next, Tap{corner.At.Mul(at.Like(size)).Add(at), weight.Mul(corner.Weight)})
			}
		}
		corners = next
	}
	pixels := n.Reshape(n.Shape[:n.Rank()-1].Len(), n.Size(-1))
	read := func(corner Tap) *Node {
		return pixels.Take(0, corner.At.Cast(array.Int64)).Mul(corner.Weight.Unsqueeze(-1))
	}
	total := read(corners[0])
	for _, corner := range corners[1:] {
		total = total.Binary(with, read(corner))
	}
	return total
}

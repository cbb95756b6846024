package graph

import "github.com/weft/weft/internal/engine/op"

// Patches returns what lies under a window at each of its places on [N,H,W,C], as [N,rows,columns,taps,C].
func (n *Node) Patches(w op.Window) *Node {
	slid := Apply(op.MaxPool{Window: w}, Input(n.Type))
	if failed := Failed(n, slid); failed != nil {
		return failed
	}
	var taps []*Node
	for y := range w.Size[0] {
		row := n.Slice(1, y*w.Dilation[0], slid.Shape[1], w.Stride[0])
		for x := range w.Size[1] {
			taps = append(taps, row.Slice(2, x*w.Dilation[1], slid.Shape[2], w.Stride[1]))
		}
	}
	return Stack(3, taps...)
}

// GroupedPatches returns the left side of the matrix product that a convolution of n is:
// [groups, pixels, taps*C/groups].
func (n *Node) GroupedPatches(conv op.Conv) *Node {
	patches := n.Patches(conv.Window)
	if patches.Err != nil {
		return patches
	}
	pixels, taps, depth := patches.Shape[:3].Len(), patches.Shape[3], n.Shape[3]/conv.Groups
	byGroup := patches.Reshape(pixels, taps, conv.Groups, depth).Transpose(2, 0, 1, 3)
	return byGroup.Reshape(conv.Groups, pixels, taps*depth)
}

// Spread undoes a Slice: it returns an axis of the given size, which is zero but where the slice took n from.
func (n *Node) Spread(s op.Slice, size int) *Node {
	if s.Size == 0 || n.Err != nil {
		return n.Like(0).Broadcast(n.Shape.With(s.Axis, size)...)
	}
	if s.Step == 0 || s.Size == 1 { // all came from one element
		n, s.Size, s.Step = n.Reduce(op.Add, s.Axis), 1, 1
	} else if s.Step < 0 {
		n, s.Start, s.Step = n.Flip(s.Axis), s.Start+(s.Size-1)*s.Step, -s.Step
	}
	n = n.dilate(s.Axis, s.Step)
	if n.Err != nil {
		return n
	}
	before, after := make([]int, n.Rank()), make([]int, n.Rank())
	before[s.Axis], after[s.Axis] = s.Start, size-s.Start-n.Shape[s.Axis]
	return n.Pad(before, after, n.Like(0))
}

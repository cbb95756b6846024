package gpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A group is the nodes of one kernel. Only its root is stored. Its anchor, if it has one, is the operation with a loop
// in it, and what lies between the two is element-wise. Operations that only move data become arithmetic on the indexes
// of a read.
//
// For ReLU(Add(Conv(Pad(x)), y)), the root is the ReLU and the anchor is the Conv. The kernel reads x at the padded
// indexes, sums the products, adds y, applies the ReLU, and stores once.
type group struct {
	root, anchor *graph.Node
	runs         []run // the channels that a dense convolution reads
	wide         bool  // it can compute on vectors
	reads        int
}

// These bound a kernel's code, and its arguments.
const (
	mostBranches = 16
	mostReads    = 96
)

// prepare drops the reshapes of outputs, which move nothing, and joins many values in steps.
func prepare(g graph.Graph) graph.Graph {
	g = g.Map(func(_, n *graph.Node) *graph.Node {
		for concat, joins := n.Op.(op.Concat); joins && len(n.Args) > mostBranches; {
			var parts []*graph.Node
			for some := range slices.Chunk(n.Args, mostBranches) {
				parts = append(parts, graph.Concat(concat.Axis, some...))
			}
			n = graph.Concat(concat.Axis, parts...)
		}
		return n
	})
	for i, n := range g.Outputs {
		if _, reshapes := n.Op.(op.Reshape); reshapes {
			g.Outputs[i] = n.Args[0]
		}
	}
	return g
}

// A use sums up how a node is read.
type use struct {
	owner *group // the kernel that reads it
	// scattered is true if several kernels read it, or one does at other indexes than its root's.
	scattered bool
	// scalars is true if each element is read many times over, as in a product; vectors, if that is by the vector.
	scalars, vectors bool
}

// and sums up two uses of one node.
func (u use) and(other use) use {
	u.scattered = u.scattered || other.scattered || u.owner != other.owner
	u.scalars = u.scalars || other.scalars
	u.vectors = u.vectors || other.vectors
	return u
}

// fuse returns the kernels in an order in which they can run. It goes backwards, so that all of a node's uses are
// known when it comes to that node, which then either joins its reader's group or becomes the root of a new one.
func fuse(g graph.Graph) (groups []*group) {
	nodes, uses, shuffles := g.Nodes(), map[*graph.Node]use{}, passes.Shuffles{}
	branches, outputs := countBranches(nodes), graph.Numbers(g.Outputs)
	addUse := func(n *graph.Node, u use) {
		if old, used := uses[n]; used {
			u = u.and(old)
		}
		uses[n] = u
		u.owner.reads += branches[n]
	}
	for _, n := range slices.Backward(nodes) {
		u, used := uses[n]
		_, isOutput := outputs[n]
		if n.Op == nil || !used && !isOutput {
			continue
		}
		if isOutput || branches[n] == 0 || !u.inlines(n) {
			wide := n.DType == array.Float32 && (!isElementwise(n) || vectorises(n))
			u = use{owner: &group{root: n, wide: wide}}
			groups = append(groups, u.owner)
		}
		args := n.Args
		if !moves(n) && !isElementwise(n) {
			u.owner.anchor = n
		}
		if isDense(n) {
			u.owner.runs, args = findRuns(n, shuffles), nil
			for _, r := range u.owner.runs {
				addUse(r.source, use{owner: u.owner, scattered: true, scalars: true})
			}
		}
		for i, arg := range args {
			next := u
			next.scattered = !isElementwise(n) || arg.Len() != n.Len()
			switch n.Op.(type) {
			case op.Conv, op.MaxPool, op.MatMul:
				next.scalars = true
				next.vectors = i > 0 || n.Op != op.Op(op.MatMul{})
			}
			addUse(arg, next)
		}
	}
	slices.Reverse(groups)
	return groups
}

// inlines reports whether a node is better computed where it is read than stored.
func (u use) inlines(n *graph.Node) bool {
	switch o := n.Op.(type) {
	case op.Concat, op.Take:
		return !u.scalars
	case op.Reshape:
		return !u.scalars || !moves(n.Args[0])
	case op.Transpose:
		return !u.vectors || o.Order[n.Rank()-1] == n.Rank()-1
	case op.Viewer, op.Pad:
		return true
	case op.Compact:
		return false
	}
	if u.scattered || u.owner.reads > mostReads {
		return false
	} else if isElementwise(n) {
		return !u.owner.wide || vectorises(n)
	}
	return u.owner.wide && u.owner.anchor == nil
}

// countBranches returns how many stored values a read of each node may come to: three, for a Concat of three.
// It is 0 for a node that must be stored, to keep that number low.
func countBranches(nodes []*graph.Node) map[*graph.Node]int {
	branches := map[*graph.Node]int{}
	for _, n := range nodes {
		count := 1
		if moves(n) {
			count = 0
			for _, arg := range n.Args {
				if !arg.IsConst() || isConcat(n) {
					count += max(branches[arg], 1)
				}
			}
		}
		if count <= mostBranches {
			branches[n] = count
		}
	}
	return branches
}

func isConcat(n *graph.Node) bool {
	_, is := n.Op.(op.Concat)
	return is
}

func moves(n *graph.Node) bool {
	switch n.Op.(type) {
	case op.Viewer, op.Concat, op.Pad, op.Take:
		return true
	}
	return false
}

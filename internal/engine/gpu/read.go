package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// read returns a variable that holds so many lanes of a node, from a point on along its last axis.
func (k *kernel) read(n *graph.Node, at point, lanes int) string {
	return k.once(fmt.Sprintf("%p%v%d", n, at, lanes), func() string {
		switch {
		case lanes > 1 && n.DType == array.Bool && (k.isStored(n) || moves(n)):
			return k.gather(n, lanes, func(lane int) string { return k.read(n, at.moved(lane), 1) })
		case k.isStored(n):
			return k.load(n, at.offset(strides(n)), lanes)
		}
		return k.compute(n, at, lanes)
	})
}

func (k *kernel) isStored(n *graph.Node) bool { return n.IsConst() || k.planner.places[n] != nil }

// gather returns a variable for a vector whose lanes are read one by one.
func (k *kernel) gather(n *graph.Node, lanes int, element func(lane int) string) string {
	if n.DType == array.Bool && k.target.IsCPU {
		return k.let(cType(n, lanes), "-%s", vector(cType(n, lanes), lanes, element)) // a vector's true is -1
	}
	return k.let(cType(n, lanes), "%s", vector(cType(n, lanes), lanes, element))
}

// compute is read, for a node that is not stored yet.
func (k *kernel) compute(n *graph.Node, at point, lanes int) string {
	switch o := n.Op.(type) {
	case op.Viewer:
		return k.view(n, o, at, lanes)
	case op.Pad:
		if last := n.Rank() - 1; lanes == 1 || o.Before[last]+o.After[last] == 0 {
			return k.pad(n, o, at, lanes)
		}
	case op.Concat:
		if lanes == 1 || o.Axis < n.Rank()-1 || staysInOnePart(n, at[o.Axis], lanes) {
			return k.concat(n, o.Axis, at, lanes)
		}
	case op.Take:
		if lanes == 1 || o.Axis < n.Rank()-1 {
			return k.read(n.Args[0], at.with(o.Axis, k.takeIndex(n, o, at[o.Axis])), lanes)
		}
	default:
		if n == k.anchor {
			return k.result
		}
		return k.elementwise(n, at, lanes)
	}
	return k.gather(n, lanes, func(lane int) string { return k.compute(n, at.moved(lane), 1) })
}

func (k *kernel) view(n *graph.Node, o op.Viewer, at point, lanes int) string {
	x := n.Args[0]
	view, _ := o.View(array.Dense(x.Shape))
	offset := at.offset(view.Stride[:]).add(view.Offset)
	if k.isStored(x) && (lanes == 1 || view.Stride[view.Rank-1] == 1) {
		return k.load(x, offset, lanes)
	}
	from := k.locate(offset, x.Shape)
	if lanes == 1 {
		return k.read(x, from, 1)
	}
	if view.Stride[view.Rank-1] == 1 {
		if _, high := from[x.Rank()-1].bounds(); high+lanes <= x.Size(-1) {
			return k.read(x, from, lanes)
		}
	}
	return k.gather(n, lanes, func(lane int) string { return k.view(n, o, at.moved(lane), 1) })
}

// pad reads the nearest element, and then chooses between that and the fill, so that work-items do not diverge.
func (k *kernel) pad(n *graph.Node, o op.Pad, at point, lanes int) string {
	x, from := n.Args[0], slices.Clone(at)
	var inside []string
	for axis, before := range o.Before {
		if before+o.After[axis] > 0 {
			nearest, conditions := k.clamp(at[axis].add(-before), x.Shape[axis]-1)
			from[axis], inside = nearest, append(inside, conditions...)
		}
	}
	value := k.read(x, from, lanes)
	if inside == nil {
		return value
	}
	fill := k.let(cType(n, lanes), "%s", k.splat(n, lanes, k.read(n.Args[1], make(point, n.Args[1].Rank()), 1)))
	return k.let(cType(n, lanes), "%s ? %s : %s", k.let("int", "%s", strings.Join(inside, " & ")), value, fill)
}

func staysInOnePart(concat *graph.Node, i index, lanes int) bool {
	return i.factor(lanes) == lanes &&
		!slices.ContainsFunc(concat.Args, func(part *graph.Node) bool { return part.Size(-1)%lanes != 0 })
}

func (k *kernel) concat(n *graph.Node, axis int, at point, lanes int) (value string) {
	i, extent := at[axis], 1
	if axis == n.Rank()-1 {
		extent = lanes
	}
	for _, part := range n.Args {
		size := part.Shape[axis]
		low, high := i.bounds()
		if low >= 0 && high < size {
			return k.read(part, at.with(axis, i), lanes)
		} else if low < size && high >= 0 {
			if value == "" {
				value = k.declare(cType(n, lanes), "%s", k.splat(n, lanes, "0"))
			}
			k.block(fmt.Sprintf("if ((uint)(%v) < %d) ", i, size), func() {
				unit := i.factor(extent) // which keeps it known that a vector is aligned
				inside := k.bounded(0, (size-extent)/unit, "%v", i.over(unit)).times(unit)
				k.line("%s = %s;", value, k.read(part, at.with(axis, inside), lanes))
			})
		}
		i = i.add(-size)
	}
	return value
}

func refuseIndexes(take *graph.Node) error {
	list, err := take.Args[1].Value()
	if err != nil {
		return errors.New("its indexes are not constants, and a kernel cannot report one that is out of range")
	}
	for i := 0; i < list.Len() && err == nil; i++ {
		_, err = op.IndexAt(&list, i, take.Args[0].Shape[take.Op.(op.Take).Axis])
	}
	return err
}

// takeIndex returns the index that a Take has in place i.
func (k *kernel) takeIndex(n *graph.Node, o op.Take, i index) index {
	size := n.Args[0].Shape[o.Axis]
	list, _ := n.Args[1].Value()
	if i.terms == nil {
		return fixed(graph.Wrap(int(list.Int(i.constant)), size))
	}
	entry := k.read(n.Args[1], point{i}, 1)
	if slices.Min(list.Ints()) < 0 {
		return k.bounded(0, size-1, "%s < 0 ? %[1]s + %d : %[1]s", entry, size)
	}
	return k.bounded(0, size-1, "%s", entry)
}

package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A kernel is a group as it is written. Each work-item computes one tile of the root.
type kernel struct {
	code
	*group
	Launch
	planner  *planner
	target   Target
	variant  variant
	split    split
	operands []*graph.Node // what is stored of what it reads and writes
	result   string        // the anchor's value at the point being finished

	readsImages bool // see Launch.ImageKernel
}

func newKernel(p *planner, g *group, target Target, options device.Options) *kernel {
	k := &kernel{code: code{known: map[string]string{}}, group: g, planner: p, target: target}
	k.variant = target.variant(0)
	k.split.slices = 1
	k.Picture, k.Name, k.Detail = -1, "map", g.root.String()
	if g.anchor != nil {
		k.Name, k.FLOPs = op.Name(g.anchor.Op), g.anchor.FLOPs()
		k.Detail = fmt.Sprint(g.anchor.Args[0].Shape, " -> ", g.anchor.Shape)
	} else if moves(g.root) {
		k.Name = "move"
	}
	if k.FLOPs > 0 {
		layer := fmt.Sprint(target.Language, " ", target.Name, ": ", op.Describe(g.anchor.Op), " ", k.Detail)
		k.Layers = []string{layer}
		k.variant = target.variant(options.For(layer).Tiling)
	}
	return k
}

// generate returns the kernel's text from its parameters on.
func (k *kernel) generate(inputs []*graph.Node) string {
	var anchor op.Op
	if k.anchor != nil {
		anchor = k.anchor.Op
	}
	switch o := anchor.(type) {
	case op.Conv:
		if isDense(k.anchor) {
			k.convolve(o)
		} else {
			k.depthwise(o)
		}
	case op.MaxPool:
		k.maxPool(o)
	case op.MatMul:
		k.matMul()
	case op.Reduce:
		k.reduce(o)
	case op.ArgMax:
		k.argMax(o)
	case op.Sample:
		k.Picture = slices.Index(inputs, k.anchor.Args[0])
		k.sample(o)
	case op.Compact:
		k.compact()
	default:
		lanes := k.lanes(k.root.Shape)
		k.finish(k.assignTiles(k.root.Shape, lanes), lanes, "")
	}
	return k.head() + k.text.String() + "}\n"
}

// head does not say which space a value lies in, unless it must, nor where: so layers of one shape get the same text.
func (k *kernel) head() string {
	var parameters, pointers strings.Builder
	if k.Picture >= 0 {
		samples := "GLOBAL const uchar *"
		if k.readsImages {
			samples = "read_only image2d_t "
		}
		for channel := range 3 {
			fmt.Fprintf(&parameters, ", %ssamples%d", samples, channel)
		}
	}
	for i, n := range k.operands {
		pointer := "GLOBAL const " + cTypes[n.DType] + " *"
		if n == k.root {
			pointer = "GLOBAL " + cTypes[n.DType] + " *"
		}
		space := [...]string{Work: "work", Inputs: "inputs", Constants: "constants"}[k.planner.places[n].Space]
		fmt.Fprintf(&parameters, ", uint at%d", i)
		fmt.Fprintf(&pointers, "\t%sp%d = (%[1]s)(%[3]s + (size_t)at%[2]d * %[4]d);\n", pointer, i, space, Alignment)
	}
	const spaces = "GLOBAL uchar *work, GLOBAL const uchar *inputs, GLOBAL const uchar *constants"
	return fmt.Sprintf("(%s%s) {\n\tENTER;\n%s", spaces, &parameters, &pointers)
}

func (k *kernel) pointer(n *graph.Node) string {
	if !slices.Contains(k.operands, n) {
		k.planner.place(n)
		k.operands = append(k.operands, n)
	}
	return fmt.Sprint("p", slices.Index(k.operands, n))
}

// lanes returns the widest vector that fits the last axis of a shape.
func (k *kernel) lanes(shape array.Shape) int {
	lanes := 1
	for k.wide && len(shape) > 0 && 2*lanes <= min(k.variant.lanes, shape[len(shape)-1]) {
		lanes *= 2
	}
	return lanes
}

// finish computes and stores the root at a point, given the anchor's value there.
func (k *kernel) finish(at point, lanes int, result string) {
	k.result = result
	k.store(at, lanes, k.compute(k.root, at, lanes))
}

func strides(n *graph.Node) []int {
	view := array.Dense(n.Shape)
	return view.Stride[:]
}

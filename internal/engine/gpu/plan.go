// Package gpu turns a graph into kernels for its shapes, in OpenCL C or CUDA C++, and a plan of how to run them.
// It calls no driver.
package gpu

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/engine/arena"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A Plan is all that a driver needs.
type Plan struct {
	Source    Source
	Launches  []Launch
	Constants []byte
	// Inputs says where each goes. In a picture's place goes its Geometry.
	Inputs, Outputs       []Place
	InputBytes, WorkBytes int
	// OutputBytes is how much of the start of Work holds outputs. If the last of it is an op.Compact,
	// Compact says which.
	OutputBytes, Compact int
}

// A Source is the text of some kernels. Each compiles alone after the preamble, and so do all together.
type Source struct {
	Preamble string
	Kernels  []Kernel
}

// A Kernel is the text of one function.
type Kernel struct{ Name, Text string }

func (s Source) String() string {
	var text strings.Builder
	text.WriteString(s.Preamble)
	for _, k := range s.Kernels {
		text.WriteString(k.Text)
	}
	return text.String()
}

// A Space is one buffer on the device.
type Space uint8

// The spaces.
const (
	Work Space = iota
	Inputs
	Constants
)

// Spaces is how many there are.
const Spaces = 3

// A Place is where a value's elements lie, in row-major order.
type Place struct {
	Space  Space
	Offset int
}

// Alignment is that of every place, and the unit of a launch's offsets. It is a line of a GPU's cache.
const Alignment = 128

// A Launch is one call of a kernel. Layers of one shape share their kernel.
type Launch struct {
	device.KernelTime
	Kernel           string
	Items, GroupSize int
	Picture          int // the input that it samples, or -1
	// ImageKernel takes Kernel's place for a picture that lies in images, if the target reads those. It has the same
	// arguments, but an image in place of each channel's memory.
	ImageKernel string
	Offsets     []uint32
}

// Buffers returns the kernel's first arguments, which its Offsets follow. They are the spaces, in their order, and
// then, if it samples a picture, the memory of each of the three channels. That is the inputs' space, unless a driver
// has better.
func (l *Launch) Buffers() []Space {
	buffers := []Space{Work, Inputs, Constants}
	if l.Picture >= 0 {
		buffers = append(buffers, Inputs, Inputs, Inputs)
	}
	return buffers
}

// Refuses returns why there is no kernel for a node, or nil.
func Refuses(n *graph.Node) error {
	for _, arg := range n.Args {
		if arg.Len() == 0 || n.Len() == 0 {
			return errors.New("it is empty")
		}
	}
	switch n.Op.(type) {
	case op.Viewer, op.Concat, op.Pad, op.Sample, op.Compact:
		return nil
	case op.Take:
		return refuseIndexes(n)
	case op.Unary, op.Binary, op.Where, op.Cast:
		return refuseElementwise(n)
	case op.Conv, op.MatMul, op.MaxPool, op.Reduce, op.ArgMax:
		if n.Args[0].DType != array.Float32 {
			return errors.New("it has a kernel for float32 only")
		}
		return nil
	}
	return errors.New("it has no kernel for that")
}

// Generate takes a graph that the passes have been over, and of which nothing is refused.
func Generate(g graph.Graph, target Target, options device.Options) (*Plan, error) {
	p := &planner{Plan: &Plan{Compact: -1}, places: map[*graph.Node]*Place{}, written: map[string]bool{}}
	g = prepare(g)
	p.precisions = passes.Precisions(g)
	p.placeInputsAndOutputs(g)
	var kernels []*kernel
	p.Source.Preamble = target.Language.preamble()
	for _, group := range fuse(g) {
		if p.places[group.root] == nil {
			p.places[group.root] = &Place{}
		}
		k := newKernel(p, group, target, options)
		k.Kernel = p.write(k, g.Inputs)
		if k.Picture >= 0 && target.ReadsImages {
			twin := newKernel(p, group, target, options)
			twin.readsImages = true
			k.ImageKernel = p.write(twin, g.Inputs)
		}
		kernels = append(kernels, k)
	}
	p.placeWork(kernels, g.Outputs)
	if size := max(p.WorkBytes, p.InputBytes, len(p.Constants)); size/Alignment > math.MaxUint32 {
		return nil, fmt.Errorf("the graph needs %d bytes in one buffer, which is more than a kernel can address", size)
	}
	for _, k := range kernels {
		for _, n := range k.operands {
			k.Offsets = append(k.Offsets, uint32(p.places[n].Offset/Alignment))
		}
		p.Launches = append(p.Launches, k.Launch)
	}
	return p.Plan, nil
}

// write adds a kernel's text to the source, unless it is there, and returns its name.
func (p *planner) write(k *kernel, inputs []*graph.Node) string {
	text := k.generate(inputs)
	head := fmt.Sprintf("KERNEL(%d) ", k.GroupSize)
	name := kernelName(k.Name, head+text)
	if !p.written[name] {
		p.written[name] = true
		p.Source.Kernels = append(p.Source.Kernels, Kernel{Name: name, Text: head + name + text})
	}
	return name
}

// kernelName depends only on the kernel, so that its whole text is the same in any graph, and a cache can share it.
func kernelName(kind, text string) string {
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s_%x", kind, hash[:8])
}

type planner struct {
	*Plan
	precisions map[*graph.Node]passes.Precision
	places     map[*graph.Node]*Place // of what is stored
	written    map[string]bool        // the kernels, by name
}

// placeInputsAndOutputs packs the inputs together, and the outputs, so that each crosses in one transfer.
func (p *planner) placeInputsAndOutputs(g graph.Graph) {
	reserve := func(n *graph.Node, space Space, end *int, size int) {
		if p.places[n] == nil && !n.IsConst() {
			p.places[n] = &Place{space, *end}
			*end = arena.RoundUp(*end+size, Alignment)
		}
	}
	for _, n := range g.Inputs {
		size := n.Bytes()
		if n.DType == array.Picture {
			size = geometryBytes
		}
		reserve(n, Inputs, &p.InputBytes, size)
		p.Inputs = append(p.Inputs, *p.places[n])
	}
	for i, n := range g.Outputs {
		if _, compacts := n.Op.(op.Compact); compacts {
			p.Compact = i
		}
	}
	for _, n := range g.Outputs {
		if p.Compact < 0 || n != g.Outputs[p.Compact] {
			reserve(n, Work, &p.OutputBytes, n.Bytes())
		}
	}
	for _, n := range g.Outputs {
		reserve(n, Work, &p.OutputBytes, n.Bytes())
		p.Outputs = append(p.Outputs, *p.place(n))
	}
}

// place returns where a node is stored, or nil. A constant gets its place when it is first read.
func (p *planner) place(n *graph.Node) *Place {
	if value, err := n.Value(); err == nil && p.places[n] == nil {
		p.places[n] = &Place{Constants, len(p.Constants)}
		p.Constants = append(p.Constants, value.Data...)
		p.Constants = append(p.Constants, make([]byte, -len(p.Constants)&(Alignment-1))...)
	}
	return p.places[n]
}

// placeWork packs what passes between kernels, behind the outputs.
func (p *planner) placeWork(kernels []*kernel, outputs []*graph.Node) {
	var blocks []arena.Block
	numbers, placed := map[*graph.Node]int{}, graph.Numbers(outputs)
	for step, k := range kernels {
		for _, n := range k.operands {
			if i, found := numbers[n]; found {
				blocks[i].Last = step
			}
		}
		if _, isOutput := placed[k.root]; !isOutput {
			numbers[k.root] = len(blocks)
			blocks = append(blocks, arena.Block{Size: k.root.Bytes(), First: step, Last: step})
		}
	}
	starts, size := arena.Pack(blocks, Alignment)
	for n, i := range numbers {
		p.places[n].Offset = p.OutputBytes + starts[i]
	}
	p.WorkBytes = p.OutputBytes + size
}

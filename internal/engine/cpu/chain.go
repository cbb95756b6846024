package cpu

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A chain runs several layers together, a row at a time. What passes between them is never stored whole:
// each layer reads a ring buffer of the few rows under its window, which stays in cache.
//
// Take a 1x1 convolution and then a 3x3 one, padded by 1. The second has a ring of three rows, and row y of its padded
// input lies in slot y mod 3. For row 0 of the result, slot 0 is filled with the border, and the first layer computes
// its rows 0 and 1 into slots 1 and 2. Row 1 of the result lacks only the first layer's row 2, which overwrites slot 0.
//
// With several threads, each takes a band of the result's rows, and has its own rings.
type chain []stage

// byRows is how a task computes one row of one picture.
type byRows struct {
	window    op.Window
	readsRing bool
	chaining  device.Chaining
	// build takes a result of one row, and as its first argument either the usual one, or a ring.
	build func(out value, args []value, fromRing bool) rowKernel
}

type rowKernel func(m *memory, out, ring []float32, y int)

// A stage is one layer of a chain. The first has no ring.
type stage struct {
	ring
	run rowKernel
}

// A ring holds the latest rows of a layer's padded input.
type ring struct {
	start           int         // its offset in the scratch
	height          int         // the rows that it holds, which are those under the window
	stride          int         // the rows from one window to the next
	width, channels int         // with the padding
	top, left       int         // the padding's rows above the input, and pixels to the left of it
	inside          array.Shape // of the input, without the padding
	border          float32     // the padding's value
}

func (r *ring) pitch() int { return r.width * r.channels }

const (
	mostStages = 8
	// Smaller tensors stay in the second-level cache by themselves. The rings, together, must too.
	leastChainedBytes = 256 << 10
	mostRingBytes     = 256 << 10
	// A product needs a few tiles in a row to pay for its call, and for its last, partial tile.
	leastChainedWidth = 32
)

// chained returns a task that also computes the layers before t, as far back as that pays.
func (s *selector) chained(n *graph.Node, t *task) *task {
	if t.byRows == nil || n.Shape[0] != 1 {
		return t
	}
	tasks, stages, size := []*task{t}, chain{}, 0
	for len(tasks) < mostStages {
		x, r, ok := s.ringBefore(tasks[0])
		ringsFit := 4*(size+r.height*r.pitch()) <= mostRingBytes
		pays := x.Bytes() >= leastChainedBytes && n.Shape[2] >= leastChainedWidth && ringsFit
		chaining := tasks[0].byRows.chaining
		if !ok || chaining == device.ChainNever || chaining == device.ChainWhereLarge && !pays {
			break
		}
		r.start = size
		before := s.choose(x)
		if before.byRows == nil {
			break
		}
		tasks = slices.Insert(tasks, 0, before)
		stages = slices.Insert(stages, 0, stage{ring: r})
		size += ceilDiv(r.height*r.pitch(), kernel.CacheLine) * kernel.CacheLine
	}
	if len(tasks) == 1 {
		return t
	}
	stages = slices.Insert(stages, 0, stage{}) // the first layer, which has no ring
	bands := min(max(s.Threads, 1), n.Shape[1])
	return stages.task(tasks, bands, size)
}

// ringBefore returns the node that a task would read through a ring, if nobody else needs it, and that ring.
func (s *selector) ringBefore(t *task) (x *graph.Node, r ring, ok bool) {
	x = t.args[0].node
	window := t.byRows.window
	r = ring{height: window.Size[0], stride: window.Stride[0], width: x.Shape[2], channels: x.Shape[3]}
	if pad, pads := x.Op.(op.Pad); pads && s.uses[x] == 1 && padsOnlyPixels(pad) {
		if border, known := x.Args[1].Number(); known {
			x, r.top, r.left, r.border = x.Args[0], pad.Before[1], pad.Before[2], float32(border)
		}
	}
	r.inside = x.Shape
	return x, r, t.byRows.readsRing && s.uses[x] == 1 && x.Op != nil && x.Len() > 0
}

// padsOnlyPixels reports whether a padding of [N,H,W,C] leaves the batch and the channels as they are.
func padsOnlyPixels(pad op.Pad) bool {
	return pad.Before[0]+pad.After[0]+pad.Before[3]+pad.After[3] == 0
}

// task joins the stages' tasks into one. Each band of the result has its own rings, of size elements in all.
// Its arguments are those of the tasks, in order, less the first of each later task, which a ring replaces.
func (c chain) task(tasks []*task, bands, size int) *task {
	whole := &task{KernelTime: named("chain"), writes: contiguousRows, scratch: bands * size}
	for i, t := range tasks {
		whole.args = append(whole.args, t.args[min(i, 1):]...)
		whole.FLOPs += t.FLOPs
		whole.Layers = append(whole.Layers, t.Layers...)
	}
	whole.Detail = strings.Join(whole.Layers, "; ")
	whole.build = func(out value, args []value) step {
		scratch := args[len(args)-1]
		for i, t := range tasks {
			own := args[:len(t.args)-min(i, 1)]
			args = args[len(own):]
			if i > 0 {
				ringShape := array.Shape{1, c[i].height, c[i].width, c[i].channels}
				own = slices.Concat([]value{scratch.with(array.Dense(ringShape))}, own)
			}
			row := out.with(out.Slice(1, 0, 1, 1))
			if i < len(c)-1 { // it writes into the next stage's ring
				row = scratch.with(array.Dense(c[i+1].inside.With(1, 1)))
			}
			c[i].run = t.byRows.build(row, own, i > 0)
		}
		return step{parts: bands, run: func(m *memory, first, end int) {
			rows := out.Size[1]
			c.band(m, m.floats(&scratch)[first*size:], &out, first*rows/bands, end*rows/bands)
		}}
	}
	return whole
}

// band computes some rows of the result.
func (c chain) band(m *memory, rings []float32, out *value, first, end int) {
	for _, s := range c[1:] {
		for row := range slices.Chunk(rings[s.start:][:s.height*s.pitch()], s.pitch()) {
			array.Fill(row[:s.left*s.channels], s.border)
			array.Fill(row[(s.left+s.inside[2])*s.channels:], s.border)
		}
	}
	var filled [mostStages]int
	for y := first; y < end; y++ {
		c.row(m, rings, &filled, m.floats(out)[y*out.Stride[1]:], y)
	}
}

// row computes one row of the last stage, once the stages before have added the rows that its ring lacks.
// Filled has, for each stage, the next row of its padded input that is not in its ring yet.
func (c chain) row(m *memory, rings []float32, filled *[mostStages]int, out []float32, y int) {
	last := len(c) - 1
	s := &c[last]
	for row := max(filled[last], y*s.stride); row < y*s.stride+s.height; row++ {
		slot := rings[s.start+row%s.height*s.pitch():][:s.pitch()]
		if source := row - s.top; source >= 0 && source < s.inside[1] {
			c[:last].row(m, rings, filled, slot[s.left*s.channels:], source)
		} else {
			array.Fill(slot, s.border)
		}
	}
	filled[last] = y*s.stride + s.height
	s.run(m, out, rings[s.start:], y)
}

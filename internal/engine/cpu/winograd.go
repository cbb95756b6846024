package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// Winograd's F(2x2,3x3) computes a tile of 2x2 pixels from 16 products, where a dense 3x3 layer takes 36.
// Each factor is a signed sum of 2x2 pixels, and each result one of 3x3 products, so the depthwise kernel does both.
//
// Along one axis, four inputs d0..d3 and three weights g0..g2 give two results from four products:
//
//	m0 = (d0 - d2) * g0
//	m1 = (d1 + d2) * (g0 + g1 + g2)/2
//	m2 = (d2 - d1) * (g0 - g1 + g2)/2
//	m3 = (d1 - d3) * g2
//	y0 = m0 + m1 + m2
//	y1 = m1 - m2 - m3
//
// The left sides of the products are intoFactors, the right sides come from transformWeights, and the last two lines
// are intoResults. Doing so along both axes gives the 16 products, each of which is a matrix product over the channels.

// A sum is, along one axis, the signs of some evenly spaced elements.
type sum struct {
	first, step int
	signs       []float32
}

var (
	intoFactors = [4]sum{
		{0, 2, []float32{1, -1}},
		{1, 1, []float32{1, 1}},
		{1, 1, []float32{-1, 1}},
		{1, 2, []float32{1, -1}},
	}
	intoResults = [2]sum{{0, 1, []float32{1, 1, 1}}, {1, 1, []float32{1, -1, -1}}}
)

const (
	// With fewer channels the sums cost more than they save,
	// and with fewer pixels so does reading the larger weights.
	leastWinogradChannels, leastWinogradPixels = 24, 96
	// A block has about this many tiles, so that its products stay in the second-level cache.
	blockTiles = 24
)

func suitsWinograd(n *graph.Node) bool {
	conv, _ := n.Op.(op.Conv)
	window := op.Window{Size: [2]int{3, 3}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
	if conv != (op.Conv{Window: window, Groups: 1}) {
		return false
	}
	height, width := n.Shape[1], n.Shape[2]
	channels := min(n.Shape[3], n.Args[0].Shape[3])
	return channels >= leastWinogradChannels && height*width >= leastWinogradPixels && min(height, width) > 1
}

// A winograd works on blocks of whole rows of tiles.
type winograd struct {
	in, out      value
	across, down int // tiles in a picture
	blockRows    int
	factors      [4][4]*kernel.Window
	results      [2][2]*kernel.Window
	product      *kernel.Product
	packed       *packed
	panels       kernel.Panels
	factorLen    int // the elements in one factor of a block
	productLen   int // and in one of its 16 products
}

func (s *selector) winograd(l layer) *task {
	args := arguments(contiguousRows, l.core.Args[0])
	t := &task{KernelTime: describeConv("winograd", l), writes: contiguousRows, args: args}
	shape, bands := l.core.Shape, max(s.Threads, 1)
	w := &winograd{down: ceilDiv(shape[1], 2), across: ceilDiv(shape[2], 2)}
	w.panels = kernel.NewPanels(kernel.Floats, l.core.Args[0].Shape[3], shape[3], s.tunable(t).Tiling)
	w.blockRows = ceilDiv(w.down, max(w.down*w.across/blockTiles, 1))
	tiles, blocks := w.blockRows*w.across, shape[0]*ceilDiv(w.down, w.blockRows)
	w.factorLen = wholeLines(tiles * w.panels.Depth)
	// An odd number of cache lines keeps the 16 products from falling on the same sets of the cache.
	w.productLen = (ceilDiv(tiles*w.panels.Columns, 16) | 1) * 16
	scratchLen := w.factorLen + 16*w.productLen
	t.scratch = bands * scratchLen
	t.build = func(out value, args []value) step {
		w.in, w.out = args[0], out
		w.plan(l)
		rows := func(columns int) value { return args[1].with(array.Dense(array.Shape{tiles, columns})) }
		products := rows(w.panels.Columns)
		table := s.rowTable(rows(w.panels.Depth).View, products, products, kernel.Epilogue{})
		w.product = kernel.NewProduct(table, inOrder(w.panels.Depth), w.panels, kernel.Epilogue{})
		return step{parts: bands, run: func(m *memory, first, end int) {
			for block := first * blocks / bands; block < end*blocks/bands; block++ {
				w.run(m, m.floats(&args[1])[first*scratchLen:][:scratchLen], block)
			}
		}}
	}
	return t
}

func (w *winograd) plan(l layer) {
	window := func(y, x sum, spec kernel.WindowSpec) *kernel.Window {
		var signs []float32
		for _, a := range y.signs {
			for _, b := range x.signs {
				signs = append(signs, a*b)
			}
		}
		spec.Batch, spec.Height = 1, 1
		spec.Size = [2]int{len(y.signs), len(x.signs)}
		spec.Weights = slices.Repeat(signs, spec.Channels)
		return kernel.NewWindow(spec)
	}
	depth, columns, width := w.panels.Depth, w.panels.Columns, w.out.Size[2]
	for i := range 16 {
		y, x := intoFactors[i/4], intoFactors[i%4]
		w.factors[i/4][i%4] = window(y, x, kernel.WindowSpec{
			Width: pairs(width, i%4/3), Channels: depth, Stride: [2]int{2, 2}, Dilation: [2]int{y.step, x.step},
			In: gridOf(w.in), Out: kernel.Grid{Pixel: depth}, Bias: make([]float32, depth),
		})
	}
	for i := range 4 {
		w.results[i/2][i%2] = window(intoResults[i/2], intoResults[i%2], kernel.WindowSpec{
			Width: pairs(width, i%2), Channels: columns, Stride: [2]int{1, columns}, Dilation: [2]int{1, w.productLen},
			In: kernel.Grid{Row: 4 * w.productLen, Pixel: 1}, Out: kernel.Grid{Pixel: 2 * w.out.Stride[2]},
			Bias: floatsOf(l.core.Args[2]), Epilogue: l.Epilogue,
		})
	}
	weights := floatsOf(l.core.Args[1])
	w.packed = pack("winograd", w.panels, 16, array.Bytes(weights), nil, func(packed []float32) {
		for i, matrix := range transformWeights(weights, depth, columns) {
			w.panels.Pack(packed[i*w.panels.Len():], matrix, 1, depth, nil)
		}
	})
}

// pairs counts the tiles along an axis that have a first pixel, or a second. Only the second needs the last factor.
func pairs(size, pixel int) int { return (size + 1 - pixel) / 2 }

// transformWeights turns [O,3,3,I] into 16 of [O,I].
func transformWeights(weights []float32, depth, columns int) (matrices [16][]float32) {
	transform := func(a, b, c float32) [4]float32 { return [4]float32{a, (a + b + c) / 2, (a - b + c) / 2, c} }
	for i := range matrices {
		matrices[i] = make([]float32, depth*columns)
	}
	for o := range columns {
		for k := range depth {
			g := weights[o*9*depth+k:]
			top := transform(g[0], g[depth], g[2*depth])
			middle := transform(g[3*depth], g[4*depth], g[5*depth])
			bottom := transform(g[6*depth], g[7*depth], g[8*depth])
			for x := range 4 {
				for y, v := range transform(top[x], middle[x], bottom[x]) {
					matrices[4*y+x][o*depth+k] = v
				}
			}
		}
	}
	return matrices
}

// run computes one block: each of the 16 factors and its product in turn, and then the rows of the result.
func (w *winograd) run(m *memory, scratch []float32, block int) {
	each, height := ceilDiv(w.down, w.blockRows), w.out.Size[1]
	picture, first := block/each, block%each*w.blockRows
	in, out := m.floats(&w.in)[picture*w.in.Stride[0]:], m.floats(&w.out)[picture*w.out.Stride[0]:]
	factor, products := scratch[:w.factorLen], scratch[w.factorLen:]
	for i := range 16 {
		y, x := intoFactors[i/4].first, intoFactors[i%4].first
		for row := first; row < min(first+w.blockRows, pairs(height, i/12)); row++ {
			to := factor[(row-first)*w.across*w.panels.Depth:]
			from := in[(2*row+y)*w.in.Stride[1]+x*w.in.Stride[2]:]
			w.factors[i/4][i%4].Row(to, from, 0)
		}
		weights := w.packed.values[i*w.panels.Len():]
		w.product.Run(products[i*w.productLen:], factor, nil, weights, 0, w.product.Parts())
	}
	for y := 2 * first; y < min(2*(first+w.blockRows), height); y++ {
		for x, window := range w.results[y%2] {
			firstProduct := 4*intoResults[y%2].first + intoResults[x].first
			start := firstProduct*w.productLen + (y/2-first)*w.across*w.panels.Columns
			window.Row(out[y*w.out.Stride[1]+x*w.out.Stride[2]:], products[start:], 0)
		}
	}
}

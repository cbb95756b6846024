package vision

import (
	"math"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/canvas"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
)

// The most cells along the longer side: of the model's input, and of the frame, where small crops need more.
const inputCells, frameCells = 80, 320

// blurCells is how many each way are left of a picture without its detail.
const blurCells = 16

// saliencyCells makes a smooth grid, [rows,columns], of how much blurring each pixel away would move the scores. Each
// cell is side pixels wide. The gradient is multiplied by the detail because alone it is largest on a plain background,
// where any small change would matter but nothing is to be seen.
func saliencyCells(pixels, gradient tensor.Tensor, input inputSpec) (cells tensor.Tensor, side int) {
	planar := func(x tensor.Tensor) tensor.Tensor {
		if input.channelsLast {
			return tensor.PermuteDims(tensor.Reshape(x, 1, input.Height, input.Width, -1), 0, 3, 1, 2)
		}
		return tensor.Reshape(x, 1, -1, input.Height, input.Width)
	}
	pixels = planar(pixels)
	coarseSize := []int{min(blurCells, (input.Height+3)/4), min(blurCells, (input.Width+3)/4)}
	coarse := nn.AdaptiveAvgPool(pixels, coarseSize)
	blurred := nn.Interpolate(coarse, []int{input.Height, input.Width}, nn.Mode("bilinear"))
	roundoff := tensor.Multiply(tensor.Abs(pixels), 1e-4)
	detail := nn.ReLU(tensor.Subtract(tensor.Abs(tensor.Subtract(pixels, blurred)), roundoff))
	cells = tensor.Sum(tensor.Multiply(tensor.Abs(planar(gradient)), detail), tensor.Axis(1), tensor.KeepDims())
	side = min((max(input.Width, input.Height)+inputCells-1)/inputCells, input.Width, input.Height)
	cells = nn.AvgPool(cells, []int{side, side})
	for range 3 { // nearly a Gaussian
		cells = nn.AvgPool(cells, []int{3, 3}, nn.Stride(1), nn.Padding(1), nn.ExcludePad())
	}
	return tensor.Squeeze(cells, 0, 1), side
}

func newHeatmap(width, height int) *buffers.Heatmap {
	side := (max(width, height) + frameCells - 1) / frameCells
	width, height = (width+side-1)/side, (height+side-1)/side
	return &buffers.Heatmap{Width: width, Height: height, Heat: make([]uint8, width*height)}
}

// A saliencyGrid is what saliencyCells gave for one target.
type saliencyGrid struct {
	cells         []float32
	columns, side int
}

// scale returns the values that show as cold and as hot within a box of the model's input. Cold is the median, since
// hardly any cell is 0.
func (g saliencyGrid) scale(box buffers.Box) (cold, hot float32) {
	left, right := cells(box.X, box.Width, 1/float32(g.side), g.columns)
	top, bottom := cells(box.Y, box.Height, 1/float32(g.side), len(g.cells)/g.columns)
	var all []float32
	for y := top; y < bottom; y++ {
		all = append(all, g.cells[y*g.columns:][left:right]...)
	}
	slices.Sort(all)
	cold, hot = all[len(all)/2], 0.8*all[len(all)-1]
	if hot <= cold {
		cold = 0
	}
	return cold, hot
}

// drawOn adds heat to the frame's map where the target's crop lies, and reports whether there was any to show.
func (g saliencyGrid) drawOn(b *buffers.Buffer, q target) bool {
	cold, hot := g.scale(q.to)
	if !(hot > 0) || math.IsInf(float64(hot), 0) {
		return false
	}
	m := b.Saliency
	back := q.reversed()
	width, height := b.Format.Upright()
	across, down := float32(m.Width)/float32(width), float32(m.Height)/float32(height)
	side := float32(g.side)
	left, right := cells(q.from.X, q.from.Width, across, m.Width)
	top, bottom := cells(q.from.Y, q.from.Height, down, m.Height)
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			p := back.toFrame(buffers.Point{X: (float32(x) + 0.5) / across, Y: (float32(y) + 0.5) / down})
			heat := (g.at(p.X/side, p.Y/side) - cold) / (hot - cold)
			m.Heat[y*m.Width+x] = max(m.Heat[y*m.Width+x], uint8(255*min(max(heat, 0), 1)))
		}
	}
	return true
}

func (g saliencyGrid) at(x, y float32) float32 {
	across, down := canvas.TapAt(x, g.columns), canvas.TapAt(y, len(g.cells)/g.columns)
	above, below := g.cells[down.First*g.columns:], g.cells[down.Second*g.columns:]
	upper := across.Mix(above[across.First], above[across.Second])
	lower := across.Mix(below[across.First], below[across.Second])
	return down.Mix(upper, lower)
}

package vision

import (
	"iter"
	"math"
	"slices"

	"github.com/weft/weft/internal/picture"
)

const (
	mostCells = 96 * 54
	taps      = 4 // along each side of a cell; their mean has a quarter of a pixel's noise
)

// A thumbnail is a frame's mean brightness in a grid of cells, as it is stored.
type thumbnail struct {
	columns, rows int
	levels        []float32
	offsets       []int // of each tap within a row
}

func (t *thumbnail) draw(p *picture.Picture) {
	side := max(math.Sqrt(float64(p.Width*p.Height)/mostCells), taps)
	t.columns = max(int(float64(p.Width)/side), 1)
	t.rows = max(int(float64(p.Height)/side), 1)
	t.levels = slices.Grow(t.levels[:0], t.columns*t.rows)[:t.columns*t.rows]
	clear(t.levels)
	t.offsets = t.offsets[:0]
	for x := range t.columns * taps {
		t.offsets = append(t.offsets, middleOf(x, t.columns*taps, p.Width)*p.Layout.Planes[0].Step)
	}
	weights := []float32{1}
	if luma := picture.BT601; p.Layout.Model == picture.RGB {
		weights = []float32{luma.Red, 1 - luma.Red - luma.Blue, luma.Blue}
	}
	for y := range t.rows * taps {
		start := middleOf(y, t.rows*taps, p.Height) * p.Planes[0].Stride
		levels := t.levels[y/taps*t.columns:][:t.columns]
		for channel, weight := range weights {
			addTaps(levels, p.Samples(channel)[start:], t.offsets, weight/(taps*taps))
		}
	}
}

// middleOf returns the pixel in the middle of one of some equal parts of a side.
func middleOf(part, parts, pixels int) int { return (2*part + 1) * pixels / (2 * parts) }

func addTaps(levels []float32, row []byte, offsets []int, weight float32) {
	for i := range levels {
		at := (*[taps]int)(offsets[i*taps:])
		levels[i] += weight * float32(int(row[at[0]])+int(row[at[1]])+int(row[at[2]])+int(row[at[3]]))
	}
}

// sway returns how far a cell's level could go in the direction of a change, if an edge beside it shifted by part of a
// cell. The edge must be of something two cells wide, as the same shift takes anything narrower out of its box.
func (t *thumbnail) sway(i int, change float32) (most float32) {
	const part = 0.75
	for beside := range t.around(i) {
		beyond := min(max(2*beside-i, 0), len(t.levels)-1)
		near := t.levels[beside] - t.levels[i]
		far := t.levels[beyond] - t.levels[i]
		if near*change > 0 && far*change > 0 {
			most = max(most, min(abs(near), abs(far)))
		}
	}
	return part * most
}

// around yields a cell and its eight neighbours.
func (t *thumbnail) around(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		x, y := i%t.columns, i/t.columns
		for row := max(y-1, 0); row <= min(y+1, t.rows-1); row++ {
			for column := max(x-1, 0); column <= min(x+1, t.columns-1); column++ {
				if !yield(row*t.columns + column) {
					return
				}
			}
		}
	}
}

// An exposure takes one thumbnail's levels to another's.
type exposure struct{ gain, offset float32 }

// residual is how far a level lies from where the exposure puts it. A camera clips at video's black and white, so all
// levels beyond those count the same.
func (e exposure) residual(from, to float32) float32 {
	return clipped(to) - clipped(e.gain*from+e.offset)
}

func clipped(level float32) float32 {
	const black, white = 16, 235
	if level < black {
		return black
	} else if level > white {
		return white
	}
	return level
}

// isDrift reports whether a model would see much the same, as it would not once the lights go on.
func (e exposure) isDrift() bool {
	return e.gain > 2.0/3 && e.gain < 1.5 && abs(e.residual(128, 128)) < 48
}

// fitExposure finds the exposure by least squares, and the deviation of the noise that is left.
// The second round leaves out what has moved. One cell in seven is plenty for three numbers.
func fitExposure(from, to []float32) (e exposure, noise float32) {
	step := 1 + 6*len(from)/(mostCells*9/10)
	limit := float32(math.MaxFloat32)
	for range 2 {
		var n, x, y, xx, xy float64 // the count, and the sums of levels and of their products
		for i := 0; i < len(from); i += step {
			if abs(e.gain*from[i]+e.offset-to[i]) <= limit {
				a, b := float64(from[i]), float64(to[i])
				n++
				x += a
				y += b
				xx += a * a
				xy += a * b
			}
		}
		const flat = 16 // a picture with a variance below this says little of its gain, which is then near 1
		n = max(n, 1)
		gain := (xy - x*y/n + flat*n) / (xx - x*x/n + flat*n)
		e = exposure{float32(gain), float32((y - gain*x) / n)}
		noise = e.noise(from, to, step)
		limit = 3*noise + 1
	}
	return e, noise
}

// noise estimates a deviation from the median residual, which is 0.6745 of it, and which what moves does not shift.
func (e exposure) noise(from, to []float32, step int) float32 {
	const binsALevel = 8
	var bins [32 * binsALevel]int
	for i := 0; i < len(from); i += step {
		residual := abs(e.gain*from[i] + e.offset - to[i])
		bins[min(int(residual*binsALevel), len(bins)-1)]++
	}
	median := 0
	for left := len(from) / step / 2; left > bins[median]; median++ {
		left -= bins[median]
	}
	return (float32(median) + 0.5) / binsALevel / 0.6745
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

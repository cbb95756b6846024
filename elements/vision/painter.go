package vision

import (
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/canvas"
)

// palette is bright enough to bear black text, in grey too. Neighbours lie far apart in hue.
var palette = []color.NRGBA{
	{60, 230, 110, 255}, {255, 130, 200, 255}, {70, 200, 255, 255}, {255, 215, 40, 255},
	{190, 155, 255, 255}, {255, 150, 50, 255}, {50, 235, 215, 255}, {255, 115, 105, 255},
	{190, 240, 60, 255}, {135, 170, 255, 255}, {240, 135, 255, 255},
}

var (
	black   = color.NRGBA{0, 0, 0, 255}
	white   = color.NRGBA{255, 255, 255, 255}
	ignored = color.NRGBA{160, 160, 160, 255}
)

func colourOf(number int) color.NRGBA { return palette[uint(number)%uint(len(palette))] }

// A painter draws one frame's results.
type painter struct {
	*canvas.Canvas
	font     *canvas.Font
	fonts    fontCache // for smaller text
	stroke   int
	family   family
	captions []caption

	// Captions keep clear of these.
	objects   []image.Rectangle
	textLines []textLine
}

func pointOf(p buffers.Point) canvas.Point { return canvas.Point{X: float64(p.X), Y: float64(p.Y)} }

// fromFractions returns a point in pixels.
func (p *painter) fromFractions(x, y float64) canvas.Point {
	return canvas.Point{X: x * float64(p.Bounds.Dx()), Y: y * float64(p.Bounds.Dy())}
}

func scored(label string, score float32) string { return fmt.Sprintf("%s %.0f%%", label, 100*score) }

// findings returns a line for what was read in a frame or an object, and one for each of its classes.
func findings(text *buffers.Text, classes []buffers.Class) (lines []string) {
	if text != nil && text.Content != "" {
		lines = append(lines, text.Content)
	}
	for _, class := range classes {
		lines = append(lines, scored(class.Label, class.Score))
	}
	return lines
}

// trail draws the path that a track took, thinner where it is older.
func (p *painter) trail(d buffers.Detection, steps []trailPoint) {
	to := pointOf(anchorPoint(d.Box))
	for i, step := range slices.Backward(steps) {
		from := p.fromFractions(float64(step.at.X), float64(step.at.Y))
		p.Line(from, to, float64(p.stroke)*(0.4+0.6*float64(i+1)/float64(len(steps))), p.family.colourOf(d))
		to = from
	}
}

// mask tints each run of cells. In an object's own mask, the first class has the object's colour.
func (p *painter) mask(m *buffers.Mask, of *buffers.Detection) {
	if m == nil || m.Width < 1 || m.Height < 1 || len(m.Classes)/m.Width < m.Height {
		return
	}
	r := rectOf(m.Box)
	corner := func(x, y int) image.Point { return r.Min.Add(image.Pt(r.Dx()*x/m.Width, r.Dy()*y/m.Height)) }
	for y := range m.Height {
		row := m.Classes[y*m.Width:][:m.Width]
		for start, end := 0, 0; start < len(row); start = end {
			for end < len(row) && row[end] == row[start] {
				end++
			}
			tint := colourOf(int(row[start]))
			if of != nil && row[start] == 1 {
				tint = p.family.colourOf(*of)
			}
			tint.A = 110
			if row[start] != 0 {
				p.Fill(image.Rectangle{corner(start, y), corner(end, y+1)}, tint)
			}
		}
	}
}

// heat draws a map from clear through purple and red to yellow. It brightens as it goes, so it reads in grey too.
func (p *painter) heat(m *buffers.Heatmap) {
	if m == nil || m.Width < 1 || m.Height < 1 || len(m.Heat)/m.Width < m.Height {
		return
	}
	glow := [][4]float32{
		{70, 0, 160, 0}, {130, 20, 170, 90}, {230, 40, 70, 140}, {255, 140, 0, 165}, {255, 245, 70, 180},
	}
	wash := image.NewNRGBA(image.Rect(0, 0, m.Width, m.Height))
	for i, heat := range m.Heat[:m.Width*m.Height] {
		tap := canvas.TapAt(0.5+float32(heat)/255*float32(len(glow)-1), len(glow))
		for k := range 4 {
			wash.Pix[4*i+k] = uint8(tap.Mix(glow[tap.First][k], glow[tap.Second][k]))
		}
	}
	p.Overlay(wash)
}

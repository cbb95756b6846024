package vision

import (
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/canvas"
)

// shape draws a zone or a line, with its name and counts.
func (p *painter) shape(s buffers.Shape, counts map[string]int) {
	if len(s.Points) < 2 {
		return
	}
	var points []canvas.Point
	for _, point := range s.Points {
		points = append(points, p.fromFractions(point[0], point[1]))
	}
	top := slices.MinFunc(points, func(a, b canvas.Point) int { return int(a.Y - b.Y) })
	if !s.Line {
		points = append(points, points[0])
	}
	colour := white
	if s.Ignore {
		colour = ignored
	}
	p.edgedPaths(colour, points)
	if s.Line && s.Directions != (buffers.Directions{}) {
		p.directions(points[0], points[1], s.Directions)
	}
	words := []string{s.Name}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		words = append(words, fmt.Sprintf("%s %d", name, counts[name]))
	}
	p.caption(canvas.Rect(float32(top.X), float32(top.Y), 1, 1), colour, strings.Join(words, " · "))
}

// edgedPaths draws some paths, edged with black to show on any ground.
func (p *painter) edgedPaths(colour color.NRGBA, paths ...[]canvas.Point) {
	for _, path := range paths {
		p.Path(path, float64(p.stroke+2), black)
	}
	for _, path := range paths {
		p.Path(path, float64(p.stroke), colour)
	}
}

// directions draws an arrow to each side from the middle of a line, with that direction's name at its tip.
func (p *painter) directions(from, to canvas.Point, names buffers.Directions) {
	line := vector{to.X - from.X, to.Y - from.Y}
	unit := float64(p.font.Height) / line.length()
	// at returns a point by how far it is along the line and to its right, from the middle, in heights of the text.
	at := func(along, right float64) canvas.Point {
		return canvas.Point{
			X: (from.X+to.X)/2 + unit*(along*line.x-right*line.y),
			Y: (from.Y+to.Y)/2 + unit*(along*line.y+right*line.x),
		}
	}
	arrow := func(name string, to side) {
		const length, head = 2, 0.5
		sign := float64(to)
		tip, barbs := at(0, sign*length), sign*(length-head)
		p.edgedPaths(white, []canvas.Point{at(0, 0), tip}, []canvas.Point{at(-head, barbs), tip, at(head, barbs)})

		// The caption's centre lies beyond the tip by half its width or height, as far as the arrow points that way.
		c := p.newCaption(p.font, white, []string{name})
		size, beyond := c.place.Size(), at(0, sign*(length+0.25))
		x := beyond.X + float64(size.X)/2*(-sign*line.y/line.length()-1)
		y := beyond.Y + float64(size.Y)/2*(sign*line.x/line.length()-1)
		p.addCaption(c, []image.Rectangle{p.placeAt(int(x), int(y), size)})
	}
	arrow(names.Left, leftSide)
	arrow(names.Right, rightSide)
}

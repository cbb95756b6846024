package vision

import (
	"cmp"
	"image"
	"image/color"
	"slices"
)

// A caption is lines of black text on a coloured ground.
type caption struct {
	place  image.Rectangle
	colour color.NRGBA
	lines  []string
}

func (p *painter) padding() int { return (p.font.Size + 2) / 4 }

// caption finds a place by a box for some lines. In a crowd there may be none, and then the box goes without.
func (p *painter) caption(box image.Rectangle, colour color.NRGBA, lines ...string) {
	if len(lines) == 0 {
		return
	}
	size := image.Pt(0, len(lines)*p.font.Height)
	for i := range lines {
		var width int
		lines[i], width = p.font.Fit(lines[i], p.Bounds.Dx()-2*p.padding())
		size.X = max(size.X, width+2*p.padding())
	}
	var places []image.Rectangle
	for _, y := range []int{box.Min.Y - size.Y, box.Min.Y, box.Max.Y, box.Max.Y - size.Y} {
		for _, x := range []int{box.Min.X, box.Max.X - size.X} {
			corner := image.Pt(max(min(x, p.Bounds.Dx()-size.X), 0), max(min(y, p.Bounds.Dy()-size.Y), 0))
			places = append(places, image.Rectangle{corner, corner.Add(size)})
		}
	}
	// Any slight occlusion counts the same, so that a caption does not hop about from frame to frame.
	const slight, grave = 0.25, 0.7
	cost := func(place image.Rectangle) float64 { return max(p.occlusion(place), slight) }
	place := slices.MinFunc(places, func(a, b image.Rectangle) int { return cmp.Compare(cost(a), cost(b)) })
	if p.occlusion(place) < grave || len(p.captions) == 0 || len(p.objects) == 0 {
		p.captions = append(p.captions, caption{place, colour, lines})
	}
}

// occlusion adds up the share of each object and caption that a place would hide. Hidden text counts four times.
func (p *painter) occlusion(place image.Rectangle) (occlusion float64) {
	hidden := func(r image.Rectangle) float64 {
		shared := r.Intersect(place)
		return float64(shared.Dx()*shared.Dy()) / float64(max(r.Dx()*r.Dy(), 1))
	}
	for _, object := range p.objects {
		occlusion += hidden(object)
	}
	for _, c := range p.captions {
		occlusion += 4 * hidden(c.place)
	}
	return occlusion
}

// writeCaptions comes last, so that no line strikes through text. The earliest lies on top.
func (p *painter) writeCaptions() {
	for _, c := range slices.Backward(p.captions) {
		p.Fill(c.place, c.colour)
		for i, line := range c.lines {
			p.Text(p.font, line, c.place.Min.Add(image.Pt(p.padding(), i*p.font.Height)), black)
		}
	}
}

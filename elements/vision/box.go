package vision

import "github.com/weft/weft/buffers"

func area(b buffers.Box) float32 { return b.Width * b.Height }

// boxBetween returns the box that has these edges.
func boxBetween(left, top, right, bottom float32) buffers.Box {
	return buffers.Box{X: left, Y: top, Width: right - left, Height: bottom - top}
}

func intersection(a, b buffers.Box) buffers.Box {
	x, y := max(a.X, b.X), max(a.Y, b.Y)
	width := min(a.X+a.Width, b.X+b.Width) - x
	height := min(a.Y+a.Height, b.Y+b.Height) - y
	return buffers.Box{X: x, Y: y, Width: max(width, 0), Height: max(height, 0)}
}

// union returns the least box around two.
func union(a, b buffers.Box) buffers.Box {
	return boxBetween(min(a.X, b.X), min(a.Y, b.Y), max(a.X+a.Width, b.X+b.Width), max(a.Y+a.Height, b.Y+b.Height))
}

// anchorPoint returns the bottom centre of a box, which is where an object touches the ground.
func anchorPoint(b buffers.Box) buffers.Point {
	return buffers.Point{X: b.X + b.Width/2, Y: b.Y + b.Height}
}

// overlap returns the area that two boxes share, over all that they cover.
func overlap(a, b buffers.Box) float32 {
	shared := area(intersection(a, b))
	if shared == 0 {
		return 0
	}
	return shared / (area(a) + area(b) - shared)
}

// frameBoxOf returns the box of a whole upright frame.
func frameBoxOf(b *buffers.Buffer) buffers.Box {
	width, height := b.Format.Upright()
	return buffers.Box{Width: float32(width), Height: float32(height)}
}

func centreOf(b buffers.Box) vector {
	return vector{float64(b.X + b.Width/2), float64(b.Y + b.Height/2)}
}

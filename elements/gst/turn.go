//go:build cgo

package gst

import "github.com/weft/weft/internal/picture"

// turn copies one plane of a picture, upright. Samples are moved and never blended, so nothing is lost.
func turn(to picture.Plane, from picture.Picture, plane int) {
	layout := from.Layout.Planes[plane]
	source := from.Planes[plane]
	across := axis{pixels: from.Width, shift: layout.ShiftX, step: layout.Step}
	down := axis{pixels: from.Height, shift: layout.ShiftY, step: source.Stride}
	if from.Turn.Swap {
		across, down = down, across
	}
	rowBytes, rows := layout.Size(across.pixels, down.pixels)
	columns := make([]int, rowBytes/layout.Step)
	for x := range columns {
		columns[x] = across.offset(x<<layout.ShiftX, from.Turn.MirrorX)
	}
	for y := range rows {
		row := to.Data[y*to.Stride:][:rowBytes]
		samples := source.Data[down.offset(y<<layout.ShiftY, from.Turn.MirrorY):]
		switch {
		case !from.Turn.Swap && !from.Turn.MirrorX:
			copy(row, samples)
		case layout.Step == 1:
			for x, at := range columns {
				row[x] = samples[at]
			}
		default:
			for x, at := range columns {
				copy(row[x*layout.Step:], samples[at:at+layout.Step])
			}
		}
	}
}

// An axis is a direction in a stored plane: its length, its subsampling, and the bytes between its samples.
type axis struct{ pixels, shift, step int }

func (a axis) offset(pixel int, mirrored bool) int {
	if mirrored {
		pixel = a.pixels - 1 - pixel
	}
	return pixel >> a.shift * a.step
}

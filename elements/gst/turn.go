//go:build cgo

package gst

import "github.com/weft/weft/internal/picture"

// turn copies one plane of a picture, upright. Samples are moved and never blended.
func turn(to picture.Plane, from picture.Picture, plane int) {
	layout := from.Layout.Planes[plane]
	source := from.Planes[plane]
	across := axis{pixels: from.Width, shift: layout.ShiftX, step: layout.Step}
	down := axis{pixels: from.Height, shift: layout.ShiftY, step: source.Stride, field: from.Field}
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
type axis struct {
	pixels, shift, step int
	field               picture.Field // whose rows stand in for those of the other
}

func (a axis) offset(pixel int, mirrored bool) int {
	if mirrored {
		pixel = a.pixels - 1 - pixel
	}
	sample := pixel >> a.shift
	switch a.field {
	case picture.TopField:
		sample &^= 1
	case picture.BottomField:
		sample = min(sample|1, (a.pixels-1)>>a.shift)
	}
	return sample * a.step
}

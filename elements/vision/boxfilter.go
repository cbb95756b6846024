package vision

import (
	"cmp"
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/kalman"
)

// These are standard deviations, in units of a box's size, and of seconds.
const (
	centreNoise = 0.05 // of a detector
	widthNoise  = 0.1
	heightNoise = 0.15
	firstSpeed  = 2.5 // of an object that was seen once
	firstGrowth = 0.1
	speedNoise  = 0.3 // how much an object's speed changes in a second
	growthNoise = 0.05
)

func sizeOf(b buffers.Box) float64 { return max(math.Sqrt(float64(b.Width)*float64(b.Height)), 1) }

// An extent is a box along one axis.
type extent struct {
	start, length float64
	cut           end // that the frame's edge cuts off, if it cuts off just one
}

// An end is one of an extent's two, or 0 for neither.
type end float64

const startEnd, farEnd end = -1, 1

// extentsOf returns those of a box in a frame of some size, across and down.
func extentsOf(b buffers.Box, frame vector) (x, y extent) {
	along := func(start, length float32, frameLength float64) extent {
		e := extent{start: float64(start), length: float64(length)}
		near := max(frameLength/200, 1) // a detector's box may stop just short of the edge
		if e.start < near {
			e.cut += startEnd
		}
		if e.start+e.length > frameLength-near {
			e.cut += farEnd
		}
		return e
	}
	return along(b.X, b.Width, frame.x), along(b.Y, b.Height, frame.y)
}

func (e extent) centre() float64 { return e.start + e.length/2 }

// An axisFilter follows the centre and the length of a box along one axis.
//
// The box of an object that comes into the frame grows, and its centre moves at half the object's speed. So while the
// frame cuts off one end, the filter goes by the other end alone, and takes the length for the least that it can be.
type axisFilter struct {
	centre, length kalman.Filter
	lengthNoise    float64
	cut            end // of the last extent
}

func newAxisFilter(e extent, lengthNoise, size float64) axisFilter {
	return axisFilter{
		centre:      kalman.New(e.centre(), centreNoise*size, firstSpeed*size),
		length:      kalman.New(e.length, lengthNoise*size, firstGrowth*size),
		lengthNoise: lengthNoise,
		cut:         e.cut,
	}
}

func (f *axisFilter) expected() (start, length float32) {
	length = float32(max(f.length.Position, 1))
	return float32(f.centre.Position) - length/2, length
}

func (f *axisFilter) predict(seconds, size float64) {
	f.centre.Predict(seconds, speedNoise*size)
	f.length.Predict(seconds, growthNoise*size)
}

// unsureEnd returns the end that is cut off in an extent, or else was in the last one.
func (f *axisFilter) unsureEnd(e extent) end { return cmp.Or(e.cut, f.cut) }

// offset returns how far an extent lies from where it is expected.
func (f *axisFilter) offset(e extent) float64 {
	surplus := e.length - f.length.Position
	return e.centre() - float64(f.unsureEnd(e))*surplus/2 - f.centre.Position
}

// lengthDeviations returns by how many standard deviations an extent's length is off. One that is cut off may well be
// shorter, and after one that was, it may well be longer.
func (f *axisFilter) lengthDeviations(e extent, size float64) float64 {
	surplus := e.length - f.length.Position
	if e.cut != 0 && surplus < 0 || f.cut != 0 && surplus > 0 {
		return 0
	}
	return surplus / math.Hypot(f.length.StdDev(), f.lengthNoise*size)
}

// update takes in an extent, whose noise is that of a box of some size.
func (f *axisFilter) update(e extent, size float64) {
	f.centre.Update(f.centre.Position+f.offset(e), centreNoise*size)
	surplus := e.length - f.length.Position
	switch {
	case f.cut != 0 && surplus > 0: // more of it has come into view, which is no movement
		f.centre.Position += float64(f.unsureEnd(e)) * surplus / 2
		f.length.Position = e.length
	case e.cut != 0 && surplus < 0:
		f.length.Velocity = 0
	default:
		f.length.Update(e.length, f.lengthNoise*size)
	}
	f.cut = e.cut
}

package vision

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// A steadyAnchor is a track's anchor point, less the jumps of single edges of its box.
//
// A detector now and then loses someone's legs, or takes in a shadow, and the bottom of the box leaps over a line and
// back. The top does not move, though, and the box's usual height from there says where the feet still are.
type steadyAnchor struct{ x, y steadyCoordinate }

// follow takes the next box, and returns the point.
func (a *steadyAnchor) follow(b buffers.Box, frame vector, now time.Duration) buffers.Point {
	x := a.x.follow(extent{float64(b.X), float64(b.Width), now}, 0.5, frame.x)
	y := a.y.follow(extent{float64(b.Y), float64(b.Height), now}, 1, frame.y)
	return buffers.Point{X: float32(x), Y: float32(y)}
}

// An extent is a box along one axis, at some time.
type extent struct {
	start, length float64
	time          time.Duration
}

// A steadyCoordinate is a steadyAnchor along one axis.
type steadyCoordinate struct {
	at      float64
	recent  []extent
	trusted extent // the last that was taken as it came
	doubted int    // how many have come since
}

const (
	// lengthJump is the share by which a box's length must change for one of its edges to be in doubt.
	lengthJump = 0.15
	// longestDoubt is how long that lasts, and so the most by which a real crossing is late. One frame always may be.
	longestDoubt = 500 * time.Millisecond
	// The usual length is that of so long a time, or else of so many frames.
	lengthMemory, fewestLengths = 2 * time.Second, 5
)

// follow takes the next extent, of a frame with some length, and returns the point a share of the way along it.
func (c *steadyCoordinate) follow(s extent, share, frameLength float64) float64 {
	at := s.start + share*s.length
	isClipped := s.start < 1 || s.start+s.length > frameLength-1 // so it shrinks as its object leaves
	mayDoubt := len(c.recent) > 0 && !isClipped && (c.doubted == 0 || s.time-c.trusted.time <= longestDoubt)
	if mayDoubt && isJump(c.trusted.length, s.length) && isJump(c.usualLength(), s.length) {
		// Either edge may be the wrong one, or neither. The least move is believed, as that crosses no line.
		usual := c.usualLength()
		for _, other := range []float64{s.start + share*usual, s.start + s.length - (1-share)*usual} {
			if math.Abs(other-c.at) < math.Abs(at-c.at) {
				at = other
			}
		}
		c.doubted++
	} else {
		c.trusted = s
		c.doubted = 0
	}
	for len(c.recent) >= fewestLengths && s.time-c.recent[0].time > lengthMemory {
		c.recent = c.recent[1:]
	}
	c.recent = append(c.recent, s)
	c.at = at
	return at
}

func isJump(from, to float64) bool { return math.Abs(to-from) > lengthJump*from }

// usualLength leans to the longer, since boxes are cut short more often than they are stretched.
func (c *steadyCoordinate) usualLength() float64 {
	lengths := make([]float64, len(c.recent))
	for i, s := range c.recent {
		lengths[i] = s.length
	}
	slices.Sort(lengths)
	return lengths[len(lengths)*2/3]
}

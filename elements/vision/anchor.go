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
	x, y := extentsOf(b, frame)
	return buffers.Point{X: float32(a.x.follow(x, 0.5, now)), Y: float32(a.y.follow(y, 1, now))}
}

// A pastLength is that of a box along one axis, at some time.
type pastLength struct {
	length float64
	time   time.Duration
}

// A steadyCoordinate is a steadyAnchor along one axis.
type steadyCoordinate struct {
	at, step float64 // step is the last move
	recent   []pastLength
	trusted  pastLength // the last that was taken as it came
	doubted  int        // how many have come since
}

const (
	// lengthJump is the share by which a box's length must change for one of its edges to be in doubt.
	lengthJump = 0.15
	// longestDoubt is how long that lasts, and so the most by which a real crossing is late. One frame always may be.
	longestDoubt = 500 * time.Millisecond
	// The usual length is that of so long a time, or else of so many frames.
	lengthMemory, fewestLengths = 2 * time.Second, 5
)

// follow takes the next extent, and returns the point a share of the way along it.
func (c *steadyCoordinate) follow(s extent, share float64, now time.Duration) float64 {
	at := s.start + share*s.length
	// The box of someone who moves through the frame's edge really does shrink or grow.
	isPassingEdge := s.cut != 0 && math.Abs(c.step) > lengthJump*s.length
	mayDoubt := len(c.recent) > 0 && !isPassingEdge && (c.doubted == 0 || now-c.trusted.time <= longestDoubt)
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
		c.trusted = pastLength{s.length, now}
		c.doubted = 0
	}
	for len(c.recent) >= fewestLengths && now-c.recent[0].time > lengthMemory {
		c.recent = c.recent[1:]
	}
	if len(c.recent) > 0 {
		c.step = at - c.at
	}
	c.recent = append(c.recent, pastLength{s.length, now})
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

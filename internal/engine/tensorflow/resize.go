package tensorflow

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A sampling says where the pixels of a resized picture lie. With neither flag, the first pixels' centres coincide.
type sampling struct{ alignsCorners, halfPixel bool }

// source returns the position of each new pixel on the old axis. It computes in float32, as TensorFlow does:
// that decides which pixel is the nearest where two are equally near.
func (s sampling) source(from, to int) graph.Source {
	step := float32(from) / float32(to)
	if s.alignsCorners && to > 1 {
		step = float32(from-1) / float32(to-1)
	}
	return func(i int) float64 {
		if s.halfPixel {
			return float64(float32((float32(i)+0.5)*step)) - 0.5
		}
		return float64(float32(i) * step)
	}
}

// An axisResizer gives one axis of x another size.
type axisResizer func(x *graph.Node, axis, size int, s sampling) *graph.Node

func resize(f axisResizer) operator {
	return func(c call) *graph.Node {
		s := sampling{alignsCorners: c.flag("align_corners", false), halfPixel: c.flag("half_pixel_centers", false)}
		if s.alignsCorners && s.halfPixel {
			return c.Failf("align_corners and half_pixel_centers exclude each other")
		}
		return c.resized(c.Arg(0), f, s)
	}
}

// resized gives x the height and the width in input 1.
func (c call) resized(x *graph.Node, f axisResizer, s sampling) *graph.Node {
	sizes := c.Ints(1)
	if x.Rank() != 4 || len(sizes) != 2 {
		return c.Failf("cannot resize %v to %v", x.Type, sizes)
	}
	for i, size := range sizes {
		x = f(x, 1+i, size, s)
	}
	return x
}

func nearest(x *graph.Node, axis, size int, s sampling) *graph.Node {
	round := math.Floor
	if s.alignsCorners || s.halfPixel {
		round = math.Round
	}
	return x.Nearest(axis, size, s.source(x.Size(axis), size), round)
}

// bilinear and bicubic give float32, whatever they take.
func bilinear(x *graph.Node, axis, size int, s sampling) *graph.Node {
	return x.Cast(array.Float32).Interpolate(axis, size, s.source(x.Size(axis), size), graph.Linear())
}

func bicubic(x *graph.Node, axis, size int, s sampling) *graph.Node {
	filter := graph.Cubic(-0.75)
	if s.halfPixel {
		filter = graph.Cubic(-0.5)
		filter.Inside = true
	}
	// TensorFlow looks its weights up in a table, which has so many entries from one pixel to the next.
	const entries = 1024
	exact := s.source(x.Size(axis), size)
	tabulated := func(i int) float64 { return math.RoundToEven(exact(i)*entries) / entries }
	return x.Cast(array.Float32).Interpolate(axis, size, tabulated, filter)
}

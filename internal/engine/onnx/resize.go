package onnx

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A stretch is how one axis is resized. The scale is not always to/from, as to is rounded.
type stretch struct {
	axis, from, to int
	scale          float64
	start, end     float64 // of the region, in fractions of the axis
}

const cropAndResize = "tf_crop_and_resize"

var roundings = map[string]func(float64) float64{
	"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5) },
	"round_prefer_ceil":  func(x float64) float64 { return math.Floor(x + 0.5) },
	"floor":              math.Floor,
	"ceil":               math.Ceil,
}

// upsample is also Resize in opset 10.
func upsample(c call) *graph.Node {
	x, scales := c.Arg(0), c.attributes["scales"].floats
	if c.Has(1) {
		scales = c.Floats(1)
	}
	for _, s := range c.byScales(x, x.AxesFrom(0), scales) {
		switch source := graph.Asymmetric(s.scale); {
		case s.scale == 1:
		case c.choice("mode", "nearest", "linear", "bilinear") != "nearest":
			x = x.Interpolate(s.axis, s.to, source, graph.Linear())
		case s.scale < 1:
			x = x.Nearest(s.axis, s.to, source, math.Ceil)
		default:
			x = x.Nearest(s.axis, s.to, source, math.Floor)
		}
	}
	return x
}

func resize(c call) *graph.Node {
	if c.opset < 11 {
		return upsample(c)
	}
	transform := c.choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric",
		"pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", cropAndResize)
	x, outside := c.Arg(0), graph.Scalar(array.Bool, 0)
	for _, s := range c.stretches(x, transform == cropAndResize) {
		if s.scale == 1 && s.to == s.from && s.start == 0 && s.end == 1 {
			continue
		}
		source := s.source(transform)
		x = c.resample(x, s, source)
		if x.Err == nil && transform == cropAndResize {
			outside = outside.Max(graph.Table(array.Bool, s.to, func(i int) float64 {
				return max(-source(i), source(i)-float64(s.from-1), 0)
			}).Along(x, s.axis))
		}
	}
	if transform == cropAndResize {
		return outside.Where(x.Like(c.float("extrapolation_value", 0)), x)
	}
	return x
}

func (c call) resample(x *graph.Node, s stretch, source graph.Source) *graph.Node {
	filter := graph.Linear()
	switch c.choice("mode", "nearest", "linear", "cubic") {
	case "nearest":
		rounding := c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
		return x.Nearest(s.axis, s.to, source, roundings[rounding])
	case "cubic":
		filter = graph.Cubic(c.float("cubic_coeff_a", -0.75))
	}
	filter.Inside = c.flag("exclude_outside")
	if c.flag("antialias") {
		filter = filter.Antialiased(s.scale)
	}
	return x.Interpolate(s.axis, s.to, source, filter)
}

func (s stretch) source(transform string) graph.Source {
	from := float64(s.from)
	exact := from * s.scale
	switch {
	case transform == "asymmetric", transform == "pytorch_half_pixel" && s.to == 1:
		return graph.Asymmetric(s.scale)
	case transform == "align_corners":
		return graph.AlignCorners(from, exact)
	case transform == "tf_half_pixel_for_nn":
		return shifted(graph.HalfPixel(s.scale), 0.5)
	case transform == "half_pixel_symmetric":
		return shifted(graph.HalfPixel(s.scale), from/2*(1-float64(s.to)/exact))
	case transform == cropAndResize:
		return func(i int) float64 {
			share := 0.5
			if s.to > 1 {
				share = float64(i) / float64(s.to-1)
			}
			return (s.start + share*(s.end-s.start)) * (from - 1)
		}
	}
	return graph.HalfPixel(s.scale)
}

func shifted(source graph.Source, by float64) graph.Source {
	return func(i int) float64 { return source(i) + by }
}

func (c call) stretches(x *graph.Node, cropped bool) []stretch {
	axes := c.ints("axes")
	if axes == nil {
		axes = x.AxesFrom(0)
	}
	var all []stretch
	if c.Has(3) && c.Arg(3).Len() > 0 {
		all = c.bySizes(x, axes, c.Ints(3))
	} else {
		all = c.byScales(x, axes, c.Floats(2))
	}
	if !cropped {
		return all
	}
	region := c.Floats(1)
	if len(region) != 2*len(all) {
		c.Failf("the region %v does not suit the axes %v", region, axes)
		return nil
	}
	for i := range all {
		all[i].start, all[i].end = region[i], region[len(all)+i]
	}
	return all
}

// unstretched returns the axes as they are, or nothing unless they exist and there are count of them.
func (c call) unstretched(x *graph.Node, axes []int, count int) []stretch {
	var all []stretch
	for _, axis := range axes {
		again := slices.ContainsFunc(all, func(s stretch) bool { return s.axis == x.Axis(axis) })
		if again || x.Size(axis) == 0 || count != len(axes) {
			c.Failf("cannot resize the axes %v of %v by %d scales or sizes", axes, x.Type, count)
			return nil
		}
		all = append(all, stretch{axis: x.Axis(axis), from: x.Size(axis), end: 1})
	}
	return all
}

func (c call) byScales(x *graph.Node, axes []int, scales []float64) []stretch {
	all := c.unstretched(x, axes, len(scales))
	for i := range all {
		size := float32(all[i].from) * float32(scales[i]) // in single precision, 10 x 0.7 is not a little under 7
		if !(scales[i] > 0 && size < math.MaxInt32) {
			c.Failf("cannot scale %v by %v", x.Type, scales)
			return nil
		}
		all[i].to, all[i].scale = int(size), scales[i]
	}
	return all
}

func (c call) bySizes(x *graph.Node, axes, sizes []int) []stretch {
	all := c.unstretched(x, axes, len(sizes))
	least, most := math.Inf(1), 0.0
	for i := range all {
		s := &all[i]
		s.to, s.scale = sizes[i], float64(sizes[i])/float64(s.from)
		least, most = min(least, s.scale), max(most, s.scale)
	}
	policy := c.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
	if common, kept := map[string]float64{"not_larger": least, "not_smaller": most}[policy]; kept {
		for i := range all {
			all[i].to, all[i].scale = int(math.Round(common*float64(all[i].from))), common
		}
	}
	return all
}

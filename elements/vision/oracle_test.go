package vision_test

// This file works out colours in float64, from the standards, and shares no code with what it checks.

import (
	"math"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
)

var pixelFormats = []buffers.PixelFormat{
	buffers.I420, buffers.NV12, buffers.Y42B, buffers.Y444,
	buffers.RGB, buffers.BGR, buffers.RGBA, buffers.BGRA, buffers.RGBx, buffers.BGRx, buffers.Gray8,
}

var colors = []buffers.Color{
	{}, {FullRange: true}, {Matrix: buffers.BT2020},
	{Matrix: buffers.BT601}, {Matrix: buffers.BT601, FullRange: true},
	{Matrix: buffers.BT709}, {Matrix: buffers.BT709, FullRange: true},
}

func isPacked(p buffers.PixelFormat) bool { return p[0] == 'R' || p[0] == 'B' }

// A channel is where a format keeps one of Y, U and V, or of R, G and B.
type channel struct{ plane, offset, step, coarseX, coarseY int }

func channelsOf(p buffers.PixelFormat) []channel {
	switch at := func(letter string) int { return strings.Index(string(p), letter) }; p {
	case buffers.I420:
		return []channel{{0, 0, 1, 1, 1}, {1, 0, 1, 2, 2}, {2, 0, 1, 2, 2}}
	case buffers.NV12:
		return []channel{{0, 0, 1, 1, 1}, {1, 0, 2, 2, 2}, {1, 1, 2, 2, 2}}
	case buffers.Y42B:
		return []channel{{0, 0, 1, 1, 1}, {1, 0, 1, 2, 1}, {2, 0, 1, 2, 1}}
	case buffers.Y444:
		return []channel{{0, 0, 1, 1, 1}, {1, 0, 1, 1, 1}, {2, 0, 1, 1, 1}}
	case buffers.Gray8:
		return []channel{{0, 0, 1, 1, 1}}
	default:
		return []channel{{0, at("R"), len(p), 1, 1}, {0, at("G"), len(p), 1, 1}, {0, at("B"), len(p), 1, 1}}
	}
}

func (c channel) size(f buffers.Format) (across, down int) {
	return (f.Width + c.coarseX - 1) / c.coarseX, (f.Height + c.coarseY - 1) / c.coarseY
}

// noise returns a frame of random bytes, whose rows are padded with more of them, but for the last.
func noise(f buffers.Format, padding int, seed uint64) *buffers.Buffer {
	f.Media = buffers.RawVideo
	frame, random := buffers.New(f, nil), rand.New(rand.NewPCG(seed, 0))
	for _, c := range channelsOf(f.Pixels) {
		if across, down := c.size(f); c.plane == len(frame.Planes) {
			stride := across*c.step + padding
			data := make([]byte, stride*down-padding)
			for i := range data {
				data[i] = byte(random.Uint32())
			}
			frame.Planes = append(frame.Planes, buffers.Plane{Data: data, Stride: stride})
		}
	}
	return frame
}

// paint sets each channel's samples to a function of their centres, in fractions of the stored frame.
func paint(frame *buffers.Buffer, value func(channel int, x, y float64) float64) *buffers.Buffer {
	f := frame.Format
	for i, c := range channelsOf(f.Pixels) {
		across, down := c.size(f)
		for n := range across * down {
			x, y, plane := n%across, n/across, frame.Planes[c.plane]
			v := value(
				i,
				(float64(x)+0.5)*float64(c.coarseX)/float64(f.Width),
				(float64(y)+0.5)*float64(c.coarseY)/float64(f.Height),
			)
			plane.Data[y*plane.Stride+x*c.step+c.offset] = byte(math.Round(v))
		}
	}
	return frame
}

func drawFrame(t *rapid.T) *buffers.Buffer {
	f := buffers.Format{
		Pixels: rapid.SampledFrom(pixelFormats).Draw(t, "pixels"),
		Width:  rapid.IntRange(1, 70).Draw(t, "width"),
		Height: rapid.OneOf(rapid.IntRange(1, 70), rapid.IntRange(575, 578)).Draw(t, "height"),

		Orientation: buffers.Orientation(rapid.IntRange(0, 7).Draw(t, "orientation")),
	}
	if !isPacked(f.Pixels) {
		f.Color = rapid.SampledFrom(colors).Draw(t, "color")
	}
	return noise(f, rapid.IntRange(0, 67).Draw(t, "padding"), rapid.Uint64().Draw(t, "seed"))
}

// stored takes a point from the upright frame to the stored one, in fractions, by EXIF's table of orientations.
func stored(o buffers.Orientation, x, y float64) (float64, float64) {
	point := [8][2]float64{
		{x, y}, {1 - x, y}, {1 - x, 1 - y}, {x, 1 - y}, {y, x}, {y, 1 - x}, {1 - y, 1 - x}, {1 - y, x},
	}[o]
	return point[0], point[1]
}

// samplesAt interpolates each channel at a point of the stored frame, in fractions.
func samplesAt(frame *buffers.Buffer, x, y float64) (samples [3]float64) {
	f := frame.Format
	for i, c := range channelsOf(f.Pixels) {
		across, down := c.size(f)
		u, v := x*float64(f.Width)/float64(c.coarseX)-0.5, y*float64(f.Height)/float64(c.coarseY)-0.5
		for corner := range 4 {
			column, row, plane := math.Floor(
				u,
			)+float64(
				corner%2,
			), math.Floor(
				v,
			)+float64(
				corner/2,
			), frame.Planes[c.plane]
			rowStart := min(max(int(row), 0), down-1) * plane.Stride
			sample := plane.Data[rowStart+min(max(int(column), 0), across-1)*c.step+c.offset]
			samples[i] += float64(sample) * (1 - math.Abs(u-column)) * (1 - math.Abs(v-row))
		}
	}
	return samples
}

func rgbAt(frame *buffers.Buffer, x, y float64) [3]float64 {
	f, s := frame.Format, samplesAt(frame, x, y)
	if isPacked(f.Pixels) {
		return s
	}
	luma, cb, cr := s[0], s[1]-128, s[2]-128
	if f.Pixels == buffers.Gray8 {
		cb, cr = 0, 0
	}
	if !f.Color.FullRange && (f.Pixels != buffers.Gray8 || f.Color.Matrix != 0) {
		luma, cb, cr = (luma-16)*255/219, cb*255/224, cr*255/224
	}
	k := [4]float64{1.402, 0.344136, 0.714136, 1.772}
	if f.Color.Matrix == buffers.BT709 || f.Color.Matrix == 0 && f.Height > 576 {
		k = [4]float64{1.5748, 0.187324, 0.468124, 1.8556}
	} else if f.Color.Matrix == buffers.BT2020 {
		k = [4]float64{1.4746, 0.164553, 0.571353, 1.8814}
	}
	clamp := func(v float64) float64 { return min(max(v, 0), 255) }
	return [3]float64{clamp(luma + k[0]*cr), clamp(luma - k[1]*cb - k[2]*cr), clamp(luma + k[3]*cb)}
}

// uprightRGB returns the red, green and blue planes of a frame that is turned upright and stretched to a size.
func uprightRGB(frame *buffers.Buffer, width, height int) []float64 {
	planes := make([]float64, 3*width*height)
	for i := range width * height {
		x, y := stored(
			frame.Format.Orientation,
			(float64(i%width)+0.5)/float64(width),
			(float64(i/width)+0.5)/float64(height),
		)
		for c, v := range rgbAt(frame, x, y) {
			planes[c*width*height+i] = v
		}
	}
	return planes
}

// distance returns the greatest difference between two lists, and infinity if their lengths differ.
func distance(a, b []float64) (worst float64) {
	if len(a) != len(b) {
		return math.Inf(1)
	}
	for i := range a {
		worst = max(worst, math.Abs(a[i]-b[i]))
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

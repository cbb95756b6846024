package gpu

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/picture"
)

// A Geometry tells a kernel how to read a picture, so that one serves every size, format and orientation.
// Each vector has a lane for each channel. See picture.Tap.
type Geometry struct {
	axes [2]struct {
		scale, shift, last [4]float32
		step               [4]int32
	}
	toRGB [4][4]float32 // by columns
	start [4]int32
	gamut [3][4]float32 // by rows; the last lane of the first is the picture.Transfer
}

const geometryBytes = int(unsafe.Sizeof(Geometry{}))

// Describe sets the geometry of a picture whose planes start at those offsets of the memory that a kernel is given.
func (g *Geometry) Describe(p *picture.Picture, starts [3]int) {
	for c, at := range p.Layout.Samples {
		g.start[c] = int32(starts[at.Plane] + at.Offset)
		for axis := range g.axes {
			line, a := p.Line(c, picture.Axis(axis)), &g.axes[axis]
			a.scale[c], a.shift[c] = float32(line.Scale), float32(line.Shift)
			a.last[c], a.step[c] = float32(line.Last), int32(line.Step)
			g.start[c] += int32(line.Start)
		}
		for i, factor := range p.ToRGB[c] {
			g.toRGB[i][c] = factor
		}
		copy(g.gamut[c][:], p.ToneMap.Gamut[c][:])
	}
	g.gamut[0][transferLane] = float32(p.ToneMap.Transfer)
}

func (k *kernel) sample(o op.Sample) {
	places := k.anchor.Args[1]
	at := k.assignTiles(array.Shape{places.Shape[0], o.Height, o.Width})
	var inside []string
	var sides [2]neighbours
	place := func(pair, axis int) string { return k.read(places, point{at[0], fixed(2*pair + axis)}, 1) }
	var shares [2]string  // how far along each axis of the drawn part the pixel is, from 0 to 1
	var offsets [2]string // the same in pixels
	for axis := range sides {
		to, size, i := place(2, axis), place(3, axis), at[2-axis]
		inside = append(inside, fmt.Sprintf("%v + 1 > %s + 0.5f && %[1]v + 1 <= %[2]s + %s + 0.5f", i, to, size))
		offsets[axis] = k.let("float", "%v + 0.5f - %s", i, to)
		shares[axis] = k.let("float", "%s / %s", offsets[axis], size)
	}
	for axis := range sides {
		from, span, size, slant := place(0, axis), place(1, axis), place(3, axis), place(4, axis)
		source := k.let("float", "%s + %s * %s / %s + %s * %s", from, offsets[axis], span, size, shares[1-axis], slant)
		sides[axis] = k.neighbours(axis, source)
	}
	rgb := k.toneMap(k.toRGB(k.interpolate(sides[0], sides[1])))
	fill := k.splat(k.anchor, channelLanes, literal(array.Of([]float32{o.Fill})))
	rgb = k.let("float4", "%s ? %s : %s", strings.Join(inside, " && "), rgb, k.let("float4", "%s", fill))
	for c := range 3 {
		k.finish(point{at[0], fixed(c), at[1], at[2]}, 1, lane(rgb, c, channelLanes))
	}
}

// channelLanes is how many lanes a Geometry's vectors have. The last is not used.
const channelLanes = 4

// These say where a Geometry's fields are, in vectors. The first four are those of each axis.
const (
	scaleVector, shiftVector, lastVector, stepVector = 0, 1, 2, 3
	axisVectors, toRGBVectors, startVector           = 4, 8, 12
	gamutVectors, transferLane                       = 13, 3
)

// geometry returns a variable for one of the Geometry's vectors, as floats.
func (k *kernel) geometry(vector int) string {
	return k.load(k.anchor.Args[0], fixed(channelLanes*vector), channelLanes)
}

// perChannel returns a variable for a formula of vectors that have a lane for each channel.
func (k *kernel) perChannel(vectorType, formula string, vectors ...string) string {
	return k.let(vectorType, "%s", k.apply(vectorType, channelLanes, formula, vectors...))
}

// converted returns a variable for a vector of channels that has been through a conversion, such as "convert_int".
func (k *kernel) converted(vectorType, conversion, vector string) string {
	return k.perChannel(vectorType, k.conversion(conversion, channelLanes)+"(%s)", vector)
}

// neighbours are the offsets of the samples on either side of a position, and the weight of the second.
type neighbours struct{ before, after, share string }

func (k *kernel) neighbours(axis int, position string) neighbours {
	of := func(vector int) string { return k.geometry(axis*axisVectors + vector) }
	last, step := of(lastVector), k.converted("int4", "as_int", of(stepVector))
	x := k.perChannel("float4", "fmin(fmax("+position+" * %s + %s, 0.0f), %s)", of(scaleVector), of(shiftVector), last)
	before := k.perChannel("int4", "%s * %s", k.converted("int4", "convert_int", x), step)
	return neighbours{
		before: before,
		after:  k.perChannel("int4", "%s + (%s < %s ? %s : 0)", before, x, last, step),
		share:  k.perChannel("float4", "%s - floor(%[1]s)", x),
	}
}

// interpolate returns each channel's value between its four samples.
func (k *kernel) interpolate(x, y neighbours) string {
	start := k.converted("int4", "as_int", k.geometry(startVector))
	reads := "samples0[%s.x], samples1[%[1]s.y], samples2[%[1]s.z]"
	if k.readsImages {
		reads = "image_byte(samples0, %s.x), image_byte(samples1, %[1]s.y), image_byte(samples2, %[1]s.z)"
	}
	corner := func(x, y string) string {
		offset := k.perChannel("int4", "%s + %s + %s", start, x, y)
		samples := k.let("int4", "MAKE(int4)("+reads+", 0)", offset)
		return k.converted("float4", "convert_float", samples)
	}
	blend := func(a, b, share string) string {
		return k.perChannel("float4", "%s + (%s - %[1]s) * %[3]s", a, b, share)
	}
	row := func(y string) string { return blend(corner(x.before, y), corner(x.after, y), x.share) }
	return blend(row(y.before), row(y.after), y.share)
}

func (k *kernel) toRGB(samples string) string {
	formula := fmt.Sprintf("clamp(%%s * %s.x + %%s * %[1]s.y + %%s * %[1]s.z + %%s, 0.0f, 255.0f)", samples)
	column := func(i int) string { return k.geometry(toRGBVectors + i) }
	return k.perChannel("float4", formula, column(0), column(1), column(2), column(3))
}

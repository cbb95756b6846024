package picture

import (
	"math"
	"sync"
)

// A ToneMap takes the red, green and blue of HDR video to those of ordinary video, in four steps:
//
//  1. The transfer function gives linear light, in which 1 is the white of a sheet of paper.
//  2. Gamut takes that to BT.709's primaries. What lies outside them is clipped.
//  3. Light above ToneKnee is compressed, so that the brightest highlight becomes 1. The three channels are scaled
//     alike, which keeps the hue. The curve is that of FFmpeg's tonemap=mobius.
//  4. The display gamma of BT.1886 is undone.
//
// It depends on the pixel alone, and on no metadata of the stream's, so a frame always gives the same result.
// The zero ToneMap stands for video that needs none.
type ToneMap struct {
	Transfer Transfer
	Gamut    [3][3]float32
}

// A Transfer is an HDR transfer function of ITU-R BT.2100, numbered as in GStreamer's colorimetry.
type Transfer uint8

// The transfer functions.
const (
	PQ  Transfer = 14
	HLG Transfer = 15
)

// gamutOf returns the matrix that takes linear light to BT.709, given GStreamer's number for the primaries.
func gamutOf(primaries uint8) [3][3]float32 {
	const bt709, displayP3 = 1, 11
	switch primaries {
	case bt709:
		return [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	case displayP3:
		return [3][3]float32{{1.2249, -0.2249, 0}, {-0.0421, 1.0421, 0}, {-0.0196, -0.0786, 1.0982}}
	default: // BT.2020
		return [3][3]float32{{1.6605, -0.5876, -0.0729}, {-0.1246, 1.1329, -0.0083}, {-0.0182, -0.1006, 1.1188}}
	}
}

// The constants of PQ, from table 4 of BT.2100.
const (
	PQM1   = 2610.0 / 16384
	PQM2   = 2523.0 / 32
	PQC1   = 3424.0 / 4096
	PQC2   = 2413.0 / 128
	PQC3   = 2392.0 / 128
	PQPeak = 10000 / referenceWhite
)

// The constants of HLG, from table 5 of BT.2100. As in FFmpeg's zscale, the system gamma applies to each channel.
const (
	HLGA     = 0.17883277
	HLGB     = 0.28466892
	HLGC     = 0.55991073
	HLGGamma = 1.2
	HLGPeak  = 1000 / referenceWhite
)

const (
	referenceWhite = 203.0                 // in cd/m², by ITU-R BT.2408
	tonePeak       = 1000 / referenceWhite // to which most HDR video is mastered; anything brighter is clipped
)

// Above the knee, light x becomes ToneScale * (x + ToneA) / (x + ToneB). That curve has the value and the slope of x at
// the knee, and reaches 1 at the peak.
const (
	ToneKnee  = 0.3
	ToneA     = -ToneKnee * ToneKnee * (tonePeak - 1) / (ToneKnee*ToneKnee - 2*ToneKnee + tonePeak)
	ToneB     = (ToneKnee*ToneKnee - 2*ToneKnee*tonePeak + tonePeak) / (tonePeak - 1)
	ToneScale = (ToneB + ToneKnee) * (ToneB + ToneKnee) / (ToneB - ToneA)
)

// DisplayGamma is that of BT.1886.
const DisplayGamma = 2.4

// IsNeeded reports whether the video is HDR.
func (m *ToneMap) IsNeeded() bool { return m.Transfer != 0 }

// Apply maps a row of pixels in place. The rows hold red, green and blue, from 0 to 255.
func (m *ToneMap) Apply(rows [3][]float32) {
	if !m.IsNeeded() {
		return
	}
	toLight, toLevel := pqTable(), gammaTable()
	if m.Transfer == HLG {
		toLight = hlgTable()
	}
	// Each step has a loop of its own, so that the processor can overlap the work of many pixels.
	for _, row := range rows {
		for x, level := range row {
			row[x] = toLight.at(level * (1.0 / 255))
		}
	}
	m.compress(rows[0], rows[1], rows[2])
	for _, row := range rows {
		for x, light := range row {
			row[x] = toLevel.at(float32(math.Sqrt(float64(light))))
		}
	}
}

// compress does steps 2 and 3. Light above the peak stays a little above 1.
func (m *ToneMap) compress(reds, greens, blues []float32) {
	g := &m.Gamut
	for x, r := range reds {
		red := larger(g[0][0]*r+g[0][1]*greens[x]+g[0][2]*blues[x], 0)
		green := larger(g[1][0]*r+g[1][1]*greens[x]+g[1][2]*blues[x], 0)
		blue := larger(g[2][0]*r+g[2][1]*greens[x]+g[2][2]*blues[x], 0)
		brightest := larger(larger(red, green), larger(blue, ToneKnee))
		gain := ToneScale * (brightest + ToneA) / ((brightest + ToneB) * brightest) // 1 at the knee
		reds[x], greens[x], blues[x] = red*gain, green*gain, blue*gain
	}
}

// larger is max, for a b that is not negative. Such floats are in the order of their bits, which compare much faster.
func larger(a, b float32) float32 {
	return math.Float32frombits(uint32(max(int32(math.Float32bits(a)), int32(math.Float32bits(b)))))
}

const tableSteps = 1024

// A table holds a function at even steps from 0 to 1. It repeats the last value, so that every step has a next.
type table [tableSteps + 2]float32

func tableOf(f func(float64) float64) func() *table {
	return sync.OnceValue(func() *table {
		t := new(table)
		for i := range t {
			t[i] = float32(f(min(float64(i)/tableSteps, 1)))
		}
		return t
	})
}

// at interpolates the function at an x that is not negative. Past 1 it has its value at 1.
func (t *table) at(x float32) float32 {
	x *= tableSteps
	i := min(uint(int(x)), tableSteps)
	return t[i] + (t[i+1]-t[i])*(x-float32(int(i)))
}

var (
	pqTable  = tableOf(pqToLight)
	hlgTable = tableOf(hlgToLight)
	// This one is indexed by the square root of light, which makes the curve nearly straight.
	gammaTable = tableOf(func(root float64) float64 { return 255 * math.Pow(root*root, 1/DisplayGamma) })
)

func pqToLight(signal float64) float64 {
	power := math.Pow(signal, 1/PQM2)
	return PQPeak * math.Pow(max(power-PQC1, 0)/(PQC2-PQC3*power), 1/PQM1)
}

func hlgToLight(signal float64) float64 {
	scene := signal * signal / 3
	if signal > 0.5 {
		scene = (math.Exp((signal-HLGC)/HLGA) + HLGB) / 12
	}
	return HLGPeak * math.Pow(scene, HLGGamma)
}

package vision

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
)

// An appearance is what an object looks like. Either part may be unknown.
type appearance struct {
	colours   *colourBands
	embedding []float32
}

// A box is sampled in bands from top to bottom, so that a red coat differs from red trousers.
const bands, rowsInBand, columnsInBand = 4, 3, 4

// colourBands is the mean red, green and blue of each band.
type colourBands [bands][3]float32

// coloursOf samples the middle of a box, where there is least background.
func coloursOf(p *picture.Picture, b buffers.Box) *colourBands {
	const widthShare, heightShare = 0.4, 0.8
	// place returns the coordinate of one of some points that are spread over a share of a side.
	place := func(start, length, share float32, point, points int) float64 {
		return float64(start + length*(0.5+share*((float32(point)+0.5)/float32(points)-0.5)))
	}
	var colours colourBands
	for channel := range 3 {
		samples := p.Samples(channel)
		var columns [columnsInBand]int
		for i := range columns {
			columns[i] = p.Tap(channel, picture.X, place(b.X, b.Width, widthShare, i, columnsInBand)).First
		}
		for i := range bands * rowsInBand {
			row := p.Tap(channel, picture.Y, place(b.Y, b.Height, heightShare, i, bands*rowsInBand)).First
			for _, column := range columns {
				colours[i/rowsInBand][channel] += float32(samples[row+column]) / (rowsInBand * columnsInBand)
			}
		}
	}
	for band, samples := range colours {
		colours[band] = p.ToRGB.Apply(samples)
	}
	return &colours
}

// learn moves towards what was seen, the further the more time has passed.
func (a *appearance) learn(seen appearance, elapsed time.Duration) {
	const memory = 1500 * time.Millisecond
	share := float32(learningRate(elapsed, memory))
	switch {
	case seen.colours == nil:
	case a.colours == nil:
		a.colours = seen.colours
	default:
		for band := range a.colours {
			blend(a.colours[band][:], seen.colours[band][:], share)
		}
	}
	switch {
	case seen.embedding == nil:
	case len(a.embedding) != len(seen.embedding):
		a.embedding = slices.Clone(seen.embedding)
	default:
		blend(a.embedding, seen.embedding, share)
	}
}

func blend(known, seen []float32, share float32) {
	for i := range known {
		known[i] += share * (seen[i] - known[i])
	}
}

// oddsOf returns what a look adds to the log odds that a detection is of this object. That is 0 at a middling likeness.
// It is bounded, so that a change of light alone ends no track.
func (a *appearance) oddsOf(seen appearance) float64 {
	const middlingCosine, cosineWeight, mostByEmbedding = 0.7, 20, 4
	const middlingDistance, distanceWeight, mostByColour = 0.35, 5, 2
	switch {
	case len(a.embedding) > 0 && len(a.embedding) == len(seen.embedding):
		odds := cosineWeight * (cosine(a.embedding, seen.embedding) - middlingCosine)
		return min(max(odds, -mostByEmbedding), mostByEmbedding)
	case a.colours != nil && seen.colours != nil:
		odds := distanceWeight * (middlingDistance - a.colours.distance(seen.colours))
		return min(max(odds, -mostByColour), mostByColour)
	}
	return 0
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float32
	for i := range a {
		ab += a[i] * b[i]
		aa += a[i] * a[i]
		bb += b[i] * b[i]
	}
	return float64(ab) / max(math.Sqrt(float64(aa*bb)), 1e-9)
}

// distance is relative to the brightness, and hue counts for more than that, which changes with each shadow.
func (c *colourBands) distance(other *colourBands) (mean float64) {
	const hueWeight = 4
	const darkest = 32 // so that noise in the dark counts for little
	for band := range c {
		a, b := c[band], other[band]
		red, green, blue := a[0]-b[0], a[1]-b[1], a[2]-b[2]
		grey := (red + green + blue) / 3
		hue := (abs(red-grey) + abs(green-grey) + abs(blue-grey)) / 3
		brightness := darkest + (a[0]+a[1]+a[2]+b[0]+b[1]+b[2])/6
		mean += (float64(abs(grey)) + hueWeight*float64(hue)) / float64(brightness) / bands
	}
	return mean
}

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
const bands, rowsInBand, columnsInBand = 4, 2, 4

// colourBands is the mean red, green and blue of each band.
type colourBands [bands][3]float32

// coloursOf samples the middle of a box, where there is least background.
func coloursOf(p *picture.Picture, b buffers.Box) *colourBands {
	const widthShare, heightShare = 0.4, 0.8
	var colours colourBands
	for channel := range 3 {
		var columns [columnsInBand]int
		var rows [bands * rowsInBand]int
		spread(columns[:], p.Line(channel, picture.X), b.X+b.Width/2, widthShare*b.Width)
		spread(rows[:], p.Line(channel, picture.Y), b.Y+b.Height/2, heightShare*b.Height)
		samples := p.Samples(channel)
		var sums [bands]int
		for i, row := range rows {
			for _, column := range columns {
				sums[i/rowsInBand] += int(samples[row+column])
			}
		}
		for band, sum := range sums {
			colours[band][channel] = float32(sum) / (rowsInBand * columnsInBand)
		}
	}
	for band, samples := range colours {
		colours[band] = p.ToRGB.Apply(samples)
	}
	return &colours
}

// spread finds the offsets of samples that lie evenly over a stretch of a line.
func spread(offsets []int, line picture.Line, middle, length float32) {
	for i := range offsets {
		at := float64(middle) + float64(length)*((float64(i)+0.5)/float64(len(offsets))-0.5)
		sample := min(max(int(at*line.Scale+line.Shift+0.5), 0), line.Last)
		offsets[i] = line.Start + sample*line.Step
	}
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

// These bound what a look adds to the odds or takes from them, so that a change of light alone ends no track.
const mostByEmbedding, mostByColour = 4, 2

// oddsOf returns what a look adds to the log odds that a detection is of this object. That is 0 at a middling likeness.
func (a *appearance) oddsOf(seen appearance) float64 {
	const middlingCosine, cosineWeight = 0.7, 20
	const middlingDistance, distanceWeight = 0.35, 5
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

// isSurely reports whether an embedding is so like the object's that it is of no other.
func (a *appearance) isSurely(embedding []float32) bool {
	const leastCosine = 0.8
	return len(embedding) > 0 && len(a.embedding) == len(embedding) && cosine(a.embedding, embedding) >= leastCosine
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

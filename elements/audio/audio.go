// Package audio holds the elements that bring sound to a model, and read its answer. Importing it registers them.
package audio

import (
	"fmt"
	"math"
	"time"

	"github.com/weft/weft/buffers"
)

// Far beyond any microphone, and near enough that no header can ask for a huge filter or buffer.
const (
	lowestRate   = 1000
	highestRate  = 768000
	mostChannels = 64
)

// A sound is a format, with the field that takes parsing looked up.
type sound struct {
	buffers.Format
	encoding
}

func soundOf(f buffers.Format) (sound, error) {
	encoding, known := encodingNamed(f.Field("format"))
	switch {
	case !known:
		return sound{}, fmt.Errorf("%v does not say how samples are stored, as format=S16LE would", f)
	case f.Rate < lowestRate || f.Rate > highestRate:
		return sound{}, fmt.Errorf("%v needs a rate from %d to %d", f, lowestRate, highestRate)
	case f.Channels < 1 || f.Channels > mostChannels:
		return sound{}, fmt.Errorf("%v needs channels from 1 to %d", f, mostChannels)
	}
	return sound{f, encoding}, nil
}

// read appends a buffer's samples, with the channels interleaved.
func (s sound) read(samples []float32, b *buffers.Buffer) ([]float32, error) {
	if each := s.size * s.Channels; len(b.Bytes())%each != 0 {
		const problem = "a buffer of %d bytes ends within a sample: in %v, each takes %d"
		return nil, fmt.Errorf(problem, len(b.Bytes()), s.Format, each)
	}
	return s.decode(samples, b.Bytes()), nil
}

// period returns how long n samples of each channel last.
func (s sound) period(n int64) time.Duration { return buffers.Fraction{Num: s.Rate, Den: 1}.Period(n) }

// samplesIn returns how many samples of each channel last so long.
func samplesIn(d time.Duration, rate int) int { return int(math.Round(d.Seconds() * float64(rate))) }

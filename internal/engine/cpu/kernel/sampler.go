package kernel

import (
	"slices"

	"github.com/weft/weft/internal/picture"
)

// A Sampler turns two rows of each of a picture's channels into one row of each of a tensor's: it interpolates,
// converts the colour, clamps it, and scales it. It reads only the bytes around its taps.
type Sampler struct {
	args    sampleArgs
	loop    func(sampleArgs)
	lengths [3]int // the bytes that a row of each channel must have
}

// sampleArgs is one row. The portable loop reads taps; assembly reads the same in groups, fetches and shares.
type sampleArgs struct {
	out         [3][]float32
	top, bottom [3][]byte
	down        [3]float32 // the share of bottom
	toRGB       picture.Affine
	scale, bias [3]float32

	taps    [3][]picture.Tap
	groups  []int32 // the first column of each vector of the result
	fetches []fetch // for each group, for each channel, as many as counts says
	shares  []shares
	counts  [3]int
	ahead   [3]int // the bytes from these rows to those that the next call is likely to read
}

// A fetch loads fetchBytes for each half of a vector, and shuffles the pairs of samples in them into 16-bit lanes.
// On most CPUs that is several times faster than a gather instruction.
type fetch struct {
	shuffle [2 * fetchBytes]byte
	offset  [2]int32
}

const (
	fetchBytes = 16
	// sampleLanes is the columns in a group, on every instruction set.
	sampleLanes = 8
)

// shares holds the weights of each pair, which add up to shareOne.
type shares [sampleLanes][2]int16

const shareOne = 1 << 14

// SetColour sets the map from samples to colours, and the scale and bias that follow the clamp.
func (s *Sampler) SetColour(toRGB picture.Affine, scale, bias [3]float32) {
	s.args.toRGB, s.args.scale, s.args.bias = toRGB, scale, bias
}

// SetTaps sets the horizontal taps of each channel, one for each column of the result, and at least one.
// It keeps the slices.
func (s *Sampler) SetTaps(taps [3][]picture.Tap) {
	a, width := &s.args, len(taps[0])
	a.taps, a.groups, s.loop = taps, a.groups[:0], portableSample
	for c := range taps {
		_, high := extent(taps[c])
		s.lengths[c] = high + 1
	}
	if width < sampleLanes || slices.Min(s.lengths[:]) < fetchBytes {
		return
	}
	for first := 0; first < width; first += sampleLanes {
		a.groups = append(a.groups, int32(min(first, width-sampleLanes)))
	}
	for c := range taps {
		a.counts[c] = fetchesNeeded(taps[c], a.groups)
		if a.counts[c] == 0 {
			return
		}
	}
	a.fetches, a.shares, s.loop = a.fetches[:0], a.shares[:0], active.sample
	for _, first := range a.groups {
		for c := range taps {
			a.addGroup(taps[c][first:][:sampleLanes], a.counts[c], s.lengths[c])
		}
	}
}

// fetchesNeeded returns how many fetches cover each half of a vector, or 0 if even one pair is too far apart.
func fetchesNeeded(taps []picture.Tap, groups []int32) int {
	for _, count := range []int{1, 2, 4} {
		tooWide := func(first int32) bool {
			for run := range slices.Chunk(taps[first:][:sampleLanes], sampleLanes/2/count) {
				if low, high := extent(run); high-low >= fetchBytes {
					return true
				}
			}
			return false
		}
		if !slices.ContainsFunc(groups, tooWide) {
			return count
		}
	}
	return 0
}

func extent(taps []picture.Tap) (low, high int) {
	low = taps[0].First
	for _, t := range taps {
		low, high = min(low, t.First, t.Second), max(high, t.First, t.Second)
	}
	return low, high
}

// addGroup adds the fetches and the shares for one channel of one vector. Each half of the vector has four columns, and
// each of the count fetches serves 4/count of them, and leaves the others zero. If a column's samples are bytes 21 and
// 22 of the row, and its fetch loads from byte 20, its four bytes of the shuffle are 1, zero, 2, zero.
// No fetch reads past the length of the row.
func (a *sampleArgs) addGroup(taps []picture.Tap, count, length int) {
	const zero = 0x80 // in a shuffle
	run := sampleLanes / 2 / count
	for i := range count {
		var f fetch
		for b := range f.shuffle {
			f.shuffle[b] = zero
		}
		for half := range 2 {
			first := half*sampleLanes/2 + i*run
			low, _ := extent(taps[first:][:run])
			if low < 0 {
				panic("kernel: negative tap")
			}
			low = min(low, length-fetchBytes)
			f.offset[half] = int32(low)
			for lane := first; lane < first+run; lane++ {
				f.shuffle[4*lane], f.shuffle[4*lane+2] = byte(taps[lane].First-low), byte(taps[lane].Second-low)
			}
		}
		a.fetches = append(a.fetches, f)
	}
	var weights shares
	for lane, t := range taps {
		second := int16(t.Share*shareOne + 0.5)
		weights[lane] = [2]int16{shareOne - second, second}
	}
	a.shares = append(a.shares, weights)
}

// Row fills a row of each of the result's channels, from the samples of the picture's and their vertical taps.
// Next is the taps of the row after, whose bytes are fetched meanwhile.
func (s *Sampler) Row(out [3][]float32, samples [3][]byte, down, next [3]picture.Tap) {
	a := &s.args
	for c := range out {
		a.ahead[c] = next[c].First - down[c].First
		a.out[c], a.down[c] = within(out[c], len(a.taps[0])), down[c].Share
		a.top[c] = within(samples[c][down[c].First:], s.lengths[c])
		a.bottom[c] = within(samples[c][down[c].Second:], s.lengths[c])
	}
	call(s.loop, a)
}

func portableSample(a sampleArgs) {
	for x := range a.out[0] {
		var samples [3]float32
		for c := range samples {
			t := a.taps[c][x]
			top, bottom := picture.Blend(a.top[c], t, picture.Tap{}), picture.Blend(a.bottom[c], t, picture.Tap{})
			samples[c] = top + (bottom-top)*a.down[c]
		}
		for c, v := range a.toRGB.Apply(samples) {
			a.out[c][x] = v*a.scale[c] + a.bias[c]
		}
	}
}

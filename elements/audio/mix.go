package audio

import "slices"

// sides says where each channel of the usual surround layouts stands: left, right, centre, or nowhere for the bass.
var sides = map[int]string{3: "LRC", 4: "LRLR", 5: "LRCLR", 6: "LRC-LR", 7: "LRC-CLR", 8: "LRC-LRLR"}

// A mix holds, for each channel that comes out, the share of each that goes in.
// Shares sum to 1 at most, so nothing clips.
type mix [][]float32

func newMix(from, to int) mix {
	m := make(mix, to)
	for out := range m {
		m[out] = make([]float32, from)
		var sum float32
		for in := range from {
			m[out][in] = weight(in, from, out, to)
			sum += m[out][in]
		}
		for in := range from {
			m[out][in] /= max(sum, 1)
		}
	}
	return m
}

func weight(in, from, out, to int) float32 {
	surround := to == 2 && sides[from] != ""
	switch {
	case surround && sides[from][in] == 'C':
		return 0.7071 // half of its power to each side
	case surround && sides[from][in] == "LR"[out], !surround && in%to == out, from == 1:
		return 1
	}
	return 0
}

// combines reports whether two channels that go in are added up in any that comes out.
func (m mix) combines(a, b int) bool {
	return slices.ContainsFunc(m, func(shares []float32) bool { return shares[a] != 0 && shares[b] != 0 })
}

func (m mix) apply(samples []float32) []float32 {
	from := len(m[0])
	mixed := make([]float32, 0, len(samples)/from*len(m))
	for ; len(samples) > 0; samples = samples[from:] {
		for _, shares := range m {
			mixed = append(mixed, dot(shares, samples))
		}
	}
	return mixed
}

// dot reads as much of b as a is long.
func dot(a, b []float32) (sum float32) {
	for i, x := range b[:len(a)] {
		sum += a[i] * x
	}
	return sum
}

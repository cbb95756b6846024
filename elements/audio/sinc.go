package audio

import "math"

// The filter is a sinc under a Kaiser window. In terms of the lower rate's Nyquist frequency,
// it is flat up to 0.88, and 90 dB down from 1 on.
const (
	sincReach  = 48 // samples of the lower rate, on each side
	sincCutoff = 0.94
	sincBeta   = 9.2
	sincSteps  = 512 // the most phases stored for one sample of the lower rate
)

// A sinc is a polyphase filter from one rate to another.
type sinc struct {
	up, down int         // the two rates, in lowest terms: up samples come out for each down that go in
	reach    int         // input samples on each side of an output
	phases   [][]float32 // the taps for evenly spaced places, from one input sample to the next, inclusive
}

func newSinc(from, to int) *sinc {
	common := from
	for rest := to; rest != 0; {
		common, rest = rest, common%rest
	}
	scale := min(float64(to)/float64(from), 1)
	s := &sinc{up: to / common, down: from / common, reach: int(math.Ceil(sincReach / scale))}
	steps := min(s.up, int(math.Ceil(sincSteps*scale)))
	for step := range steps + 1 {
		taps := make([]float32, 2*s.reach)
		for i := range taps {
			distance := float64(i-s.reach+1) - float64(step)/float64(steps)
			taps[i] = float32(scale * impulse(distance*scale))
		}
		s.phases = append(s.phases, taps)
	}
	return s
}

// impulse is the filter's response, at a distance in samples of the lower rate.
func impulse(distance float64) float64 {
	edge := distance / sincReach
	if math.Abs(edge) >= 1 {
		return 0
	}
	if distance == 0 {
		return sincCutoff
	}
	window := bessel(sincBeta*math.Sqrt(1-edge*edge)) / bessel(sincBeta)
	return window * math.Sin(math.Pi*sincCutoff*distance) / (math.Pi * distance)
}

// bessel is the modified Bessel function I₀, by its power series.
func bessel(x float64) (sum float64) {
	for k, term := 1.0, 1.0; term > 1e-12*sum; k++ {
		sum, term = sum+term, term*x*x/(4*k*k)
	}
	return sum
}

// at returns the signal phase/up of the way from samples[reach-1] to the next.
func (s *sinc) at(samples []float32, phase int) float32 {
	place := phase * (len(s.phases) - 1)
	value := dot(s.phases[place/s.up], samples)
	if rest := place % s.up; rest != 0 { // an odd ratio has more phases than are stored
		value += (dot(s.phases[place/s.up+1], samples) - value) * float32(rest) / float32(s.up)
	}
	return value
}

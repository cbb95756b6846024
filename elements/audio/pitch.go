package audio

import "time"

const (
	// longestBurst is about one word. A model knows longer noise for what it is.
	longestBurst = 600 * time.Millisecond
	// The pitch of a voice lies between these, in hertz.
	lowestPitch, highestPitch = 60, 500
	// pitchFrame holds about two of the longest periods.
	pitchFrame = 30 * time.Millisecond
	// mostAperiodicity divides speech, which is under 0.5 somewhere even when it is noisy, from noise, at about 0.8.
	mostAperiodicity = 0.6
)

// isBurstOfNoise reports whether a sound is short and has no pitch anywhere, like a click or a hiss. A model may take
// that for a word, and be as sure of it as of real speech that is unclear.
func isBurstOfNoise(samples []float32, rate int) bool {
	if len(samples) > samplesIn(longestBurst, rate) {
		return false
	}
	needed := samplesIn(pitchFrame, rate) + rate/lowestPitch
	for start := 0; start+needed <= len(samples); start += samplesIn(loudnessFrame, rate) {
		if startsWithPitch(samples[start:], rate) {
			return false
		}
	}
	return true
}

// startsWithPitch reports whether the first pitchFrame of a sound repeats, at a period that a voice may have.
//
// It uses the measure of the YIN pitch detector: how much the frame differs from the sound one period later, over the
// mean of that for all periods up to this one. That is near 0 at the period of a vowel. For noise it stays near 1, or
// above that for a rumble, whose near samples are alike.
func startsWithPitch(samples []float32, rate int) bool {
	frame := samples[:samplesIn(pitchFrame, rate)]
	var total float64
	for period := 1; period <= rate/lowestPitch; period++ {
		var difference float64
		for i, sample := range frame {
			step := float64(sample - samples[i+period])
			difference += step * step
		}
		total += difference
		mean := total / float64(period)
		if period >= rate/highestPitch && difference < mostAperiodicity*mean {
			return true
		}
	}
	return false
}

package audio

import (
	"slices"
	"time"
)

const (
	// loudnessFrame is shorter than any sound of speech.
	loudnessFrame = 20 * time.Millisecond
	// wordGap is longer than the silence within a word, as before a "t", and shorter than that between phrases.
	wordGap = 240 * time.Millisecond
	// longestSilence is as much as a model is given before or after any sound. More would cost time, and words.
	longestSilence = time.Second
	// silentPower is 70 dB below full scale: the last few bits of 16, and far below a whisper.
	silentPower = 1e-7
)

// power returns the variance of some samples, so that a microphone's steady offset counts for nothing.
func power(samples []float32) float64 {
	var sum, squares float64
	for _, sample := range samples {
		sum += float64(sample)
		squares += float64(sample) * float64(sample)
	}
	n := float64(len(samples))
	return squares/n - sum*sum/n/n
}

// audiblePart returns where the first frame starts that is not silent, and where the last ends. Both are 0 if none is.
func audiblePart(samples []float32, frame int) (start, end int) {
	position := 0
	for part := range slices.Chunk(samples, frame) {
		if power(part) > silentPower {
			if end == 0 {
				start = position
			}
			end = position + len(part)
		}
		position += len(part)
	}
	return start, end
}

// quietest returns the middle of the stretch of some length that has the least power; of equals, the last.
func quietest(samples []float32, length int) (middle int) {
	const stepsInStretch = 12
	length = min(length, len(samples))
	least := power(samples[:length])
	for start := 0; start+length <= len(samples); start += max(length/stepsInStretch, 1) {
		if p := power(samples[start:][:length]); p <= least {
			least, middle = p, start+length/2
		}
	}
	return middle
}

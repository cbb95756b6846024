package audio_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

const mixedRate = 8000

func hiss(seed uint64, n int) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	samples := make([]float32, n)
	for i := range samples {
		samples[i] = float32(random.IntN(1<<12)-1<<11) / (1 << 12) // so few bits that sums are exact
	}
	return samples
}

func scaled(gain float32, samples []float32) (all []float32) {
	for _, sample := range samples {
		all = append(all, gain*sample)
	}
	return all
}

func interleaved(channels ...[]float32) (samples []float32) {
	for i := range channels[0] {
		for _, channel := range channels {
			samples = append(samples, channel[i])
		}
	}
	return samples
}

// averageOf is the plain mix.
func averageOf(channels ...[]float32) []float32 {
	average := make([]float32, len(channels[0]))
	for _, channel := range channels {
		for i, sample := range channel {
			average[i] += 1 / float32(len(channels)) * sample
		}
	}
	return average
}

func toMono(t *testing.T, sound []*buffers.Buffer) []*buffers.Buffer {
	t.Helper()
	return pipelinetest.Run(t, sound, &audio.Convert{}, wanting("channels=1"))
}

// monoOf mixes channels that come in buffers of so many frames.
func monoOf(t *testing.T, rate, each int, channels ...[]float32) []float32 {
	t.Helper()
	return samplesOf(toMono(t, pieces(interleaved(channels...), rate, len(channels), each)))
}

func wantSamples(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d samples, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("%s: sample %d is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

func TestAnInvertedChannelDoesNotCancel(t *testing.T) {
	x, y := hiss(1, mixedRate), hiss(2, mixedRate)
	minusX, minusY := scaled(-1, x), scaled(-1, y)
	late := slices.Concat(make([]float32, 3000), x)
	for name, c := range map[string]struct{ given, meant [][]float32 }{
		"stereo":          {[][]float32{x, minusX}, [][]float32{x, x}},
		"unequal gains":   {[][]float32{x, scaled(-0.25, x)}, [][]float32{x, scaled(0.25, x)}},
		"after silence":   {[][]float32{late, scaled(-1, late)}, [][]float32{late, late}},
		"a short file":    {[][]float32{x[:1000], minusX[:1000]}, [][]float32{x[:1000], x[:1000]}},
		"one of three":    {[][]float32{x, minusX, x}, [][]float32{x, x, x}},
		"two of four":     {[][]float32{x, x, minusX, minusX}, [][]float32{x, x, x, x}},
		"two pairs":       {[][]float32{x, y, minusY, minusX}, [][]float32{x, y, y, x}},
		"half of sixteen": {slices.Repeat([][]float32{x, minusX}, 8), slices.Repeat([][]float32{x}, 16)},
		"one is silent":   {[][]float32{scaled(0, x), x, minusX}, [][]float32{scaled(0, x), x, x}},
	} {
		wantSamples(t, name, monoOf(t, mixedRate, 160, c.given...), averageOf(c.meant...))
	}

	quad := pieces(interleaved(x, y, minusX, y), mixedRate, 4, 160)
	stereo := pipelinetest.Run(t, quad, &audio.Convert{}, wanting("channels=2"))
	wantSamples(t, "four to two", samplesOf(stereo), interleaved(x, y))
}

func TestOrdinarySoundGivesThePlainAverage(t *testing.T) {
	x, y := hiss(1, 2*mixedRate), hiss(2, 2*mixedRate)
	offset := slices.Repeat([]float32{0.01}, len(x))
	note := averageOf(tone(500, mixedRate, len(x)+8), scaled(0.5, hiss(3, len(x)+8)))
	for name, channels := range map[string][][]float32{
		"the same":           {x, x},
		"wide":               {x, averageOf(x, y)},
		"independent":        {x, y},
		"one silent":         {x, scaled(0, x)},
		"crosstalk":          {x, scaled(-0.01, x)},
		"opposite offsets":   {offset, scaled(-1, offset)},
		"spaced microphones": {note[8:], note[:len(x)]}, // half a wave apart
	} {
		wantSamples(t, name, monoOf(t, mixedRate, 160, channels...), averageOf(channels...))
	}
}

func TestAChangeOfPolarityDoesNotClick(t *testing.T) {
	const hertz, second = 200, mixedRate
	left := tone(hertz, mixedRate, 4*second)
	right := slices.Clone(left)
	for i := range right { // its gain goes smoothly from 1 to -1, and back
		right[i] *= float32(min(max(3*math.Cos(2*math.Pi*float64(i)/float64(len(right))), -1), 1))
	}
	mono := monoOf(t, mixedRate, 160, left, right)
	wantSamples(t, "inverted", mono[2*second:][:100], left[2*second:][:100])
	wantSamples(t, "upright again", mono[len(mono)-100:], left[len(mono)-100:])

	// Here the quieter channel is inverted from the start, but too faint to matter until it is turned up.
	for i := range right {
		right[i] = -left[i] * min(float32(i)/second, 1)
	}
	const steepest = 2 * math.Pi * hertz / mixedRate
	for _, mixed := range [][]float32{mono, monoOf(t, mixedRate, 160, left, right)} {
		for i := 1; i < len(mixed); i++ {
			if step := math.Abs(float64(mixed[i] - mixed[i-1])); step > 1.05*steepest {
				t.Fatalf("sample %d is %v from the last, and the tone's own steps are %v at most", i, step, steepest)
			}
		}
	}
}

func TestTheMixDoesNotDependOnBuffers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for trial := range 20 {
		channels := make([][]float32, []int{2, 2, 3, 4, 9}[trial%5])
		for range 4 { // stretches, in each of which the channels are wired anew
			common := hiss(random.Uint64(), 1+random.IntN(mixedRate))
			for c := range channels {
				own := scaled(random.Float32()/2, hiss(random.Uint64(), len(common)))
				gain := []float32{1, -1, -0.5, 0}[random.IntN(4)]
				channels[c] = append(channels[c], averageOf(scaled(gain, common), own)...)
			}
		}
		whole := monoOf(t, mixedRate, len(channels[0]), channels...)
		sound := pieces(interleaved(channels...), mixedRate, len(channels), 5+random.IntN(2000))
		cut := toMono(t, sound)
		wantSamples(t, fmt.Sprint("trial ", trial), samplesOf(cut), whole)
		if !slices.EqualFunc(cut, sound, func(a, b *buffers.Buffer) bool { return a.PTS == b.PTS }) {
			t.Errorf("trial %d: the buffers have other times than they came with", trial)
		}
	}
}

// A downmixer is an audioconvert that is known to mix, whatever follows it.
type downmixer struct{ audio.Convert }

func (d *downmixer) Rule() pipeline.Rule {
	rule := d.Convert.Rule()
	rule.Gives = format("F32LE", mixedRate, 1).Caps()
	return rule
}

func TestHeldSoundKeepsTheContractAndItsEvents(t *testing.T) {
	x := hiss(1, mixedRate)
	sound := pieces(interleaved(x, scaled(-1, x)), mixedRate, 2, 800)
	pipelinetest.Check(t, func() pipeline.Element { return &downmixer{} }, sound...)

	sound[1].Events = []buffers.Event{{Type: "mark"}}
	var counts []int
	for _, b := range toMono(t, sound) {
		counts = append(counts, len(b.Events))
	}
	equal(t, "events", counts, "[0 1 0 0 0 0 0 0 0 0]")
}

package audio_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func resample(t *testing.T, sound []*buffers.Buffer, rate int) []*buffers.Buffer {
	t.Helper()
	return pipelinetest.Run(t, sound, &audio.Resample{}, wanting(fmt.Sprint("rate=", rate)))
}

func TestResampleKeepsTonesAndStopsAliases(t *testing.T) {
	for _, rates := range [][2]int{
		{44100, 16000}, {48000, 16000}, {8000, 16000}, {16000, 44100}, {44101, 16000}, {8000, 47999},
	} {
		from, to := rates[0], rates[1]
		for _, share := range []float64{0.05, 0.5, 0.87, 1.01, 1.7} {
			hertz := share * float64(min(from, to)) / 2
			want := tone(hertz, to, to/20)
			if share > 1 && from < to {
				continue
			} else if share > 1 {
				clear(want)
			}
			got, worst := samplesOf(resample(t, pieces(tone(hertz, from, from/20), from, 1, 441), to)), 0.0
			for i := len(want) / 4; i < len(want)*3/4; i++ {
				worst = max(worst, math.Abs(float64(got[i]-want[i])))
			}
			if decibels := 20 * math.Log10(worst); decibels > -85 {
				t.Errorf("%v Hz, from %d to %d: the error is %.1f dB", hertz, from, to, decibels)
			}
		}
	}
}

func TestResampleIsTheSameHoweverSoundIsCut(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		from, to := 50*rapid.IntRange(80, 960).Draw(r, "from"), 500*rapid.IntRange(8, 96).Draw(r, "to")
		n, channels := rapid.IntRange(1, 300).Draw(r, "samples"), rapid.IntRange(1, 2).Draw(r, "channels")
		sound := tone(440, from, n*channels)
		cut := resample(t, pieces(sound, from, channels, rapid.IntRange(10, 100).Draw(r, "each")), to)
		if !slices.Equal(samplesOf(cut), samplesOf(resample(t, pieces(sound, from, channels, n), to))) {
			r.Fatal("the samples differ")
		}
		given := 0
		for _, b := range cut {
			if want := (buffers.Fraction{Num: to, Den: 1}).Period(int64(given)); b.PTS != want {
				r.Fatalf("sample %d is at %v, want %v", given, b.PTS, want)
			}
			given += b.Size() / 4 / channels
		}
		if want := (n*to + from - 1) / from; given != want {
			r.Fatalf("it gave %d samples, want %d", given, want)
		}
	})
}

func TestResampleKeepsChannelsApartAndStartsAfresh(t *testing.T) {
	sound := pieces(slices.Concat(slices.Repeat([]float32{1, 0}, 400), make([]float32, 800)), 8000, 2, 400)
	sound[1].PTS = time.Second
	out := resample(t, sound, 16000)
	gap := slices.IndexFunc(out, func(b *buffers.Buffer) bool { return b.Flags.Has(buffers.Discontinuous) })
	before, after := samplesOf(out[:gap]), samplesOf(out[gap:])
	equal(t, "before the gap", fmt.Sprintf("%d %.3f", len(before), before[800:802]), "1600 [1.000 0.000]")
	equal(t, "after it", []any{out[gap].PTS, len(after), slices.Min(after), slices.Max(after)}, "[1s 1600 0 0]")
}

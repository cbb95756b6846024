//go:build cgo

package audio_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// stereoOfJFK makes its right channel from the left, with some gain.
func stereoOfJFK(t *testing.T, name string, gain float64, options ...string) string {
	t.Helper()
	pan := fmt.Sprintf("pan=stereo|c0=c0|c1=%v*c0", gain)
	args := append([]string{"-i", testenv.Shared(t, "media/audio/jfk.wav"), "-af", pan}, options...)
	return ffmpeg(t, name, args...)
}

func speechOf(t *testing.T, path string) [][2]float64 {
	t.Helper()
	windows, err := listen(t, decoded(path)+converters+detector(t), 0)
	check(t, err)
	return speechIn(windows)
}

func TestSpeechIsFoundInInvertedStereo(t *testing.T) {
	const window = 0.033
	isNear := func(a, b [2]float64) bool { return math.Abs(a[0]-b[0]) < window && math.Abs(a[1]-b[1]) < window }
	for name, c := range map[string]struct {
		gain    float64
		options []string
	}{
		"plain.wav":    {1, nil},
		"cut.wav":      {1, []string{"-ss", "0.4"}}, // within the first word
		"unequal.wav":  {0.7, nil},
		"joint.mp3":    {1, []string{"-ar", "44100"}},
		"separate.mp3": {0.8, []string{"-ar", "44100", "-joint_stereo", "0", "-b:a", "64k"}},
	} {
		want := speechOf(t, stereoOfJFK(t, name, c.gain, c.options...))
		got := speechOf(t, stereoOfJFK(t, name, -c.gain, c.options...))
		if len(want) < 3 || !slices.EqualFunc(got, want, isNear) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestEachFileAndSourceHasItsOwnPolarity(t *testing.T) {
	upright, inverted := stereoOfJFK(t, "a.wav", 1, "-t", "3"), stereoOfJFK(t, "b.wav", -1, "-t", "3")
	want := fmt.Sprint(speechOf(t, upright))
	folder := t.TempDir()
	for i, path := range []string{inverted, upright, inverted} {
		check(t, os.Link(path, filepath.Join(folder, fmt.Sprint(i, ".wav"))))
	}
	for line, count := range map[string]int{
		"multifilesrc location=" + pipeline.Quote(folder+"/*.wav") + " ! decodebin": 3,
		decoded(upright) + " ! all. " + decoded(inverted) + " ! funnel name=all":    2,
	} {
		windows, err := listen(t, line+converters+detector(t), 0)
		check(t, err)
		byInput := map[string][]*buffers.Buffer{}
		for _, b := range windows {
			byInput[b.Source+b.File] = append(byInput[b.Source+b.File], b)
		}
		equal(t, line, len(byInput), fmt.Sprint(count))
		for input, own := range byInput {
			equal(t, input, speechIn(own), want)
		}
	}
}

func samplesIn(t *testing.T, path string) []float32 {
	t.Helper()
	data, err := os.ReadFile(ffmpeg(t, "samples", "-i", path, "-f", "f32le"))
	check(t, err)
	return samplesOf([]*buffers.Buffer{buffers.FromBytes(format("F32LE", 16000, 1), data)})
}

func TestRealVoicesGiveThePlainAverage(t *testing.T) {
	one := samplesIn(t, testenv.Shared(t, "media/audio/jfk.wav"))
	other := samplesIn(t, testenv.Shared(t, "media/audio/conversation.wav"))
	for start := 0; start+len(one) < len(other); start += 30011 {
		right := other[start:][:len(one)]
		wantSamples(t, fmt.Sprint("from ", start), monoOf(t, 16000, 1024, one, right), averageOf(one, right))
	}
	for _, delay := range []int{4, 8, 12, 16, 24, 32, 160} {
		left, right := one[delay:], one[:len(one)-delay]
		wantSamples(t, fmt.Sprint("delayed by ", delay), monoOf(t, 16000, 1024, left, right), averageOf(left, right))
	}
}

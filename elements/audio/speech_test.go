//go:build cgo

package audio_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/gst"
	_ "github.com/weft/weft/elements/libav"
	_ "github.com/weft/weft/elements/output"
	_ "github.com/weft/weft/elements/rtp"
	_ "github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const converters = " ! audioconvert ! audioresample"

func detector(t *testing.T) string {
	t.Helper()
	return " ! audiowindow ! infer model=" + pipeline.Quote(testenv.Shared(t, "models/silero_vad.onnx")) + " ! vad"
}

func decoded(path string) string { return "filesrc location=" + pipeline.Quote(path) + " ! decodebin" }

// listen runs a line to its end, or stops it once it has given enough.
func listen(t *testing.T, line string, enough int) (all []*buffers.Buffer, err error) {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		return nil, err
	}
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			return nil, err
		}
		all = append(all, &buffers.Buffer{Format: b.Format, Meta: b.Meta})
		if len(all) == enough {
			p.Stop()
		}
	}
	return all, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ffmpeg(t *testing.T, name string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if output, err := exec.Command(testenv.Tool(t, "ffmpeg"), append(args, "-v", "error", path)...).
		CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

func TestVADAgreesWithPublishedLabels(t *testing.T) {
	wav := testenv.Shared(t, "media/audio/conversation.wav")
	labels, err := os.ReadFile(testenv.Shared(t, "media/audio/conversation.rttm"))
	check(t, err)
	var published [][2]float64
	for line := range strings.Lines(string(labels)) {
		var start, length float64
		_, err := fmt.Sscanf(line, "SPEAKER sample 1 %f %f", &start, &length)
		check(t, err)
		published = append(published, [2]float64{start, start + length})
	}
	for i, path := range []string{wav, ffmpeg(t, "stereo.mp3", "-i", wav, "-ar", "44100", "-ac", "2")} {
		results := filepath.Join(t.TempDir(), "results.jsonl")
		p, err := pipeline.Parse(
			decoded(path) + converters + detector(t) + " ! jsonsink location=" + pipeline.Quote(results),
		)
		check(t, err)
		p.NoFuse = i == 1 // so that the model's outputs pass through a pool
		check(t, p.Run(t.Context()))
		found := speechWritten(t, results)
		const steps = 3000 // of 10 ms
		agreed := 0.0
		for step := range steps {
			covers := func(span [2]float64) bool { return span[0]*100 <= float64(step) && float64(step) < span[1]*100 }
			if slices.ContainsFunc(found, covers) == slices.ContainsFunc(published, covers) {
				agreed += 100.0 / steps
			}
		}
		t.Logf("%s: %.1f%% %v", filepath.Base(path), agreed, found)
		if agreed < 95 {
			t.Error("that is under 95%")
		}
	}
}

func speechWritten(t *testing.T, path string) [][2]float64 {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	var all []*buffers.Buffer
	for line := range strings.Lines(string(text)) {
		var result struct{ Events []buffers.Event }
		check(t, json.Unmarshal([]byte(line), &result))
		all = append(all, &buffers.Buffer{Meta: buffers.Meta{Results: buffers.Results{Events: result.Events}}})
	}
	return speechIn(all)
}

func TestSourcesAreKeptApartBehindAFunnel(t *testing.T) {
	jfk := testenv.Shared(t, "media/audio/jfk.wav")
	paths := []string{
		ffmpeg(t, "a.wav", "-t", "2", "-i", jfk, "-ar", "22050", "-ac", "2"),
		ffmpeg(t, "b.wav", "-ss", "5", "-t", "2", "-i", jfk, "-ar", "8000"),
	}
	both, err := listen(
		t,
		decoded(paths[0])+" ! all. "+decoded(paths[1])+" ! funnel name=all"+converters+detector(t),
		0,
	)
	check(t, err)
	for i, path := range paths {
		alone, err := listen(t, decoded(path)+converters+detector(t), 0)
		check(t, err)
		joined := slices.DeleteFunc(
			slices.Clone(both),
			func(b *buffers.Buffer) bool { return b.Source != fmt.Sprint("filesrc", i) },
		)
		if !slices.EqualFunc(alone, joined, func(a, b *buffers.Buffer) bool { return a.Classes[0] == b.Classes[0] }) {
			t.Errorf("the scores of %s differ", path)
		}
		equal(t, path, speechIn(joined), fmt.Sprint(speechIn(alone)))
		if speechIn(alone) == nil {
			t.Errorf("%s has no speech", path)
		}
	}
}

func TestLiveSound(t *testing.T) {
	clip := ffmpeg(
		t,
		"camera.mkv",
		"-f",
		"lavfi",
		"-i",
		"color=size=64x64",
		"-ss",
		"0.4",
		"-i",
		testenv.Shared(t, "media/audio/jfk.wav"),
		"-t",
		"1.6",
		"-c:v",
		"libx264",
		"-bf",
		"0",
		"-c:a",
		"pcm_mulaw",
		"-ar",
		"8000",
	)
	for source, speaks := range map[string]bool{
		"rtspsrc protocols=tcp timeout=1m location=" + testenv.StartMediaMTX(t, clip).URL + " ! decodebin": true,
		"gst:audiotestsrc is-live=true wave=silence":                                                       false,
		"gst:audiotestsrc wave=silence ! audio/x-raw,format=S32LE,rate=48000,channels=2":                   false,
	} {
		windows, err := listen(t, source+converters+detector(t)+" min-speech=0", 40)
		check(t, err)
		equal(
			t,
			source,
			[]any{windows[0].Format.Rate, windows[0].Format.Channels, speechIn(windows) != nil},
			fmt.Sprint([]any{16000, 1, speaks}),
		)
	}
}

func TestFaultyLinesAreExplained(t *testing.T) {
	stereo := decoded(ffmpeg(t, "stereo.wav", "-f", "lavfi", "-i", "sine=duration=0.1", "-ac", "2"))
	windowed := func(properties string) string {
		return converters + strings.Replace(detector(t), "audiowindow", "audiowindow "+properties, 1)
	}
	for words, rest := range map[string]string{
		`add "audioconvert ! audioresample"`: detector(t),
		`add "audioconvert"`:                 " ! audioresample" + detector(t),
		`16000 Hz; add "audioresample"`:      " ! audioconvert" + detector(t),
		"set size, or input.window":          converters + " ! audiowindow",
		"less than the window's 576":         windowed("overlap=576"),
	} {
		_, err := listen(t, stereo+rest, 0)
		failsWith(t, err, words)
	}
}

//go:build cgo

package audio_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// soundsIn returns the events of a file, and the best class of each window.
func soundsIn(t *testing.T, path, rest string) (events []buffers.Event, best []string) {
	t.Helper()
	windows, err := listen(t, decoded(path)+converters+rest, 0)
	check(t, err)
	for _, b := range windows {
		events = append(events, b.Events...)
		best = append(best, b.Classes[0].Label)
	}
	return events, best
}

func yamnet(t *testing.T) string {
	return " ! infer model=" + pipeline.Quote(testenv.Shared(t, "zoo/yamnet.tflite")) + " ! classify "
}

func TestYAMNetHearsSpeechByPathAndByName(t *testing.T) {
	model, err := os.ReadFile(testenv.Shared(t, "zoo/yamnet.tflite"))
	check(t, err)
	cache := t.TempDir()
	check(t, os.Mkdir(filepath.Join(cache, "models"), 0o777))
	check(t, os.WriteFile(filepath.Join(cache, "models", "yamnet.tflite"), model, 0o600))
	t.Setenv("WEFT_CACHE", cache)
	t.Setenv("HTTPS_PROXY", "http://127.0.0.1:1")

	inverted := stereoOfJFK(t, "inverted.mp3", -1, "-ar", "44100")
	for _, rest := range []string{yamnet(t), " ! audiowindow" + yamnet(t), " ! infer model=yamnet ! classify"} {
		events, best := soundsIn(t, inverted, rest)
		last := events[len(events)-1]
		if best[2] != "Speech" || last.Label != "Speech" || *last.Start > 0.5 || *last.End < 10.5 || last.Ongoing {
			t.Errorf("%s: the classes are %q, and the last event is %+v", rest, best, last)
		}
	}
}

func TestYAMNetHearsAShortSoundWhereverItFalls(t *testing.T) {
	const chink = "0.3*(sin(2*PI*3100*t)+sin(2*PI*5233*t)+sin(2*PI*6900*t))*exp(-14*abs(t-AT))*gt(t\\,AT)"
	for at, seconds := range map[string]float64{"1.9": 1.9, "2.05": 2.05, "2.2": 2.2, "2.35": 2.35} {
		path := ffmpeg(t, "glass.wav", "-f", "lavfi", "-i", "aevalsrc="+strings.ReplaceAll(chink, "AT", at)+":d=5")
		events, best := soundsIn(t, path, yamnet(t))
		isGlass := func(e buffers.Event) bool {
			return e.Label == "Glass" && math.Abs(*e.Start-seconds) < 0.75 && *e.End < seconds+1.5
		}
		isSilence := func(e buffers.Event) bool { return e.Label == "Silence" }
		if best[0] != "Silence" || !slices.ContainsFunc(events, isGlass) || slices.ContainsFunc(events, isSilence) {
			t.Errorf("at %s s: the classes are %q, and the events %+v", at, best, events)
		}
	}
}

func TestYAMNetReportsAnAlarmWhileItLasts(t *testing.T) {
	path := ffmpeg(t, "alarm.wav", "-f", "lavfi", "-i", "aevalsrc=0.5*sin(2*PI*3100*t)*lt(mod(t\\,1)\\,0.5):d=20")
	events, _ := soundsIn(t, path, yamnet(t)+`classes="Smoke detector, smoke alarm"`)
	reported := 0.0
	for i, e := range events {
		if *e.Start > 1 || *e.End-reported > 6 || e.Ongoing == (i == len(events)-1) {
			t.Errorf("event %d is from %v to %v, and ongoing is %v", i, *e.Start, *e.End, e.Ongoing)
		}
		reported = *e.End
	}
	if reported < 19 {
		t.Errorf("it is reported up to %v s", reported)
	}
}

func TestAModelOfSoundStraightAfterADecoderIsExplained(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	for _, rest := range []string{yamnet(t), " ! infer model=yamnet ! classify"} {
		_, err := pipeline.Parse(decoded("sound.wav") + rest)
		failsWith(t, err, `add "audioconvert ! audioresample"`)
	}
}

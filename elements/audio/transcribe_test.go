//go:build cgo

package audio_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

const jfkWords = "and so my fellow americans ask not what your country can do for you " +
	"ask what you can do for your country"

func recogniser(t *testing.T) string {
	t.Helper()
	return " ! transcribe model=" + pipeline.Quote(testenv.Shared(t, "zoo/moonshine_tiny.json"))
}

func eventsIn(all []*buffers.Buffer) (events []buffers.Event) {
	for _, b := range all {
		events = append(events, b.Events...)
	}
	return events
}

func wordsIn(events []buffers.Event) (words []string) {
	for _, e := range events {
		words = append(words, regexp.MustCompile(`[a-z']+`).FindAllString(strings.ToLower(e.Text), -1)...)
	}
	return words
}

// wordErrors returns the fewest words to add, drop or change to make one text of another.
func wordErrors(got, want []string) int {
	costs := make([]int, len(want)+1)
	for j := range costs {
		costs[j] = j
	}
	for i, word := range got {
		next := []int{i + 1}
		for j, wanted := range want {
			change := costs[j]
			if word != wanted {
				change++
			}
			next = append(next, min(change, costs[j+1]+1, next[j]+1))
		}
		costs = next
	}
	return costs[len(want)]
}

// says checks the words of some events, and that each has text and follows the one before.
func says(t *testing.T, events []buffers.Event, want string, mostErrors int) {
	t.Helper()
	if got := wordsIn(events); wordErrors(got, strings.Fields(want)) > mostErrors {
		t.Errorf("it heard %q, want %q", got, want)
	}
	for i, e := range events {
		if e.Type != "speech" || e.Text == "" || *e.Start >= *e.End || i > 0 && *e.Start < *events[i-1].End {
			t.Errorf("event %d is %s %q, from %v to %v", i, e.Type, e.Text, *e.Start, *e.End)
		}
	}
}

func TestEachFileIsAnUtteranceOfItsOwn(t *testing.T) {
	jfk, folder := testenv.Shared(t, "media/audio/jfk.wav"), t.TempDir()
	for name, args := range map[string][]string{
		"a.mp3":  {"-i", jfk, "-ar", "44100", "-ac", "2"},
		"b.wav":  {"-f", "lavfi", "-i", "anullsrc=d=3"},
		"c.wav":  {"-f", "lavfi", "-i", "anoisesrc=d=1:a=0.01:seed=1"},
		"d.wav":  {"-i", jfk, "-t", "0.01"},
		"e.flac": {"-ss", "8", "-i", jfk},
	} {
		check(t, os.Rename(ffmpeg(t, name, args...), filepath.Join(folder, name)))
	}
	source := "multifilesrc location=" + pipeline.Quote(filepath.Join(folder, "*")) + " ! decodebin"
	all, err := listen(t, source+converters+recogniser(t), 0)
	check(t, err)
	heard := map[string][]buffers.Event{}
	for _, b := range all {
		if b.Events != nil {
			heard[filepath.Base(b.File)] = append(heard[filepath.Base(b.File)], b.Events...)
		}
	}
	equal(t, "files, and their events", []int{len(heard), len(heard["a.mp3"]), len(heard["e.flac"])}, "[2 1 1]")
	says(t, heard["a.mp3"], jfkWords, 1)
	says(t, heard["e.flac"], "ask what you can do for your country", 1)
}

func TestUnclearWordsAreNotTakenForSilence(t *testing.T) {
	clip := ffmpeg(t, "clip.mp3", "-ss", "3.15", "-t", "1.4", "-i", testenv.Shared(t, "media/audio/jfk.wav"))
	all, err := listen(t, decoded(clip)+converters+recogniser(t), 0)
	check(t, err)
	says(t, eventsIn(all), "ask not", 1)
}

func TestABurstOfNoiseGivesNoText(t *testing.T) {
	for _, burst := range []string{
		"anoisesrc=d=0.3:r=16000:a=0.9:seed=3,afade=d=0.15:curve=hsin,afade=out:st=0.15:d=0.15:curve=hsin",
		"anoisesrc=d=0.1:r=16000:a=0.9:seed=7",
		"anoisesrc=d=0.2:r=16000:a=0.9:seed=8:c=brown",
		"anoisesrc=d=0.05:r=16000:a=0.9:seed=5,afade=out:d=0.05:curve=qua,adelay=1s,apad=pad_dur=1",
	} {
		all, err := listen(t, decoded(ffmpeg(t, "burst.wav", "-f", "lavfi", "-i", burst))+converters+recogniser(t), 0)
		check(t, err)
		equal(t, burst, wordsIn(eventsIn(all)), "[]")
	}
}

func TestOneShortWordIsNotTakenForNoise(t *testing.T) {
	clip := ffmpeg(t, "word.wav", "-ss", "5.85", "-t", "0.55", "-i", testenv.Shared(t, "media/audio/jfk.wav"))
	all, err := listen(t, decoded(clip)+converters+recogniser(t), 0)
	check(t, err)
	says(t, eventsIn(all), "country", 0)
}

func TestOneWordAmidSilenceIsHeard(t *testing.T) {
	jfk := testenv.Shared(t, "media/audio/jfk.wav")
	clip := ffmpeg(t, "word.wav", "-ss", "5.85", "-t", "0.5", "-i", jfk, "-af", "adelay=1s:all=1,apad=pad_dur=1")
	all, err := listen(t, decoded(clip)+converters+recogniser(t), 0)
	check(t, err)
	says(t, eventsIn(all), "country", 0)
}

// floatSpeech returns a float WAV of "ask what you can do for your country", with each sample changed by a formula.
func floatSpeech(t *testing.T, formula string) string {
	t.Helper()
	jfk := testenv.Shared(t, "media/audio/jfk.wav")
	return ffmpeg(t, "float.wav", "-ss", "8", "-i", jfk, "-af", "aeval='"+formula+"'", "-c:a", "pcm_f32le")
}

func TestFloatsScaledLikeIntegersAreRefusedAndGiveNoText(t *testing.T) {
	source := decoded(floatSpeech(t, "val(0)*32768"))
	for _, between := range []string{"", detector(t)} {
		results := filepath.Join(t.TempDir(), "results.jsonl")
		sink := " ! jsonsink location=" + pipeline.Quote(results)
		p, err := pipeline.Parse(source + converters + between + recogniser(t) + sink)
		check(t, err)
		failsWith(t, p.Run(t.Context()), `scaled to 32768, put "volume volume=0.00003"`)
		equal(t, "speech", speechWritten(t, results), "[]")
	}
	all, err := listen(t, source+" ! volume volume=0.00003"+converters+recogniser(t), 0)
	check(t, err)
	says(t, eventsIn(all), "ask what you can do for your country", 1)
}

func TestFloatsMayPeakAboveFullScale(t *testing.T) {
	const loud, damaged = "val(0)*4", "if(eq(n,20000),30000,val(0))"
	for _, formula := range []string{loud, damaged} {
		all, err := listen(t, decoded(floatSpeech(t, formula))+converters+recogniser(t), 0)
		check(t, err)
		says(t, eventsIn(all), "ask what you can do for your country", 1)
	}
}

func TestALongFileIsCutBetweenWords(t *testing.T) {
	long := ffmpeg(t, "long.wav", "-stream_loop", "1", "-i", testenv.Shared(t, "media/audio/jfk.wav"))
	all, err := listen(t, decoded(long)+converters+recogniser(t)+" max-length=9s", 0)
	check(t, err)
	says(t, eventsIn(all), jfkWords+" "+jfkWords, 3)
	if count := len(eventsIn(all)); count < 3 {
		t.Errorf("22 s gave %d utterances", count)
	}
}

func TestAfterVADEachSourceGetsItsOwnText(t *testing.T) {
	jfk := testenv.Shared(t, "media/audio/jfk.wav")
	late := ffmpeg(t, "late.wav", "-ss", "8", "-i", jfk, "-af", "adelay=2s")
	line := decoded(jfk) + " ! all. " + decoded(late) + " ! funnel name=all" + converters + detector(t) + recogniser(t)
	all, err := listen(t, line, 0)
	check(t, err)
	from := func(source string) []buffers.Event {
		isOther := func(b *buffers.Buffer) bool { return b.Source != source }
		return eventsIn(slices.DeleteFunc(slices.Clone(all), isOther))
	}
	says(t, from("filesrc0"), jfkWords, 3)
	says(t, from("filesrc1"), "ask what you can do for your country", 1)
	if first, second := from("filesrc0"), from("filesrc1"); len(first) < 2 || *second[0].Start < 2 {
		t.Errorf("the first has %d utterances, and the second starts at %v", len(first), *second[0].Start)
	}
}

func TestLongerWindowsAfterVADLoseNoSpeech(t *testing.T) {
	line := decoded(testenv.Shared(t, "media/audio/jfk.wav")) + converters + detector(t)
	utterances := func(between string) (all []string) {
		heard, err := listen(t, line+between+recogniser(t), 0)
		check(t, err)
		for _, e := range eventsIn(heard) {
			all = append(all, fmt.Sprint(*e.Start, *e.End, e.Text))
		}
		return all
	}
	equal(t, "utterances", utterances(" ! audiowindow size=16000 overlap=0"), fmt.Sprint(utterances("")))
}

func TestWindowsThatVADSkipsAreNotTakenForSpeech(t *testing.T) {
	skipping := strings.Replace(detector(t), " ! vad", " inference-interval=2 ! vad", 1)
	line := decoded(testenv.Shared(t, "media/audio/jfk.wav")) + converters + skipping + recogniser(t)
	all, err := listen(t, line, 0)
	check(t, err)
	events := eventsIn(all)
	if len(events) < 2 {
		t.Errorf("the pauses did not divide %q", wordsIn(events))
	}
}

func TestAMicrophoneIsTranscribed(t *testing.T) {
	server := testenv.StartPulseAudio(t)
	clip := ffmpeg(t, "clip.wav", "-ss", "8", "-i", testenv.Shared(t, "media/audio/jfk.wav"), "-af", "adelay=1s")
	source := fmt.Sprintf("pulsesrc server=%s device=%s", pipeline.Quote(server.Address), server.Monitor)
	p, err := pipeline.Parse(source + converters + detector(t) + recogniser(t))
	check(t, err)
	var events []buffers.Event
	windows := 0
	for b, err := range p.Frames(t.Context()) {
		check(t, err)
		if windows == 0 {
			server.Play(clip)
		}
		windows++
		events = append(events, b.Events...)
		if len(wordsIn(events)) >= 7 || b.PTS.Minutes() > 2 {
			p.Stop()
		}
	}
	says(t, events, "ask what you can do for your country", 1)
}

func TestTranscribeKeepsTheContract(t *testing.T) {
	card := testenv.Shared(t, "zoo/moonshine_tiny.json")
	pipelinetest.Check(t, func() pipeline.Element { return &audio.Transcribe{Model: card} },
		pieces(tone(440, 16000, 4000), 16000, 1, 1000)...)
}

func TestFaultyLinesToTranscribeAreExplained(t *testing.T) {
	stereo := decoded(ffmpeg(t, "stereo.wav", "-f", "lavfi", "-i", "sine=duration=0.1", "-ac", "2"))
	model := func(name string) string { return converters + " ! transcribe model=" + pipeline.Quote(name) }
	for words, rest := range map[string]string{
		`add "audioconvert ! audioresample"`:  recogniser(t),
		`did you mean "moonshine-tiny"`:       model("moonshine_tiny"),
		"the element infer runs it":           model("silero-vad"),
		"not the card of a speech recogniser": model(testenv.Shared(t, "models/silero_vad.json")),
		"give the card that names it":         model(testenv.Shared(t, "zoo/moonshine_tiny_encoder.onnx")),
		"the element transcribe runs":         converters + " ! audiowindow ! infer model=moonshine-tiny ! vad",
	} {
		_, err := listen(t, stereo+rest, 0)
		failsWith(t, err, words)
	}
}

//go:build cgo

package output_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func init() { pipeline.Register[beepReader]("beepreader", "") }

// A beepReader stands for a transcriber. It says the name of each file for a second, from its first loud sample.
type beepReader struct{ said map[string]bool }

func (*beepReader) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: buffers.MustParseCaps("audio/x-raw,format=F32LE,channels=1"), Adds: pipeline.Events}
}

func (*beepReader) EventNames() []string { return []string{"speech"} }

func (e *beepReader) Process(b *buffers.Buffer, out pipeline.Output) error {
	if e.said == nil {
		e.said = map[string]bool{}
	}
	samples := make([]float32, len(b.Bytes())/4)
	must(binary.Decode(b.Bytes(), binary.LittleEndian, samples))
	loud := slices.IndexFunc(samples, func(sample float32) bool { return sample > 0.2 })
	if name := b.Source + " " + filepath.Base(b.File); loud >= 0 && !e.said[name] {
		e.said[name] = true
		start := b.PTS.Seconds() + float64(loud)/float64(b.Format.Rate)
		b.Events = append(b.Events, speech(start, start+1, name))
	}
	return out.Push(b)
}

const (
	beepAtOneSecond = "-f lavfi -i aevalsrc=0.5*sin(6000*t)*gte(t\\,1):d=1.5:s=44100 "
	toSubtitles     = " ! audioconvert ! beepreader ! subtitlesink "
)

var (
	dialogue = regexp.MustCompile(`(?m)^Dialogue: 0,.*?,Default,,0,0,0,,(.*?)\r?$`)
	markup   = regexp.MustCompile(`(^|[^\\{])\{`)
)

// shownByFFmpeg returns the text of each cue as a player draws it. It fails if FFmpeg has found markup.
func shownByFFmpeg(t *testing.T, name string) (texts []string) {
	t.Helper()
	unescape := strings.NewReplacer(`\{{}`, "{", `\{`, "{", `\}`, "}", "｛", "{", "｝", "}", `\N`, " ", "\u2060", "")
	for _, match := range dialogue.FindAllStringSubmatch(runFFmpeg(t, "-i "+name+" -f ass -"), -1) {
		if markup.MatchString(match[1]) {
			t.Errorf("%s has markup: %s", name, match[1])
		}
		texts = append(texts, unescape.Replace(match[1]))
	}
	return texts
}

var cueTimes = regexp.MustCompile(`(?m)^\d+\r?\n(\d+):(\d\d):(\d\d),(\d{3}) --> (\d+):(\d\d):(\d\d),(\d{3})`)

// timesByFFmpeg returns the start and end of each cue, in milliseconds.
func timesByFFmpeg(t *testing.T, name string) (times []int) {
	t.Helper()
	for _, match := range cueTimes.FindAllStringSubmatch(runFFmpeg(t, "-copyts -i "+name+" -f srt -"), -1) {
		for fields := range slices.Chunk(match[1:], 4) {
			var hours, minutes, seconds, milliseconds int
			must(fmt.Sscanf(strings.Join(fields, " "), "%d %d %d %d", &hours, &minutes, &seconds, &milliseconds))
			times = append(times, ((hours*60+minutes)*60+seconds)*1000+milliseconds)
		}
	}
	return times
}

func TestFFmpegReadsTheSameSubtitlesBack(t *testing.T) {
	texts := []string{
		"Plain, and long enough that it takes a second line.", "<b>bold</b> < i > <font color=red>",
		"AT&T &amp; &#65; &lt;", `{\an8}top {y:i}slanted`, `one\Ntwo\hthree`, "a\n\nblank line", "42",
		"00:00:01,000 --> 00:00:02,000", "NOTE this", "WEBVTT", "<00:00:01.000> <v Bob>", "naïve 字幕 🙂",
	}
	var events []buffers.Event
	var wantTimes []int
	var wantTexts []string
	for i, text := range texts {
		start := 1 + i*i*3_000_007 // the last is past 100 hours
		events = append(events, speech(float64(start)/1000, float64(start+1234)/1000, text))
		wantTimes = append(wantTimes, start, start+1234)
		wantTexts = append(wantTexts, strings.Join(strings.Fields(text), " "))
	}
	inNewFolder(t, map[string]string{"talk.jsonl": transcript("mic", "", events...)})
	for _, name := range []string{"talk.srt", "talk.vtt"} {
		must(launch(replayed + "location=" + name))
		wantText(t, fmt.Sprint(timesByFFmpeg(t, name)), fmt.Sprint(wantTimes))
		wantText(t, strings.Join(shownByFFmpeg(t, name), "\n"), strings.Join(wantTexts, "\n"))
	}
}

// beepByFFmpeg returns when a player plays the beep in a file: it counts from the earliest start of any track.
func beepByFFmpeg(t *testing.T, name string) float64 {
	t.Helper()
	runFFmpeg(t, "-y -i "+name+" -map 0:v? -f null - -map 0:a -af aresample=44100:async=1:first_pts=0 -f f32le raw")
	data := []byte(textOf("raw"))
	samples := make([]float32, len(data)/4)
	must(binary.Decode(data, binary.LittleEndian, samples))
	return float64(slices.IndexFunc(samples, func(sample float32) bool { return sample > 0.2 })) / 44100
}

func TestCuesAreOnThePlayersClock(t *testing.T) {
	const lateSound = "-f lavfi -i color=s=64x48:d=3 -itsoffset 0.7 " + beepAtOneSecond
	inNewFolder(t, nil)
	for name, options := range map[string]string{
		"a.wav": beepAtOneSecond, "a.mp3": beepAtOneSecond, "a.m4a": beepAtOneSecond, "a.opus": beepAtOneSecond,
		"a.ts":    beepAtOneSecond + "-output_ts_offset 5000 ",
		"late.ts": lateSound + "-output_ts_offset 5000 ", "late.mkv": lateSound,
	} {
		runFFmpeg(t, options+name)
		must(launch("filesrc location=" + name + " ! decodebin" + toSubtitles + "location=out.srt"))
		got, want := float64(timesByFFmpeg(t, "out.srt")[0])/1000, beepByFFmpeg(t, name)
		if math.Abs(got-want) > 0.01 {
			t.Errorf("%s: the cue starts at %v, and the sound at %v", name, got, want)
		}
	}
}

func TestSubtitlesOfManyFilesResume(t *testing.T) {
	inNewFolder(t, map[string]string{"in/c.wav": "not yet sound", "in/day/notes": ""})
	runFFmpeg(t, beepAtOneSecond+"in/a.wav")
	runFFmpeg(t, beepAtOneSecond+"in/day/b.wav")
	const files = "multifilesrc name=s location=in/**/*.wav resume=progress ! decodebin" + toSubtitles
	wantFailure(t, strings.Replace(files, "resume=progress", "", 1)+"location={source}.srt", "put {file} in location")
	wantFailure(t, files+"location=out/{file}.srt", "1 of 3 files could not be read")
	wantText(t, namesIn("out"), "a.srt day/b.srt")

	put("out/a.srt", "corrected by hand")
	succeed(t, os.Remove("out/day/b.srt"))
	runFFmpeg(t, "-y "+beepAtOneSecond+"in/c.wav")
	must(launch(files + "location=out/{file}.srt"))
	wantText(t, textOf("out/a.srt"), "corrected by hand")
	wantText(t, textOf("out/c.srt"), "1\n00:00:01,000 --> 00:00:02,000\ns c.wav\n\n")
	wantText(t, textOf("out/day/b.srt"), "1\n00:00:01,000 --> 00:00:02,000\ns b.wav\n\n")
}

func TestSourcesBehindAFunnelHaveTheirOwnSubtitles(t *testing.T) {
	inNewFolder(t, nil)
	runFFmpeg(t, beepAtOneSecond+"a.wav")
	must(launch("filesrc name=left location=a.wav ! decodebin ! f. filesrc name=right location=a.wav ! decodebin" +
		" ! funnel name=f" + toSubtitles + "location=out/{source}.srt"))
	for _, source := range []string{"left", "right"} {
		wantText(t, textOf("out/"+source+".srt"), "1\n00:00:01,000 --> 00:00:02,000\n"+source+" .\n\n")
	}
}

func TestSpeechThatCanHaveNoTextIsRefused(t *testing.T) {
	detector := "filesrc location=" + pipeline.Quote(testenv.Shared(t, "media/audio/jfk.wav")) +
		" ! decodebin ! audiowindow ! infer model=" + pipeline.Quote(testenv.Shared(t, "models/silero_vad.onnx"))
	inNewFolder(t, nil)
	wantFailure(t, detector+" ! vad ! subtitlesink location=out.srt", `put "transcribe" there`)
	must(launch(detector + " ! vad" + toSubtitles + "location=out.srt"))
	wantText(t, fmt.Sprint(shownByFFmpeg(t, "out.srt")), "[filesrc0 .]")
}

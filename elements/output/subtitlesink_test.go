package output_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/audio"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func speech(start, end float64, text string) buffers.Event {
	return buffers.Event{Type: "speech", Start: &start, End: &end, Text: text}
}

// transcript returns what jsonsink writes of a source's sound, with one event in each line.
func transcript(source, file string, events ...buffers.Event) (lines string) {
	for i, e := range events {
		result := map[string]any{"source": source, "file": file, "frame": i, "events": []buffers.Event{e}}
		lines += string(must(json.Marshal(result))) + "\n"
	}
	return lines
}

const replayed = "jsonsrc location=talk.jsonl ! subtitlesink "

// firstSecond is the SRT of some text that is said in the first second.
func firstSecond(text string) string { return "1\n00:00:00,000 --> 00:00:01,000\n" + text + "\n\n" }

func TestSubtitleSinkKeepsTheContract(t *testing.T) {
	t.Chdir(t.TempDir())
	newSink := func() pipeline.Element { return &output.SubtitleSink{Location: "{source}.srt"} }
	pipelinetest.Check(t, newSink, frame(buffers.Meta{Results: withEvents(speech(0, 1, "Hello."))}))
}

func TestSubtitlesInBothFormats(t *testing.T) {
	inNewFolder(t, map[string]string{"talk.srt": "older", "talk.jsonl": transcript("mic", "",
		speech(-0.02, 1.9996, "Hello."),
		speech(2, 3, ""),
		buffers.Event{Type: "sound", Text: "no speech"},
		speech(3599.5, 3601, "Past an hour."),
		speech(3600, 3602, "It overlaps."),
		speech(3600.5, 3601, "Its time is taken."),
		speech(360000.25, 360001, "Past 100 hours."),
	)})
	log := must(launch(replayed + "location=talk.srt"))
	wantText(t, textOf("talk.srt"), "1\n00:00:00,000 --> 00:00:02,000\nHello.\n\n"+
		"2\n00:59:59,500 --> 01:00:01,000\nPast an hour.\n\n"+
		"3\n01:00:01,000 --> 01:00:02,000\nIt overlaps.\n\n"+
		"4\n01:00:02,000 --> 01:00:02,500\nIts time is taken.\n\n"+
		"5\n100:00:00,250 --> 100:00:01,000\nPast 100 hours.\n\n")
	if !strings.Contains(log, "out of order") {
		t.Errorf("the log is %q", log)
	}

	put("talk.jsonl", transcript("mic", "", speech(0, 1, "<b> & -->")))
	for name, format := range map[string]string{"talk.VTT": "auto", "new/talk.txt": "vtt"} {
		must(launch(replayed + "format=" + format + " location=" + name))
		wantText(t, textOf(name), "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\n&lt;b&gt; &amp; --&gt;\n\n")
	}
}

func TestEmptySubtitlesAreExplained(t *testing.T) {
	for words, lines := range map[string]string{
		"came without text": transcript("mic", "", speech(0, 1, "")),
		"no speech came":    `{"frame":0}`,
		"is not written":    "\n",
	} {
		inNewFolder(t, map[string]string{"talk.jsonl": lines})
		if log := must(launch(replayed + "location=talk.srt")); !strings.Contains(log, words) {
			t.Errorf("the log is %q, want %q", log, words)
		}
	}
}

func TestEachInputHasItsOwnSubtitles(t *testing.T) {
	inNewFolder(t, map[string]string{"talk.jsonl": transcript("a/b", "x.wav", speech(0, 1, "one")) +
		transcript("a_b", "../x.wav", speech(0, 1, "two")) + transcript("a/b", "x.mp3", speech(0, 1, "three"))})
	must(launch(replayed + "location=out/{source}/{file}.srt"))
	wantText(t, namesIn("out"), "a_b/_./x.srt a_b/x.mp3.srt a_b/x.srt")
	wantText(t, textOf("out/a_b/x.mp3.srt"), firstSecond("three"))

	must(launch(replayed + "location=alike/{source}.srt"))
	wantText(t, namesIn("alike"), "a_b-2.srt a_b-3.srt a_b.srt")
	wantText(t, textOf("alike/a_b-2.srt"), firstSecond("two"))

	wantFailure(t, replayed+"location=one.srt", "has the subtitles of x.wav, so it cannot take those of")
	wantText(t, textOf("one.srt"), firstSecond("one"))
}

func TestFaultySubtitleLinesAreRefused(t *testing.T) {
	said := transcript("input", "", speech(0, 1, "Hello."))
	inNewFolder(t, map[string]string{
		"talk.jsonl": said, "input.srt": said,
		"endless.jsonl":  `{"frame":0,"events":[{"type":"speech","text":"Hm.","start":1}]}`,
		"backward.jsonl": transcript("mic", "", speech(2, 1, "Hm.")),
		"far.jsonl":      transcript("mic", "", speech(2, 1e300, "Hm.")),
	})
	const twice = "jsonsrc location=talk.jsonl ! f. jsonsrc location=talk.jsonl ! funnel name=f ! subtitlesink "
	const teed = "jsonsrc location=talk.jsonl ! tee name=t ! subtitlesink location=new/{source}.srt t. ! subtitlesink "
	for line, phrase := range map[string]string{
		replayed + "location=out.sub":                                     "set format=srt or format=vtt",
		replayed + "location={camera}.srt":                                "takes only {source}, {file} and {time}",
		replayed + "location=talk.jsonl/out.srt":                          "cannot write",
		twice + "location=out.srt":                                        "put {source} in location",
		teed + "location=new/{source}.srt":                                "give each its own",
		"jsonsrc location=input.srt ! subtitlesink location=input.srt":    "it is the file that jsonsrc0 reads",
		"jsonsrc location=input.srt ! subtitlesink location={source}.srt": "it is a file that jsonsrc0 uses",
		"videotestsrc num-buffers=1 ! subtitlesink location=out.srt":      `put "transcribe" there`,
		"jsonsrc location=endless.jsonl ! subtitlesink location=a.srt":    "lacks its start or its end",
		"jsonsrc location=backward.jsonl ! subtitlesink location=a.srt":   "cannot last from 2 to 1 seconds",
		"jsonsrc location=far.jsonl ! subtitlesink location=a.srt":        "cannot last from 2 to 1e+300 seconds",
	} {
		wantFailure(t, line, phrase)
	}
	wantText(t, textOf("input.srt"), said)
	if _, err := os.Stat("out.srt"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a refused line has left out.srt: %v", err)
	}
}

// A dictation is a live source that says one thing, and then calls a function.
type dictation struct{ then func() }

func (*dictation) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps(buffers.RawAudio), Traits: pipeline.Live}
}

func (d *dictation) Run(_ context.Context, out pipeline.Output) error {
	b := buffers.New(buffers.Format{Media: buffers.RawAudio}, nil)
	b.Events = []buffers.Event{speech(0, 1, "Hello.")}
	err := out.Push(b)
	d.then()
	return err
}

func TestLiveSubtitlesAreOnDiskAtOnceAndNeverReplaced(t *testing.T) {
	inNewFolder(t, nil)
	dictate := func(location, name string) error {
		awaitCue := func() {
			for range 6000 {
				if text, _ := os.ReadFile(name); string(text) == firstSecond("Hello.") {
					return
				}
				time.Sleep(10 * time.Millisecond)
			}
			t.Errorf("the cue is not in %s while the source runs", name)
		}
		source := pipeline.Named("mic", &dictation{awaitCue})
		p := must(pipeline.New(pipeline.Chain{source, &output.SubtitleSink{Location: location}}))
		p.Log = slog.New(slog.DiscardHandler)
		return p.Run(t.Context())
	}
	succeed(t, dictate("mic.srt", "mic.srt"))
	succeed(t, dictate("{source}.srt", "mic-2.srt"))
	if err := dictate("mic.srt", "mic.srt"); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("got %v for a file that exists", err)
	}
}

func TestTextAndScoreSurviveAReplay(t *testing.T) {
	const exact = `{"type":"sound","label":"Bark","score":0.123456,"text":"<é>\n","start":0.1000000004,"ongoing":true}`
	const rounded = `{"type":"sound","label":"Bark","score":0.1235,"text":"<é>\n","start":0.1,"ongoing":true}`
	inNewFolder(t, map[string]string{"in.jsonl": `{"source":"mic","frame":0,"pts":0,"events":[` + exact + "]}\n"})
	h := startHook(t, accept)
	must(launch("jsonsrc location=in.jsonl ! webhooksink url=" + h.URL + " ! jsonsink location=out.jsonl"))
	wantText(t, textOf("out.jsonl"), `{"source":"mic","frame":0,"pts":0,"events":[`+rounded+"]}\n")

	var posted buffers.Event
	succeed(t, json.Unmarshal([]byte(h.take()[0].body), &posted))
	if posted.Text != "<é>\n" || posted.Score != 0.1235 || *posted.Start != 0.1 {
		t.Errorf("got %+v", posted)
	}
}

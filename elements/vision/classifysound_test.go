package vision_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

const listenerCard = `{"input": {"rate": 1000, "overlap": 500}, "head": {"type": "classes"},
	"labels": ["Bark", "Alarm, siren", "Silence"]}`

// listener saves a model of a second of sound. It scores the highest sample, the lowest, and what they leave of 1.
func listener(t testing.TB, card string) string {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 1000).Initializer("one", array.Of([]float32{1}, 1, 1)).
		Node("ReduceMax", "x", "high", nil).Node("Neg", "x", "inverse", nil).Node("ReduceMax", "inverse", "low", nil).
		Node("Max", "high,low", "loudest", nil).Node("Sub", "one,loudest", "quiet", nil).
		Node("Concat", "high,low,quiet", "y", onnxtest.Attributes{"axis": 1}).Output("y", array.Float32, 1, 3)
	return save(t, m, card)
}

// soundOf returns half a second for each character: b is a bark, a an alarm, f a faint bark, and . silence.
// A bar is a gap of ten seconds, and a slash starts another file.
func soundOf(source, script string) (all []*buffers.Buffer) {
	caps := buffers.MustParseCaps("audio/x-raw,layout=interleaved,format=F32LE,rate=1000,channels=1")
	meta := buffers.Meta{Source: source, File: "0"}
	for i, kind := range script {
		switch kind {
		case '|':
			meta.PTS += 10 * time.Second
		case '/':
			meta.PTS, meta.File = 0, fmt.Sprint(i)
		default:
			samples := make([]float32, 500)
			samples[250] = map[rune]float32{'b': 0.75, 'f': 0.375, 'a': -1}[kind]
			data, _ := binary.Append(nil, binary.LittleEndian, samples)
			b := buffers.FromBytes(caps.Fixate(buffers.Format{}), data)
			b.Meta = meta
			all = append(all, b)
			meta.PTS += 500 * time.Millisecond
		}
	}
	return all
}

// A microphone gives sound from any number of sources, and then calls a function, if it has one.
type microphone struct {
	replay
	traits pipeline.Traits
	then   func()
}

func (m *microphone) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: m.frames[0].Format.Caps(), Uses: pipeline.NoResults, Traits: m.traits}
}

func (m *microphone) Run(ctx context.Context, out pipeline.Output) error {
	err := m.replay.Run(ctx, out)
	if m.then != nil {
		m.then()
	}
	return err
}

func hearing(sound []*buffers.Buffer) *microphone { return &microphone{replay: replay{sound}} }

func describeSound(e buffers.Event) string {
	text := fmt.Sprintf("%.5s %v-%v", e.Label, *e.Start, *e.End)
	if e.Ongoing {
		text += "..."
	}
	return text
}

// soundsBySource runs a line, and describes its events.
func soundsBySource(t *testing.T, chain ...pipeline.Element) map[string]string {
	t.Helper()
	heard := map[string]string{}
	each(t, build(t, chain...), func(b *buffers.Buffer) {
		for _, e := range b.Events {
			heard[b.Source] = strings.TrimSpace(heard[b.Source] + " " + describeSound(e))
		}
	})
	return heard
}

func TestSoundsBecomeEvents(t *testing.T) {
	model := listener(t, listenerCard)
	for name, c := range map[string]struct {
		classify     vision.Classify
		script, want string
	}{
		"silence":       {script: "........"},
		"one bark":      {script: "..b.....", want: "Bark 0.75-1.75"},
		"a short pause": {script: "b..b....", want: "Bark 0-2.25"},
		"a long pause":  {script: "b...b...", want: "Bark 0-0.75 Bark 1.75-2.75"},
		"too faint":     {script: "fff....."},
		"fading":        {script: "bff.....", want: "Bark 0-1.75"},
		"two at once":   {script: "aba.....", want: "Bark 0.25-1.25 Alarm 0-1.75"},
		"up to the end": {script: "..bb", want: "Bark 0.75-2"},
		"a gap":         {script: "bb|bb", want: "Bark 0-1 Bark 11-12"},
		"another file":  {script: "..b/b...", want: "Bark 0.75-1.5 Bark 0-0.75"},
		"a long alarm":  {script: strings.Repeat("a", 20), want: "Alarm 0-3.25... Alarm 0-8.25... Alarm 0-10"},

		"threshold":    {vision.Classify{Threshold: new(0.3)}, "f.......", "Bark 0-0.75"},
		"threshold 0":  {vision.Classify{Threshold: new(0.0)}, "f...b...", "Bark 1.75-2.75"},
		"classes":      {vision.Classify{Classes: []string{"Alarm", "siren"}}, "aba.....", "Alarm 0-1.75"},
		"asked":        {vision.Classify{Classes: []string{"Silence"}}, "a...", "Silen 0.75-2"},
		"min-duration": {vision.Classify{MinDuration: 4 * time.Second}, "b...aaaaaaaa", "Alarm 1.75-6"},
	} {
		got := soundsBySource(t, hearing(soundOf("mic", c.script)), &vision.Infer{Model: model}, &c.classify)
		if got["mic"] != c.want {
			t.Errorf("%s: got %q, want %q", name, got["mic"], c.want)
		}
	}
}

func TestSoundsOfSourcesAreKeptApart(t *testing.T) {
	model, random := listener(t, listenerCard), rand.New(rand.NewPCG(5, 6))
	for trial := range 20 {
		var sounds [2][]*buffers.Buffer
		var scripts [2]string
		for i := range scripts {
			for range 60 {
				scripts[i] += string("........aaaaabbf|/"[random.IntN(18)])
			}
			sounds[i] = soundOf(fmt.Sprint(i), scripts[i])
		}
		var mixed []*buffers.Buffer
		for len(sounds[0])+len(sounds[1]) > 0 {
			if i := random.IntN(2); len(sounds[i]) > 0 {
				mixed, sounds[i] = append(mixed, sounds[i][0]), sounds[i][1:]
			}
		}
		infer := &vision.Infer{Model: model, BatchSize: 1 + trial%2}
		both := soundsBySource(t, hearing(mixed), &audio.Window{}, infer, &vision.Classify{})
		for i, script := range scripts {
			name := fmt.Sprint(i)
			alone := soundsBySource(t, hearing(soundOf(name, script)), &vision.Infer{Model: model}, &vision.Classify{})
			if both[name] != alone[name] || alone[name] == "" {
				t.Errorf("%s gives %q alone, and %q beside another source", script, alone[name], both[name])
			}
		}
	}
}

func TestASoundEndsThoughItsLastWindowIsPassedOver(t *testing.T) {
	infer := &vision.Infer{Model: listener(t, listenerCard), InferenceInterval: 2}
	got := soundsBySource(t, hearing(soundOf("mic", "bbbb/aaaa")), infer, &vision.Classify{})["mic"]
	if want := "Bark 0-1.25 Alarm 0-1.25"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASoundEndsWhenItsSourceGoesOffline(t *testing.T) {
	reported := make(chan struct{})
	mic := hearing(soundOf("mic", "bb"))
	mic.traits = pipeline.Live
	mic.then = func() {
		select {
		case <-reported:
		case <-time.After(time.Minute):
			t.Error("the bark was not reported during the outage")
		}
	}
	p := build(t, pipeline.Named("mic", mic), &vision.Infer{Model: listener(t, listenerCard)}, &vision.Classify{})
	p.Log = slog.New(slog.DiscardHandler)
	var heard []string
	each(t, p, func(b *buffers.Buffer) {
		for _, e := range b.Events {
			heard = append(heard, describeSound(e))
			if len(heard) == 1 {
				close(reported)
			}
		}
	})
	if len(heard) != 1 || heard[0] != "Bark 0-1" {
		t.Errorf("got %q", heard)
	}
}

func TestAChangeOfClassesLosesNoSound(t *testing.T) {
	infer := &vision.Infer{Model: listener(t, listenerCard)}
	p := build(t, hearing(soundOf("mic", "bbbb....ba..")), infer, &vision.Classify{})
	var heard []string
	each(t, p, func(b *buffers.Buffer) {
		for _, e := range b.Events {
			heard = append(heard, describeSound(e))
		}
		if b.Frame == 2 && b.Events == nil {
			if err := p.Set("classify0", "classes", "Alarm, siren"); err != nil {
				t.Error(err)
			}
		}
	})
	if want := []string{"Bark 0-1.25", "Alarm 4.25-5.25"}; !slices.Equal(heard, want) {
		t.Errorf("got %q, want %q", heard, want)
	}
}

func TestLogitsOfSoundAreIndependent(t *testing.T) {
	card := strings.Replace(listenerCard, `"classes"`, `"classes", "logits": true`, 1)
	p := build(t, hearing(soundOf("mic", ".")), &vision.Infer{Model: listener(t, card)}, &vision.Classify{TopK: 3})
	var scores []string
	each(t, p, func(b *buffers.Buffer) {
		for _, c := range b.Classes {
			scores = append(scores, fmt.Sprintf("%.2f", c.Score))
		}
	})
	if !slices.Equal(scores, []string{"0.73", "0.50", "0.50"}) {
		t.Errorf("got %v", scores)
	}
}

func TestFaultyClassifiersOfSoundAreExplained(t *testing.T) {
	for words, c := range map[string]struct {
		card    string
		classes []string
	}{
		`no label "bark"; did you mean "Bark"?`:          {listenerCard, []string{"bark"}},
		`no label "siren"; did you mean "Alarm, siren"?`: {listenerCard, []string{"Bark", "siren"}},
		`a classifier's has "head"`:                      {`{"input": {"rate": 1000}}`, nil},
		"put vad in its place":                           {`{"head": {"type": "speech"}}`, nil},
		`add "audioresample"`:                            {strings.Replace(listenerCard, "1000", "8000", 1), nil},
	} {
		infer := &vision.Infer{Model: listener(t, c.card)}
		var last error
		for _, err := range build(t, hearing(soundOf("mic", "b")), infer, &vision.Classify{Classes: c.classes}).
			Frames(t.Context()) {
			last = err
		}
		wantError(t, last, words)
	}
}

func TestClassesLimitThoseOfAPicture(t *testing.T) {
	const card = `{"input": {"color": "rgb", "std": 255}, "head": {"type": "classes"}, "labels": ["a", "b, c", "d"]}`
	model := save(t, emit(array.Of([]float32{0.5, 0.3, 0.2}, 1, 3)), card)
	line := "videotestsrc num-buffers=1 ! preprocess ! infer model=" + pipeline.Quote(model) + " ! classify "
	var got []buffers.Class
	each(t, parse(t, line+"classes=d,b,c"), func(b *buffers.Buffer) { got = b.Classes })
	if len(got) != 1 || got[0].Label != "b, c" {
		t.Errorf("got %v", got)
	}
	wantError(t, parse(t, line+"min-duration=1s ! fakesink").Run(t.Context()), "only for sound")
}

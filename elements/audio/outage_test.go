package audio_test

import (
	"context"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/pipeline"
)

// An interruptedSource gives some sound, goes offline, and then gives more.
type interruptedSource struct {
	before, after []*buffers.Buffer
	inOutage      func()
}

func (*interruptedSource) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps("audio/x-raw")}
}

func (s *interruptedSource) Run(_ context.Context, out pipeline.Output) error {
	for i, b := range slices.Concat(s.before, s.after) {
		if i == len(s.before) {
			out.MarkOffline("camera")
			out.MarkOffline("camera") // an element may hear of one outage twice
			s.inOutage()
		}
		b.Source = "camera"
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func TestWhatWasHeardBeforeAnOutageDoesNotWaitForItsEnd(t *testing.T) {
	var stereo []float32
	for _, sample := range tone(300, 2000, 2000) {
		stereo = append(stereo, sample, -sample) // so audioconvert holds it back
	}
	sound, sink := pieces(stereo, 2000, 2, 100), &keeper{}
	source := &interruptedSource{before: sound[:7], after: sound[7:]}
	source.inOutage = func() { equal(t, "speech in the outage", speechIn(sink.got), "[[0 0.35]]") }
	p, err := pipeline.New(pipeline.Chain{
		source, &audio.Convert{}, &audio.Resample{}, wanting("rate=1000,channels=1"),
		&audio.Window{Size: 100}, &loudest{}, &audio.VAD{}, sink,
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	equal(t, "speech", speechIn(sink.got), "[[0 0.35] [0.35 1]]")
}

package audio_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/audio"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// scored returns windows of a tenth of a second, with their probabilities.
func scored(scores ...float32) []*buffers.Buffer {
	windows := pieces(make([]float32, 100*len(scores)), 1000, 1, 100)
	for i, b := range windows {
		b.Tensors = []tensor.Tensor{tensor.FromSlice(scores[i : i+1])}
	}
	return windows
}

// loudest stands for a model: the probability is a window's greatest sample.
type loudest struct{}

func (*loudest) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelInputs, Attaches: pipeline.ModelOutputs}
}

func (*loudest) Trace(t *pipeline.Trace) error {
	t.Tensors = []tensor.Tensor{tensor.Max(t.Tensors[0])}
	return nil
}

func speechIn(all []*buffers.Buffer) (spans [][2]float64) {
	for _, b := range all {
		for _, e := range b.Events {
			spans = append(spans, [2]float64{*e.Start, *e.End})
		}
	}
	return spans
}

// keeper is a sink that asks for no tensors.
type keeper struct{ got []*buffers.Buffer }

func (k *keeper) Consume(b *buffers.Buffer) error {
	k.got = append(k.got, &buffers.Buffer{Meta: b.Meta})
	return nil
}

func TestVAD(t *testing.T) {
	for name, c := range map[string]struct {
		scores []float32
		gap    int
		want   string
	}{
		"plain":          {scores: []float32{0, 1, 1, 1, 0, 0, 0}, want: "[[0.1 0.4]]"},
		"too short":      {scores: []float32{0, 1, 1, 0, 0, 0}, want: "[]"},
		"a short pause":  {scores: []float32{1, 0, 1, 0, 0, 1, 1, 1, 0}, want: "[[0 0.3] [0.5 0.8]]"},
		"hysteresis":     {scores: []float32{0.4, 0.5, 0.4, 0.4, 0.3, 0.4, 0.4}, want: "[[0.1 0.4]]"},
		"up to the end":  {scores: []float32{0, 1, 1, 1}, want: "[[0.1 0.4]]"},
		"a gap cuts it":  {scores: []float32{1, 1, 1, 1, 1, 1}, gap: 3, want: "[[0 0.3] [0.3 0.6]]"},
		"nothing at all": {want: "[]"},
	} {
		var samples []float32
		for _, score := range c.scores {
			samples = append(samples, slices.Repeat([]float32{score}, 100)...)
		}
		sound, sink := pieces(samples, 1000, 1, 100), &keeper{}
		if c.gap > 0 {
			sound[c.gap].Flags = buffers.Discontinuous
		}
		pipelinetest.Run(
			t,
			sound,
			&audio.Window{Size: 100},
			&loudest{},
			&audio.VAD{MinSilence: 200 * time.Millisecond},
			sink,
		)
		equal(t, name, speechIn(sink.got), c.want)
		for i, score := range c.scores {
			equal(t, name, sink.got[i].Classes[0].Score, fmt.Sprint(score))
		}
	}
}

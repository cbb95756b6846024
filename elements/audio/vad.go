package audio

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VAD]("vad", `Turns a voice detector's output into speech events, each with its start and end.

An event comes once the speech has ended. Every window gets the probability of speech, as a class.

	... ! audiowindow ! infer model=silero_vad.onnx ! vad min-silence=500ms ! jsonsink`)
}

// VAD finds when someone speaks.
type VAD struct {
	Threshold  *float64      `doc:"the probability at which speech starts; if unset, the card's, or else 0.5" min:"0" max:"1"`
	Hysteresis float64       `doc:"how far below the threshold the probability must fall for silence; at most half of the threshold applies" default:"0.15" min:"0" max:"1"`
	MinSpeech  time.Duration `doc:"shorter speech gives no event" default:"250ms" min:"0"`
	MinSilence time.Duration `doc:"a shorter pause does not end speech" default:"100ms" min:"0"`

	host *pipeline.Host
}

// voiceActivity is attached to each window, so that transcribe knows of speech before it has ended.
type voiceActivity struct {
	isSpeech   bool // speech is long enough to count, and is open or ends with this window
	start, end time.Duration
	settled    time.Duration // nothing before this will yet turn out to be speech
}

// Rule implements [pipeline.Ruled].
func (*VAD) Rule() pipeline.Rule {
	return pipeline.Rule{Takes: anySound, Reads: pipeline.ModelOutputs, Adds: pipeline.Events}
}

// EventNames implements [pipeline.EventNamer].
func (*VAD) EventNames() []string { return []string{activity.SpeechEvent} }

// Start implements [pipeline.Starter].
func (e *VAD) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Trace implements [pipeline.Traced].
func (e *VAD) Trace(t *pipeline.Trace) error {
	model, err := e.model()
	if err != nil {
		return err
	}
	probability, err := heads.Apply[heads.SpeechDetector](heads.Outputs{Tensors: t.Tensors, Card: *model.Card})
	if err != nil {
		return fmt.Errorf("it cannot read %s: %w", model.Path, err)
	}
	criteria := activity.Criteria{
		Threshold: *cmp.Or(e.Threshold, model.Card.Threshold, new(0.5)), Hysteresis: e.Hysteresis,
		MinDuration: e.MinSpeech, MinSilence: e.MinSilence,
	}
	name := strings.TrimSuffix(filepath.Base(model.Path), filepath.Ext(model.Path))
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		score, err := tensor.ToSlice[float32](values[0])
		if err != nil {
			return err
		}
		b.Classes = append(b.Classes, buffers.Class{Label: "speech", Score: score[0], Model: name})
		e.addWindow(b, criteria, score[0])
		return nil
	}, probability)
	return nil
}

// model describes what made the tensors. If that was no infer, the first is taken for the probability.
func (e *VAD) model() (model.Description, error) {
	models := pipeline.Upstream[model.Runner](e.host)
	if models == nil {
		return model.Description{Path: "tensors", Card: &card.Card{Head: card.Head{Type: "speech"}}}, nil
	}
	first := models[0].Describe()
	hasOtherCard := func(m model.Runner) bool { return !reflect.DeepEqual(m.Describe().Card, first.Card) }
	if slices.ContainsFunc(models, hasOtherCard) {
		return first, pipeline.Invalidf("models with different cards feed it; give each model its own")
	}
	if first.Card.Head.Type == "" {
		const problem = `no card says what %s gives; a voice detector's has "head": {"type": "speech"}`
		return first, fmt.Errorf(problem, first.Path)
	}
	return first, nil
}

// NextFile implements [pipeline.FileFollower].
func (e *VAD) NextFile(s buffers.Stream, _ pipeline.Output) error {
	*pipeline.StateIn[activity.Span](e.host, s) = activity.Span{}
	return nil
}

// addWindow takes the score of the next window.
func (e *VAD) addWindow(b *buffers.Buffer, c activity.Criteria, score float32) {
	speech := pipeline.StateOf[activity.Span](e.host, b)
	if b.Flags.Has(buffers.Discontinuous) { // a queue has dropped windows
		finishSpeech(speech, c, b)
	}
	now := b.PTS + b.Duration
	isOver := speech.Add(c, score, b.PTS, now)
	voice := voiceActivity{isSpeech: speech.Counts(c), start: speech.Start, end: speech.End, settled: now}
	switch window, _ := buffers.Attached[activity.Window](b); {
	case isOver || window.IsLast:
		finishSpeech(speech, c, b)
	case voice.isSpeech:
		voice.settled = speech.End
	case speech.IsOpen:
		voice.settled = speech.Start
	}
	buffers.Attach(b, voice)
}

func finishSpeech(speech *activity.Span, c activity.Criteria, b *buffers.Buffer) {
	if speech.Counts(c) {
		start, end := speech.Start.Seconds(), speech.End.Seconds()
		b.Events = append(b.Events, buffers.Event{Type: activity.SpeechEvent, Start: &start, End: &end})
	}
	*speech = activity.Span{}
}

package vision

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/elements/internal/labellist"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Classify]("classify",
		`Turns a classifier's output into classes: of the frame, after "preprocess region=" of each object, or of sound.

A sound whose score reaches the threshold also gives a "sound" event when it ends, and now and then while it lasts.

	... ! nms ! track ! preprocess region=person reclassify-interval=1s ! `+
			`infer model=helmet.onnx ! classify ! jsonsink
	... ! decodebin ! audioconvert ! audioresample ! infer model=yamnet ! classify classes=Glass,Alarm,Bark ! jsonsink`)
}

// Classify attaches the likeliest classes to each frame, detection or window of sound.
type Classify struct {
	TopK      int      `doc:"the most classes to give" default:"1" min:"1" live:"true"`
	Threshold *float64 `doc:"the lowest score that counts; if unset, the card's, or else 0 for classes and 0.5 for sound events" min:"0" max:"1" live:"true"`
	Classes   []string `doc:"the labels to give; by default, all" live:"true"`

	MinDuration time.Duration `doc:"for sound: a shorter one gives no event" min:"0" max:"24h" live:"true"`
	MinSilence  time.Duration `doc:"for sound: a shorter pause does not end one" default:"1s" min:"0" max:"24h" live:"true"`
	ReportAfter time.Duration `doc:"for sound: how long one lasts before it is first reported as ongoing" default:"3s" min:"0" max:"8760h" live:"true"`
	ReportEvery time.Duration `doc:"for sound: how often it is then reported again" default:"5s" min:"0" max:"8760h" live:"true"`

	outputReader
}

// Rule implements [pipeline.Ruled].
func (*Classify) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelOutputs, Adds: pipeline.Classes, AddsToSound: pipeline.Events}
}

// Start implements [pipeline.Starter]. A model of sound is traced only once some has come, so this checks what it can.
func (e *Classify) Start(h *pipeline.Host) error {
	e.host = h
	if !e.hearsSound() {
		if e.MinDuration != 0 {
			return pipeline.Invalidf("min-duration is only for sound")
		}
		return nil
	}
	if _, err := e.soundModel(); err != nil {
		return err
	}
	_, err := e.choose(e.labelsOnCard())
	return err
}

// labelsOnCard returns those of the model of sound, or none if its card has none.
func (e *Classify) labelsOnCard() labels {
	model, err := e.soundModel()
	if err != nil {
		return nil
	}
	names, _ := labelsOf(model, 0) // there is no count that could be wrong
	return names
}

// choose returns whether the property classes allows each class.
func (e *Classify) choose(names labels) (isChosen []bool, _ error) {
	wanted := labellist.Rejoin(e.Classes, names)
	for _, label := range names {
		isChosen = append(isChosen, wanted == nil || slices.Contains(wanted, label))
	}
	return isChosen, names.check("classes", wanted)
}

// Trace implements [pipeline.Traced].
func (e *Classify) Trace(t *pipeline.Trace) error {
	t.MayOverlap()
	outputsOf := e.outputs
	if e.hearsSound() {
		outputsOf = e.soundOutputs
	}
	model, outputs, err := outputsOf(t)
	if err != nil {
		return err
	}
	scores, err := heads.Apply[heads.Classifier](outputs)
	if err != nil {
		return model.cardMismatch("%w", err)
	}
	names, err := labelsOf(model, scores.Size())
	if err != nil {
		return err
	}
	isChosen, err := e.choose(names)
	if err != nil {
		return err
	}
	r := ranking{
		names: names, isChosen: isChosen, model: model.name(),
		most: e.TopK, threshold: float32(*cmp.Or(e.Threshold, model.card.Threshold, new(0.0))),
	}
	if !e.hearsSound() {
		t.Result(r.classifyCrop, scores)
		return nil
	}
	detector := e.newSoundDetector(model, names, isChosen)
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		heard := floatsOf(values[0])
		if err := heads.CheckProbabilities(heard); err != nil {
			return model.cardMismatch("%w", err)
		}
		b.Classes = append(b.Classes, r.best(heard)...)
		detector.addWindow(pipeline.StateOf[openSounds](e.host, b), b, heard)
		return nil
	}, scores)
	return nil
}

// A ranking picks the classes to give from a model's scores.
type ranking struct {
	names     labels
	isChosen  []bool
	model     string
	most      int
	threshold float32
}

func (r ranking) best(scores []float32) (best []buffers.Class) {
	for class, score := range scores {
		counts := r.isChosen[class] && score >= r.threshold
		if counts && (len(best) < r.most || score > best[r.most-1].Score) {
			found := buffers.Class{Label: r.names[class], Class: class, Score: finiteOrZero(score), Model: r.model}
			best = insertByScore(best, found)
			best = best[:min(len(best), r.most)]
		}
	}
	return best
}

// classifyCrop gives the best classes to the frame or the detection that the model has seen.
func (r ranking) classifyCrop(b *buffers.Buffer, values []tensor.Tensor) error {
	c, _, err := cropOf(b)
	if err != nil {
		return err
	}
	best := r.best(floatsOf(values[0]))
	if c.object == wholeFrame {
		b.Classes = append(b.Classes, best...)
		return nil
	}
	d := &b.Detections[c.object]
	d.Classes = append(d.Classes, best...)
	// This shows that it has looked, so that a track loses its last classes even if none takes their place.
	d.Sought = append(slices.Clip(d.Sought), buffers.AnyLabel)
	return nil
}

// insertByScore adds a class to a list that is sorted best first, after any with the same score.
func insertByScore(classes []buffers.Class, class buffers.Class) []buffers.Class {
	at := slices.IndexFunc(classes, func(c buffers.Class) bool { return c.Score < class.Score })
	if at < 0 {
		at = len(classes)
	}
	return slices.Insert(classes, at, class)
}

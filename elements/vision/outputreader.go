package vision

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/elements/internal/labellist"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// An outputReader is what nms, classify, segment, readtext and embed share: they read a model's outputs by its card.
type outputReader struct{ host *pipeline.Host }

// Start implements [pipeline.Starter].
func (r *outputReader) Start(h *pipeline.Host) error {
	r.host = h
	return nil
}

// upstream returns the model whose outputs arrive, and how its input was made.
func (r *outputReader) upstream() (model *Infer, input inputSpec, err error) {
	models := pipeline.Upstream[*Infer](r.host)
	inputs := pipeline.Upstream[*Preprocess](r.host)
	if len(models) == 0 || len(inputs) == 0 {
		return nil, input, pipeline.Invalidf(`it needs "preprocess ! infer" before it, to know what the tensors mean`)
	}
	input, err = inputs[0].inputSpec()
	if err != nil {
		return nil, input, err
	}
	otherCard := func(m *Infer) bool { return !reflect.DeepEqual(m.card, models[0].card) }
	otherSize := func(p *Preprocess) bool {
		r, _ := p.inputSpec() // that element reports its own error
		return r.Width != input.Width || r.Height != input.Height
	}
	if slices.ContainsFunc(models, otherCard) || slices.ContainsFunc(inputs, otherSize) {
		return nil, input, pipeline.Invalidf("models with different cards or sizes feed it; give each model its own")
	}
	if models[0].card.Head.Type == "" {
		return nil, input, models[0].explainMissing("what its outputs mean (head.type)")
	}
	return models[0], input, nil
}

// soundModel is upstream, for a model that is given sound.
func (r *outputReader) soundModel() (*Infer, error) {
	models := pipeline.Upstream[*Infer](r.host)
	if len(models) == 0 {
		return nil, pipeline.Invalidf(`it needs "infer" before it, to know what the tensors mean`)
	}
	otherCard := func(m *Infer) bool { return !reflect.DeepEqual(m.card, models[0].card) }
	if slices.ContainsFunc(models, otherCard) || pipeline.Upstream[*Preprocess](r.host) != nil {
		return nil, pipeline.Invalidf("models with different cards or inputs feed it; give each model its own")
	}
	if models[0].card.Head.Type == "" {
		const problem = `no card says what %s gives; a classifier's has "head": {"type": "classes"}`
		return nil, fmt.Errorf(problem, models[0].path)
	}
	return models[0], nil
}

// soundOutputs is outputs, for a model that is given sound.
func (r *outputReader) soundOutputs(t *pipeline.Trace) (*Infer, heads.Outputs, error) {
	model, err := r.soundModel()
	if err != nil {
		return nil, heads.Outputs{}, err
	}
	return model, heads.Outputs{Tensors: slices.Clone(t.Tensors), Card: *model.card}, nil
}

// outputs returns the model before the element, and what its head takes.
func (r *outputReader) outputs(t *pipeline.Trace) (*Infer, heads.Outputs, error) {
	model, input, err := r.upstream()
	if err != nil {
		return nil, heads.Outputs{}, err
	}
	return model, input.outputsOf(model, t.Tensors), nil
}

func (r inputSpec) outputsOf(model *Infer, tensors []tensor.Tensor) heads.Outputs {
	return heads.Outputs{
		Tensors: slices.Clone(tensors), Card: *model.card,
		Width: r.Width, Height: r.Height, ChannelsLast: r.channelsLast,
	}
}

// untiledOutputs is outputs, for an element that has one answer for a frame. It refuses tiles, each of which would
// replace that answer.
func (r *outputReader) untiledOutputs(t *pipeline.Trace) (*Infer, heads.Outputs, error) {
	model, outputs, err := r.outputs(t)
	if err != nil {
		return nil, outputs, err
	}
	for _, p := range pipeline.Upstream[*Preprocess](r.host) {
		if p.Tiles.Columns*p.Tiles.Rows > 1 {
			const problem = "it gives one answer for a frame; leave out the tiles of %s"
			return nil, outputs, pipeline.Invalidf(problem, p.host.Name())
		}
	}
	return model, outputs, nil
}

// labels names a model's classes.
type labels []string

// labelsOf returns a name for each of so many classes, or for those that the card names if the number is not known.
func labelsOf(model *Infer, classes int) (labels, error) {
	names := labels(model.card.Labels.For(classes))
	if len(names) > 0 && classes > 0 && len(names) != classes {
		return nil, model.cardMismatch("%w", card.WrongLabelCount(len(names), classes))
	}
	all := make(labels, max(len(names), classes))
	for class := range all {
		all[class] = names.of(class)
	}
	return all, nil
}

func (l labels) of(class int) string {
	if class >= 0 && class < len(l) && l[class] != "" {
		return l[class]
	}
	return strconv.Itoa(class)
}

// check reports a label, in the named property, that is not among these.
func (l labels) check(property string, wanted []string) error {
	for _, label := range wanted {
		if len(l) > 0 && !slices.Contains(l, label) {
			return pipeline.Invalidf("%s: the model has no label %q%s", property, label, labellist.Hint(label, l))
		}
	}
	return nil
}

// bytesOf reads a result in place.
func bytesOf(t tensor.Tensor) []byte {
	value, _ := graph.Handle(t).Node().Value() // a result has one while it is lent
	return value.Data
}

// checkLabels refuses a label, in the named property, that no detector before the element can give.
func checkLabels(h *pipeline.Host, property string, wanted []string) error {
	return labels(model.LabelsBefore(h)).check(property, wanted)
}

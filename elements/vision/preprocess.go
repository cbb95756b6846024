package vision

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Preprocess]("preprocess",
		`Makes a model's input from a frame, in one pass over the pixels that it needs.

The model sees the picture as a player shows it: upright, in its proper shape, deinterlaced and tone-mapped.
It takes its settings from the model and the card of the next infer. Its properties override the card.

	... ! decodebin ! preprocess fit=letterbox fill=114 ! infer model=my.onnx ! ...
	... ! nms ! preprocess region=person min-size=32 ! infer model=faces.onnx ! nms ! ...`)
}

// Preprocess turns a frame upright, scales it, converts its colour, normalises it, and lays it out for a model.
type Preprocess struct {
	Width  int       `doc:"the input's width, where the model leaves it open" min:"0" max:"16384"`
	Height int       `doc:"the input's height, where the model leaves it open" min:"0" max:"16384"`
	Color  string    `doc:"the model's channels" choices:"rgb,bgr,gray"`
	Fit    string    `doc:"how a frame of other proportions is fitted" choices:"stretch,letterbox,letterbox-top-left,crop"`
	Fill   *float64  `doc:"the byte value of a letterbox's border" min:"0" max:"255"`
	Mean   []float64 `doc:"subtracted from each byte: one number, or one for each channel"`
	Std    []float64 `doc:"then divides it: one number, or one for each channel"`

	Region             []string `doc:"the labels of the detections to crop, each as an input of its own; if unset, the whole frame"`
	MinSize            int      `doc:"leave out a region that is narrower or lower than this many pixels" min:"0"`
	ReclassifyInterval Interval `doc:"crop a tracked region again only after so many frames, or so long; 0 is never; meanwhile it keeps what was found in it"`
	Tiles              Tiles    `doc:"also look at the frame in columns by rows of overlapping tiles, such as 3x2, to find small things"`

	host *pipeline.Host
}

// Rule implements [pipeline.Ruled].
func (e *Preprocess) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: buffers.KnownVideo, Attaches: pipeline.ModelInputs, Uses: pipeline.NoResults}
	if e.Region != nil {
		rule.Uses = pipeline.Detections
	}
	return rule
}

// Start implements [pipeline.Starter].
func (e *Preprocess) Start(h *pipeline.Host) error {
	e.host = h
	own := e.over(card.Input{})
	if err := own.Check(); err != nil {
		return pipeline.Invalidf("%w", err)
	}
	if err := e.Tiles.check(); err != nil {
		return pipeline.Invalidf("%w", err)
	}
	if e.Region != nil && e.Tiles != (Tiles{}) {
		return pipeline.Invalidf("give either region or tiles")
	}
	return nil
}

// over returns a card's settings with the element's in their place.
func (e *Preprocess) over(in card.Input) card.Input {
	in.Width = cmp.Or(e.Width, in.Width)
	in.Height = cmp.Or(e.Height, in.Height)
	in.Color = cmp.Or(e.Color, in.Color)
	in.Fit = cmp.Or(e.Fit, in.Fit, "stretch")
	if e.Fill != nil {
		in.Fill = *e.Fill
	}
	if e.Mean != nil {
		in.Mean = e.Mean
	}
	if e.Std != nil {
		in.Std = e.Std
	}
	return in
}

// inputSpec works out the input of the models that the element feeds.
func (e *Preprocess) inputSpec() (r inputSpec, err error) {
	models := pipeline.Downstream[*Infer](e.host)
	if len(models) == 0 {
		r, err = plainInputSpec(e.over(card.Input{}))
		if err != nil {
			return r, pipeline.Invalidf("no infer follows it, so %w", err)
		}
	}
	for i, model := range models {
		next, err := modelInputSpec(e.over(model.card.Input), model.input)
		if err != nil {
			return r, explainInputError(model, err)
		}
		if i > 0 && !reflect.DeepEqual(r, next) {
			const message = "%s and %s need different inputs; give each its own preprocess"
			return r, pipeline.Invalidf(message, models[0].path, model.path)
		}
		r = next
	}
	hasFixedWidth := func(model *Infer) bool { return !r.leavesWidthOpen(model.input) }
	isWidthOpen := e.Width == 0 && !slices.ContainsFunc(models, hasFixedWidth)
	r.readsText = allHaveHeads(models, heads.Is[heads.TextReader])
	r.mayWiden = isWidthOpen && r.readsText
	r.straightens = allHaveHeads(models, givesNoPlaces)
	return r, nil
}

func allHaveHeads(models []*Infer, is func(head string) bool) bool {
	return !slices.ContainsFunc(models, func(model *Infer) bool { return !is(model.card.Head.Type) })
}

func givesNoPlaces(head string) bool {
	return heads.Is[heads.TextReader](head) || heads.Is[heads.Classifier](head) || heads.Is[heads.Embedder](head)
}

// explainInputError says whether a missing setting, the card or preprocess's properties keep a model from its input.
func explainInputError(model *Infer, err error) error {
	if missing, ok := errors.AsType[missingSetting](err); ok {
		return model.explainMissing(string(missing))
	}
	if _, cardErr := modelInputSpec(model.card.Input, model.input); cardErr != nil && !model.cardless {
		return model.cardMismatch("%w", err)
	}
	return pipeline.Invalidf("its properties do not fit the model %s: %w", model.path, err)
}

// Trace implements [pipeline.Traced].
func (e *Preprocess) Trace(t *pipeline.Trace) error {
	r, err := e.inputSpec()
	if err != nil {
		return err
	}
	if e.Region == nil && e.Tiles == (Tiles{}) {
		t.MayOverlap()
	}
	padded := r
	if r.mayWiden {
		capacity := t.Choose(func(b *buffers.Buffer) int { return r.capacityFor(*currentCrop(b), b.Format) })
		padded.Width = cmp.Or(capacity, r.Width)
	}
	placements := t.Argument(func(b *buffers.Buffer, values []float32) error {
		c := currentCrop(b)
		in := r.Input
		in.Width = r.widthFor(*c, b.Format)
		drawn := r.drawnOf(*c)
		drawn.fit(b.Format, in)
		drawn.place(b, values)
		c.from, c.to, c.inputWidth = drawn.from, drawn.to, in.Width
		return nil
	}, 1, len(op.Placement{}))
	t.Tensors = []tensor.Tensor{padded.apply(t.Picture(), placements)}
	return checkLabels(e.host, "region", e.Region)
}

// currentCrop returns the crop that preprocess's own functions are called for.
func currentCrop(b *buffers.Buffer) *crop {
	all, _ := buffers.Attached[crops](b)
	index, _ := pipeline.PartOf(b)
	return &all[index]
}

// keepsSize reports whether a frame of this format is drawn into the model's input without scaling.
func (e *Preprocess) keepsSize(f buffers.Format) bool {
	r, err := e.inputSpec()
	if err != nil || r.mayWiden || e.Region != nil || e.Tiles != (Tiles{}) {
		return false
	}
	width, height := f.Upright()
	c := crop{from: buffers.Box{Width: float32(width), Height: float32(height)}}
	c.fit(f, r.Input)
	return c.to.Width == float32(width) && c.to.Height == float32(height)
}

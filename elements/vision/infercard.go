package vision

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tensorflow"
	"github.com/weft/weft/internal/model/card"
)

// load reads the card, and then the model, of which the card may name a part.
func (e *Infer) load() (err error) {
	cardErr := e.readCard() // it waits, since a model that cannot be read matters more
	var cut graph.Cut
	if e.card != nil {
		cut = e.card.Cut()
	}
	e.model, err = infer.Load(e.path,
		infer.Device(e.Device), infer.Threads(e.Threads), infer.Inputs(cut.Inputs...), infer.Outputs(cut.Outputs...))
	if err != nil {
		return err
	}
	e.file, err = engine.LoadCut(e.path, cut)
	if err != nil {
		return err
	}
	if cardErr != nil {
		return cardErr
	}
	if err := engine.CheckModel(e.file, e.Device); err != nil {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	if e.card == nil {
		return e.implyCard()
	}
	return e.fitCard()
}

// readCard leaves e.card nil if the model has none.
func (e *Infer) readCard() (err error) {
	e.card = nil
	e.cardPath = e.Card
	if e.Card == "" {
		e.cardPath = card.Beside(e.path)
		if _, err := os.Stat(e.cardPath); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	e.card, err = card.Read(e.cardPath)
	return err
}

func (e *Infer) fitCard() error {
	if err := heads.Complete(e.card); err != nil {
		return fmt.Errorf("%s: %w", e.cardPath, err)
	}
	if err := e.card.FitLabels(e.file); err != nil {
		return e.cardMismatch("%w", err)
	}
	return nil
}

func (e *Infer) implyCard() (err error) {
	e.cardless = true
	e.card, err = card.Implied(e.file)
	if err != nil {
		return fmt.Errorf("%s: %w\n  A card at %s would be read instead", e.path, err, e.cardPath)
	}
	return heads.Complete(e.card)
}

// findInput checks that the card's constants leave one input for the picture.
func (e *Infer) findInput() error {
	inputs := e.model.Inputs()
	for _, name := range slices.Sorted(maps.Keys(e.card.Constants)) {
		if !slices.ContainsFunc(inputs, func(p infer.Port) bool { return p.Name == name }) {
			return e.cardMismatch("its constants name %q, but the model's inputs are %v", name, inputs)
		}
	}
	if err := e.findState(); err != nil {
		return err
	}
	isFedByCard := func(p infer.Port) bool { return e.card.Constants[p.Name] != nil || e.card.State[p.Name] != "" }
	free := slices.DeleteFunc(inputs, isFedByCard)
	isSize := func(p infer.Port) bool { return len(p.Shape) == 2 && p.Shape[1] == 2 }
	if at := slices.IndexFunc(free, isSize); at >= 0 && heads.TraitsOf(e.card.Head.Type).TakesSize {
		e.sizeInput = free[at].Name
		free = slices.Delete(free, at, at+1)
	}
	if len(free) != 1 {
		return e.explainMissing(`which input takes the picture; give the others under "constants"`)
	}
	e.input = free[0]
	e.assumePictureShape()
	return nil
}

// assumePictureShape completes the input's shape where a TensorFlow graph leaves out its rank or its channels, as many
// do. TensorFlow's pictures are [N,H,W,C]. A graph that takes something else fails when it is traced.
func (e *Infer) assumePictureShape() {
	if !strings.HasPrefix(e.file.Format, tensorflow.Format) || e.card.Input.IsSound() {
		return
	}
	isInput := func(p graph.Port) bool { return p.Name == e.input.Name }
	if e.file.Inputs[slices.IndexFunc(e.file.Inputs, isInput)].AnyRank {
		e.input.Shape = []int{array.Open, array.Open, array.Open, array.Open}
	}
	if shape := e.input.Shape; len(shape) == 4 && shape[3] == array.Open && !isChannels(shape[1]) {
		shape[3] = inputSpec{Input: e.card.Input}.channels()
	}
}

// cardMismatch is the error for a card that contradicts the model.
func (e *Infer) cardMismatch(format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	if wrong, ok := errors.AsType[heads.WrongReaderError](cause); ok {
		describedBy := e.cardPath
		if e.cardless {
			describedBy = "its metadata"
		}
		return fmt.Errorf("it cannot read %s: by %s, %w; put %s in its place", e.path, describedBy, cause, wrong.Reader)
	}
	if e.cardless {
		const message = "the metadata in %s does not fit the model, so write the card %s: %w\n%s"
		return fmt.Errorf(message, e.path, e.cardPath, cause, e.starterCard())
	}
	return fmt.Errorf("the card %s does not fit the model %s: %w", e.cardPath, e.path, cause)
}

// explainMissing returns the error for a setting that nothing gives. It shows all that a user needs to write a card.
func (e *Infer) explainMissing(what string) error {
	why := fmt.Sprintf("the card %s does not say %s", e.cardPath, what)
	if e.cardless {
		why = fmt.Sprintf("%s has no card, so nothing says %s", e.path, what)
		if !e.card.IsEmpty() {
			const message = `%s has no card, and its metadata does not say %s; "pipe-model info" shows what it does say`
			why = fmt.Sprintf(message, e.path, what)
		}
	}
	return fmt.Errorf("%s\n%s", why, e.starterCard())
}

// starterCard shows the model's inputs and outputs, and a card to start from.
func (e *Infer) starterCard() string {
	color := "rgb"
	if r, _ := modelInputSpec(card.Input{Std: card.Numbers{255}}, e.input); r.Color != "" {
		color = r.Color // one channel settles it
	}
	const message = `  The model takes %v
  and gives %v.
  Start %s from this, with the values that the model was trained on:
    {"input": {"color": %q, "fit": %q, "fill": %v, "mean": 0, "std": 255},
     "head": {"type": "yolov8"}, "labels": "labels.txt", "threshold": 0.5, "iou": 0.45}
  The head's type is one of these:
    %s`
	fit := cmp.Or(e.card.Input.Fit, "stretch")
	headTypes := strings.Join(heads.Overview(), "\n    ")
	fill := e.card.Input.Fill
	return fmt.Sprintf(message, e.model.Inputs(), e.model.Outputs(), e.cardPath, color, fit, fill, headTypes)
}

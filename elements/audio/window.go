package audio

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Window]("audiowindow",
		`Cuts sound into the windows that a model takes, and attaches each as a tensor.

The model's card configures it. The first window's overlap is silence, and the last is padded with silence.

	... ! decodebin ! audioconvert ! audioresample ! audiowindow ! infer model=silero_vad.onnx ! vad ! jsonsink`)
}

// Window cuts sound into a model's inputs. Each buffer that it gives holds only the samples that are new in its window.
type Window struct {
	Size    int  `doc:"samples in each window, with the overlap; if unset, the card's input.window" min:"0" max:"16777216"`
	Overlap *int `doc:"samples repeated from the window before; if unset, the card's input.overlap" min:"0"`

	host    *pipeline.Host
	cut     cut
	segment segment
	held    []float32 // the overlap, and then the samples that no window has had
}

func (*Window) needsMono() bool { return true }

func (e *Window) neededRate() (rate int) {
	for _, model := range modelsAfter(e.host) {
		rate = cmp.Or(rate, model.Card.Input.Rate)
	}
	return rate
}

// Rule implements [pipeline.Ruled]. It takes more than it can use, so that its own error can name the converters.
func (*Window) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: readableSound, Attaches: pipeline.ModelInputs,
		Uses: pipeline.NoResults, Traits: pipeline.PerSource,
	}
}

// Start implements [pipeline.Starter]. The model has not been read yet, so the rest waits for the first buffer.
func (e *Window) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *Window) Process(b *buffers.Buffer, out pipeline.Output) (err error) {
	if !e.segment.continuesWith(b) {
		if err := e.restart(b, out); err != nil {
			return err
		}
	}
	e.held, err = e.segment.take(e.held, b)
	// A window waits for one sample more, so that there is always one left to be marked as the last.
	for err == nil && len(e.held) > e.cut.size {
		err = e.push(out)
	}
	return err
}

// Flush implements [pipeline.Flusher].
func (e *Window) Flush(out pipeline.Output) error {
	e.segment.hasEnded = true
	if len(e.held) <= e.cut.overlap {
		return nil
	}
	return e.push(out)
}

// StreamOffline implements [pipeline.StreamWatcher]. The last sound before an outage must not wait for its end.
func (e *Window) StreamOffline(_ buffers.Stream, out pipeline.Output) error { return e.Flush(out) }

func (e *Window) restart(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.Flush(out); err != nil {
		return err
	}
	s, err := soundOf(b.Format)
	if err != nil {
		return err
	}
	e.cut, err = e.cutFor(s, modelsAfter(e.host))
	if err != nil {
		return err
	}
	e.segment.begin(b, s, s)
	e.held = make([]float32, e.cut.overlap)
	return nil
}

func (e *Window) push(out pipeline.Output) error {
	end := min(e.cut.size, len(e.held))
	b := e.segment.give(e.held[e.cut.overlap:end])
	defer b.Release() // the model's outputs may be attached on the way
	overlap := e.segment.to.period(int64(e.cut.overlap))
	buffers.Attach(b, activity.Window{Origin: e.segment.origin, Overlap: overlap, IsLast: end == len(e.held)})
	padding := make([]float32, e.cut.size-end)
	window := slices.Concat(e.held[:end], padding)
	b.Tensors = []tensor.Tensor{tensor.FromSlice(window, e.cut.shape...)}
	e.held = e.held[end-e.cut.overlap:]
	return out.Push(b)
}

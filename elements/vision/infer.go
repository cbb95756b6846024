package vision

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Infer]("infer", `Runs a model on the tensor that preprocess or audiowindow made.

The model's card configures preprocess and nms too. With batch-size, all the infer elements of a program that have
the same model, device, threads and batch-size fill batches together, if the model has a batch axis.
The crops and tiles of one frame are batched without it.

	... ! preprocess ! infer model=fastestdet.onnx ! nms ! jsonsink`)
}

// Infer runs a model.
type Infer struct {
	Model   string `doc:"an ONNX, TFLite or frozen TensorFlow file, a name from \"pipe-model list\", or names in order of preference, of which the first that can be fetched is used" default:"objects" live:"true"`
	Card    string `doc:"the model's card; if unset, the file beside the model that ends in .json, or else the model's own metadata" live:"true"`
	Device  string `doc:"where the model runs, with the elements fused to it: cpu, cuda[:N], opencl[:N], ort[:PROVIDER], or a list in order of preference" default:"cpu"`
	Threads int    `doc:"how many threads work on each frame; one gets the most done for each core" default:"1" min:"1" max:"1024"`

	InferenceInterval int `doc:"run the model on one frame in this many of each source; the others repeat its results" default:"1" min:"1"`

	BatchSize    int           `doc:"run the model on up to this many frames at once, from any streams" default:"1" min:"1" max:"64"`
	BatchTimeout time.Duration `doc:"the longest that a frame waits for its batch to fill" default:"40ms" min:"0" max:"1h"`

	host      *pipeline.Host
	batchers  map[string]*batcher // by the type of input, if the batch size is above 1
	hasWarned bool                // that the batch size has no effect
	waiting   []job               // for their batches, the oldest first
	path      string
	file      *graph.Model // the same for all who load that file and cut it alike
	model     *infer.Model
	card      *card.Card
	cardPath  string
	cardless  bool
	input     infer.Port // the one that buffers feed
	sizeInput string     // the name of a DETR's second input, which is given the size of the first
	state     []stateLoop

	pictureType       array.Type   // of the first trace's input
	whyCropsUnbatched func() error // see whyUnbatched
}

// Rule implements [pipeline.Ruled].
func (e *Infer) Rule() pipeline.Rule {
	rule := pipeline.Rule{Reads: pipeline.ModelInputs, Attaches: pipeline.ModelOutputs, Memory: device.Memory(e.Device)}
	rule.Uses = pipeline.NoResults
	if e.BatchSize > 1 {
		rule.Holds = e.mostWaiting() + 2
		rule.Traits = pipeline.Unfused
	}
	return rule
}

// NewPick implements [pipeline.Picker].
func (e *Infer) NewPick() func(*buffers.Buffer) bool {
	if e.InferenceInterval <= 1 {
		return nil
	}
	var format buffers.Format
	wait := 0
	return func(b *buffers.Buffer) bool {
		resized := format.Width > 0 && (b.Format.Width != format.Width || b.Format.Height != format.Height)
		if resized { // the last results are of another picture
			wait = 0
		}
		format = b.Format
		wait--
		if b.Flags.Has(buffers.Repeated) { // motiongate flagged it, so the next frame that has changed gets its turn
			return true
		}
		if wait > 0 {
			return false
		}
		wait = e.InferenceInterval
		return true
	}
}

// Start implements [pipeline.Starter]. It fetches a named model, and reads the model and its card.
func (e *Infer) Start(h *pipeline.Host) (err error) {
	e.host = h
	e.whyCropsUnbatched = sync.OnceValue(func() error { return e.whyUnbatched(e.pictureType) })
	if err := e.checkUnexplained(); err != nil {
		return err
	}
	if err := model.CheckDevice(e.Device); err != nil {
		return err
	}
	e.path, err = e.findModel(h)
	if err != nil {
		return err
	}
	if err := e.load(); err != nil {
		return err
	}
	if err := e.findInput(); err != nil {
		return err
	}
	if fixed := e.fixedBatch(); fixed > 1 && e.BatchSize <= 1 && e.card.Head.Type != "rows" {
		const remark = "the model always computes %d pictures, even for one frame; batch-size=%[1]d fills them"
		h.Remark(fmt.Sprintf(remark, fixed))
	}
	return nil
}

// Trace implements [pipeline.Traced].
func (e *Infer) Trace(t *pipeline.Trace) (err error) {
	t.Device, t.Threads = e.Device, e.Threads
	if err := checkOne(t.Tensors); err != nil {
		return err
	}
	if e.state == nil {
		t.MayOverlap()
	}
	if e.pictureType.Shape == nil {
		e.pictureType = graph.Handle(t.Tensors[0]).Node().Type
	}
	t.Tensors, err = e.applyWith(e.loadState(t), []tensor.Tensor{e.withCountedWidth(t, t.Tensors[0])})
	if err != nil {
		return err
	}
	return e.storeState(t)
}

// name is what a class calls the model that gave it.
func (e *Infer) name() string {
	return strings.TrimSuffix(filepath.Base(e.path), filepath.Ext(e.path))
}

func checkOne(tensors []tensor.Tensor) error {
	if len(tensors) != 1 {
		return fmt.Errorf("it takes one tensor, but the buffer carries %d", len(tensors))
	}
	return nil
}

// apply is the tensor function: the model, with its constants before it and real numbers after it.
func (e *Infer) apply(given ...tensor.Tensor) ([]tensor.Tensor, error) {
	return e.applyWith(nil, given)
}

// applyWith is apply, for a model whose state comes by the names of its inputs.
func (e *Infer) applyWith(state map[string]tensor.Tensor, given []tensor.Tensor) ([]tensor.Tensor, error) {
	if err := checkOne(given); err != nil {
		return nil, err
	}
	if shape := given[0].Shape(); e.fixedBatch() > 1 && len(shape) == 4 && shape[0] == 1 {
		parts, err := e.applyToBatch(given)
		if err != nil {
			return nil, err
		}
		return parts[0], nil
	}
	var inputs []tensor.Tensor
	for _, port := range e.model.Inputs() {
		x, isState := state[port.Name]
		if !isState {
			x = given[0]
		}
		if e.sizeInput != "" && port.Name == e.sizeInput {
			x = tensor.Astype(sizesOf(given[0]), port.DType)
		}
		if values := e.card.Constants[port.Name]; values != nil {
			x = tensor.Reshape(tensor.FromSlice(values), reshapeTarget(port.Shape)...)
			x = tensor.Astype(x, port.DType)
			if x.Err() != nil {
				return nil, e.cardMismatch("its constant has %d numbers, but the input is %v", len(values), port)
			}
		}
		inputs = append(inputs, x)
	}
	outputs, err := e.model.Run(inputs...)
	if err != nil {
		return nil, err
	}
	for i, port := range e.model.Outputs() {
		outputs[i] = elementTypeOf(port).dequantize(withoutCounts(outputs[i]))
	}
	return outputs, nil
}

// sizesOf returns the width and height of each picture in a batch, as [N,2].
func sizesOf(pictures tensor.Tensor) tensor.Tensor {
	shape := pictures.Shape()
	if len(shape) != 4 {
		return tensor.Tensor(graph.Failf("%v is no batch of pictures", pictures).Handle())
	}
	size := []int64{int64(shape[3]), int64(shape[2])}
	if isChannelsLast := !isChannels(shape[1]); isChannelsLast {
		size = []int64{int64(shape[2]), int64(shape[1])}
	}
	return tensor.BroadcastTo(tensor.FromSlice(size), shape[0], 2)
}

// reshapeTarget leaves the last open size of a shape for Reshape to work out, and gives the others the size 1.
func reshapeTarget(shape []int) []int {
	for i, size := range shape {
		if size == array.Open && slices.Contains(shape[i+1:], array.Open) {
			shape[i] = 1
		}
	}
	return shape
}

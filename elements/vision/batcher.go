package vision

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/pipeline"
)

// A batcher gathers the inputs of all the streams that run one model in one way. It has no thread:
// a batch is run by whoever first needs its outputs.
type batcher struct {
	key     batchKey
	users   int // guarded by batchers
	routine *engine.Routine
	input   array.Type // of one frame
	isFixed bool       // the model takes key.size frames, and no other number
	// whyUnbatched returns why the model must run frame by frame, or nil.
	whyUnbatched func() error
	spare        sync.Pool // of *[]byte

	mu   sync.Mutex
	open *batch
}

type batchKey struct {
	model                    *graph.Model
	device, input, constants string
	threads, size            int
	countsWidth              bool // its inputs are widened lines of text, and each runs alone with its own width
}

// A batch has its own copy of the inputs, so a stream that is aborted spoils nothing for the others.
type batch struct {
	*batcher
	data   *[]byte
	frames int
	width  int              // of its line of text, if the batcher counts that
	closed chan struct{}    // once no more may join
	hosts  []*pipeline.Host // of the elements that wait for that

	ran     sync.Once
	outputs []array.Array
	err     error
}

var batchers = struct {
	sync.Mutex
	byKey map[batchKey]*batcher
}{byKey: map[batchKey]*batcher{}}

var errOwnWidth = errors.New("each widened line of text has a width of its own")

// joinBatcher returns the batcher for an element's inputs of one type. The caller must leave it.
func joinBatcher(e *Infer, input array.Type) *batcher {
	axis, countsWidth := e.countedAxis(input)
	key := batchKey{e.file, e.Device, input.String(), fmt.Sprint(e.card.Constants), e.Threads, e.BatchSize, countsWidth}
	isFixed := e.fixedBatch() > 1
	if isFixed {
		key.size = e.fixedBatch()
	}
	batchers.Lock()
	defer batchers.Unlock()
	b := batchers.byKey[key]
	if b == nil {
		b = &batcher{key: key, input: input, isFixed: isFixed}
		apply := e.apply
		b.whyUnbatched = sync.OnceValue(func() error { return e.whyUnbatched(input) })
		if countsWidth {
			apply = e.applyToLine(axis)
			b.whyUnbatched = func() error { return errOwnWidth }
		}
		b.routine = engine.NewRoutine(onNodes(apply), engine.Options{Device: e.Device, Threads: e.Threads})
		b.spare.New = func() any { return new([]byte) }
		batchers.byKey[key] = b
	}
	b.users++
	return b
}

func (b *batcher) leave() {
	batchers.Lock()
	defer batchers.Unlock()
	b.users--
	if b.users == 0 {
		delete(batchers.byKey, b.key)
	}
}

// onNodes returns a function of tensors in the engine's terms.
func onNodes(apply infer.Func) func([]*graph.Node) ([]*graph.Node, error) {
	return func(nodes []*graph.Node) (results []*graph.Node, err error) {
		var inputs []tensor.Tensor
		for _, n := range nodes {
			inputs = append(inputs, tensor.Tensor(n.Handle()))
		}
		outputs, err := apply(inputs...)
		for _, output := range outputs {
			results = append(results, graph.Handle(output).Node())
		}
		return results, err
	}
}

// run computes the batch. Its transfers are counted for the stream that has asked for it first.
func (b *batch) run(h *pipeline.Host, s buffers.Stream) ([]array.Array, error) {
	input := array.Array{Type: b.input, Data: *b.data}
	if b.frames > 1 {
		input.Shape = slices.Concat([]int{b.frames}, input.Shape[1:])
	}
	inputs := []array.Array{input}
	if b.key.countsWidth {
		inputs = append(inputs, array.Of([]int64{int64(b.width)}))
	}
	var call engine.Call
	outputs, err := b.routine.Run(&call, inputs)
	model.CountTransfers(h, s, call.Transfers)
	return outputs, err
}

func constant(a array.Array) tensor.Tensor { return tensor.Tensor(graph.Const(a).Handle()) }

// submit returns the batch that an input has joined, and its place there. Only a line of text has a width.
func (b *batcher) submit(input []byte, width int, from *pipeline.Host) (joined *batch, place int) {
	alone := b.whyUnbatched() != nil
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = &batch{batcher: b, data: b.spare.Get().(*[]byte), closed: make(chan struct{})}
	}
	joined = b.open
	place = joined.frames
	*joined.data = append((*joined.data)[:place*len(input)], input...)
	joined.hosts = append(joined.hosts, from)
	joined.width = width
	joined.frames++
	if alone || joined.frames == b.key.size {
		joined.seal()
	}
	return joined, place
}

// seal lets no more join, and wakes those who wait. The caller holds mu.
func (b *batch) seal() {
	if b.open != b {
		return
	}
	b.open = nil
	close(b.closed)
	for _, h := range b.hosts {
		h.WakeAt(time.Now())
	}
}

// mostShapes is how many sizes of batch a program keeps compiled.
const mostShapes = 16

// finish runs the batch as it stands, or waits for whoever does. It reports whether this call ran it.
func (b *batch) finish(h *pipeline.Host, s buffers.Stream) (ran bool) {
	b.ran.Do(func() {
		b.mu.Lock()
		b.seal()
		b.mu.Unlock()
		if b.whyUnbatched() == nil {
			b.pad()
		}
		run := func() { b.outputs, b.err = b.run(h, s) }
		if b.key.device == "cpu" || b.key.device == "ort" { // any other has processors of its own
			h.InTurn(s, run)
		} else {
			run()
		}
		b.spare.Put(b.data)
		ran = true
	})
	return ran
}

// pad adds blank frames up to the next of mostShapes evenly spaced sizes, so that no other size is ever compiled.
// With a batch size of 64 those are the multiples of 4, and 9 frames run as 12. A fixed batch has only one size.
func (b *batch) pad() {
	step := (b.key.size + mostShapes - 1) / mostShapes
	if b.isFixed {
		step = b.key.size
	}
	toNextStep := (step - b.frames%step) % step
	padding := min(toNextStep, b.key.size-b.frames)
	*b.data = append(*b.data, make([]byte, padding*b.input.Bytes())...)
	b.frames += padding
}

// outputsAt returns one frame's part of each output, once the batch is finished.
func (b *batch) outputsAt(place int) []tensor.Tensor {
	parts := make([]tensor.Tensor, len(b.outputs))
	for i, part := range b.outputs {
		if b.frames > 1 {
			size := len(part.Data) / b.frames
			part.Shape = slices.Concat([]int{1}, part.Shape[1:])
			part.Data = part.Data[place*size:][:size]
		}
		parts[i] = constant(part)
	}
	return parts
}

//go:build linux

package streams

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

// fill sets every field under a value to something that is not zero, so that a field which is added later is
// tested too.
func fill(v reflect.Value) {
	switch v.Interface().(type) { // not just any value of these is valid
	case json.RawMessage:
		v.SetBytes([]byte("1"))
		return
	case time.Time:
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)))
		return
	case buffers.Run:
		v.Set(reflect.ValueOf(buffers.Run{X: 1, Top: 1, Bottom: 2}))
		return
	case buffers.Parent: // which must not be the object itself
		v.Set(reflect.ValueOf(buffers.Parent{ID: 2, Label: "y", Track: 2}))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func fullResults() (r buffers.Results) {
	fill(reflect.ValueOf(&r).Elem())
	return r
}

func wantResults(t *testing.T, got, want buffers.Results) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// setResults is a filter that calls change on each frame's results.
func setResults(change func(*buffers.Results)) pipeline.Element {
	return &function{func(b *buffers.Buffer, out pipeline.Output) error {
		change(&b.Results)
		return out.Push(b)
	}}
}

func filled() pipeline.Element { return setResults(func(r *buffers.Results) { *r = fullResults() }) }

// keep is a sink that leaves the last frame's results in a variable.
func keep(last *buffers.Results) *journal {
	return &journal{consume: func(b *buffers.Buffer) { *last = b.Results }}
}

// A firstFrameModel changes the results of a stream's first frame, and has that repeated on the others.
type firstFrameModel struct{ change func(*buffers.Results) }

func (*firstFrameModel) NewPick() func(*buffers.Buffer) bool {
	return func(b *buffers.Buffer) bool { return b.Frame == 0 }
}

func (m *firstFrameModel) Trace(t *pipeline.Trace) error {
	t.Result(func(b *buffers.Buffer, _ []tensor.Tensor) error {
		m.change(&b.Results)
		return nil
	}, t.Tensors...)
	return nil
}

func TestEveryFieldOfResultsIsRepeated(t *testing.T) {
	var got buffers.Results
	preprocess := func() pipeline.Element { return &vision.Preprocess{Width: 4, Height: 4, Color: "rgb"} }
	finder := &firstFrameModel{func(r *buffers.Results) { *r = fullResults() }}
	must(t, build(t, pipeline.Chain{&camera{Frames: 2}, preprocess(), finder, keep(&got)}).Run(t.Context()))
	want := fullResults()
	want.Events = nil // they happen once
	wantResults(t, got, want)

	// A second model adds to an object that each frame has already.
	object := fullResults().Detections[0]
	tracker := setResults(func(r *buffers.Results) {
		r.Detections = []buffers.Detection{{Box: object.Box, Track: object.Track}}
	})
	describer := &firstFrameModel{func(r *buffers.Results) { r.Detections[0] = object }}
	must(t, build(t, pipeline.Chain{&camera{Frames: 2}, tracker, preprocess(), describer, keep(&got)}).Run(t.Context()))
	want.Detections[0].ID = 0 // it holds for one frame
	wantResults(t, buffers.Results{Detections: got.Detections}, buffers.Results{Detections: want.Detections})
}

// scribble overwrites all that an element may change in place: each slice, but not what is behind a pointer
// or in a map.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for about, field := range v.Fields() {
			if about.Name != "Sought" && about.Name != "Embedding" { // which are documented as shared
				scribble(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			scribble(v.Index(i))
			v.Index(i).SetZero()
		}
	}
}

func TestEveryFieldOfResultsCrossesATee(t *testing.T) {
	var got buffers.Results
	scribbler := setResults(func(r *buffers.Results) { scribble(reflect.ValueOf(r).Elem()) })
	must(t, build(t,
		pipeline.Chain{&camera{Frames: 1}, filled(), pipeline.Named("t", &core.Tee{}), scribbler, &journal{}},
		pipeline.Chain{pipeline.Ref("t"), keep(&got)},
	).Run(t.Context()))
	wantResults(t, got, fullResults())
}

func TestEveryFieldOfResultsCrossesSharedMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	var got buffers.Results
	writer := start(t.Context(), build(t, pipeline.Chain{&camera{Frames: 1}, filled(), &core.ShmSink{SocketPath: "s"}}))
	must(t, build(t, pipeline.Chain{&core.ShmSrc{SocketPath: "s"}, keep(&got)}).Run(t.Context()))
	must(t, writer())
	wantResults(t, got, fullResults())
}

func TestEveryFieldOfResultsCrossesJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	var got buffers.Results
	must(t, build(t, pipeline.Chain{&camera{Frames: 1}, filled(), &output.JSONSink{Location: "r"}}).Run(t.Context()))
	must(t, build(t, pipeline.Chain{&output.JSONSrc{Location: "r"}, keep(&got)}).Run(t.Context()))
	want := fullResults()
	want.Ignored = nil                       // a line must not report these
	want.Sought = []string{buffers.AnyLabel} // a recording is taken as whole
	want.Detections[0].Sought = nil
	want.Saliency = nil // a line has no grids, but only the segments of a mask
	want.Mask = &buffers.Mask{Summary: want.Mask.Segments()}
	want.Detections[0].Mask = want.Mask
	wantResults(t, got, want)
}

func TestAStreamsEndCrossesSharedMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	out := &journal{}
	p := build(t, pipeline.Chain{openFunnel(), &core.ShmSink{SocketPath: "s"}})
	writer := start(t.Context(), p)
	reader := start(t.Context(), build(t, pipeline.Chain{&core.ShmSrc{SocketPath: "s"}, out}))
	steady := start(t.Context(), branch(t, p, "videotestsrc name=steady is-live=true ! all."))
	eventually(t, "the reader", func() bool { return out.of("steady") != "" })
	must(t, branch(t, p, "camera name=guest frames=2 ! all.").Run(t.Context()))
	eventually(t, "the guest's end", func() bool { return out.of("guest") == whole(2) })
	p.Stop()
	must(t, errors.Join(writer(), steady(), reader()))
}

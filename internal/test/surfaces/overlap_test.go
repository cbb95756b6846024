//go:build linux && cgo

package surfaces

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

// A gpu computes on the CPU, and lets a test stand in the middle of each run.
type gpu struct {
	device.Device
	name   string
	during func(run int) error // the runs are numbered from 0, as they begin
	runs   atomic.Int32
}

var gpus sync.Map // by number

var gpuCount atomic.Int32

func init() {
	device.Register("gpu", device.Kind{
		Memory: []allocator.Requirement{{}, {Domain: allocator.Device}},
		Open: func(number string) (device.Device, error) {
			g, _ := gpus.Load(number)
			return g.(*gpu), nil
		},
	})
}

// newGPU returns its name.
func newGPU(during func(run int) error) string {
	number := strconv.Itoa(int(gpuCount.Add(1)))
	cpu, _ := device.Open("cpu")
	gpus.Store(number, &gpu{Device: cpu[0], name: "gpu:" + number, during: during})
	return "gpu:" + number
}

func (g *gpu) String() string { return g.name }

func (g *gpu) Compile(of graph.Graph, options device.Options) (device.Program, error) {
	p, err := g.Device.Compile(of, options)
	return gpuProgram{p, g}, err
}

type gpuProgram struct {
	device.Program
	*gpu
}

func (gpuProgram) Summary() device.Summary { return device.Summary{IsOnDevice: true} }

func (p gpuProgram) Run(inputs, outputs []array.Array) error {
	if err := p.during(int(p.runs.Add(1)) - 1); err != nil {
		return err
	}
	return p.Program.Run(inputs, outputs)
}

// inPairs has each even run wait until the next has begun. Without overlap it would wait for ever.
func inPairs() func(int) error {
	next := make(chan struct{})
	return func(run int) error {
		if run%2 == 0 {
			<-next
		} else {
			next <- struct{}{}
		}
		return nil
	}
}

func TestAFrameBeginsWhileTheLastIsOnTheDevice(t *testing.T) {
	model := mirror(t)
	frames := noises(10)
	for i := range frames[5:] { // another size is another argument for the same program
		frames[5+i] = noise(buffers.Format{Pixels: buffers.I420, Width: 20 + i, Height: 50}, i)
	}
	want, _ := mustRun(t, frames, model+"cpu ! tensorlog name=x")
	got, _ := mustRun(t, frames, model+newGPU(inPairs())+" ! tensorlog name=x")
	if !reflect.DeepEqual(got.logs, want.logs) {
		t.Errorf("got frames %v, or other tensors", got.logs["x"].frames)
	}
}

func TestAFrameIsHeldUntilTheDeviceIsDone(t *testing.T) {
	for _, isCancelled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c, pushed := &card{}, make(chan struct{})
		b := newBench(map[string][]*buffers.Buffer{"a": c.hold(noises(1))})
		b.afterPush = func(*buffers.Buffer) { close(pushed) }
		var heldMeanwhile int32
		name := newGPU(func(int) error {
			<-pushed
			if isCancelled {
				cancel()
			}
			heldMeanwhile = c.held.Load()
			return nil
		})
		err := b.run(ctx, parse(t, "script name=a ! "+mirror(t)+name+" ! tensorlog name=x"))
		if heldMeanwhile != 1 || c.held.Load() != 0 || errors.Is(err, context.Canceled) != isCancelled {
			t.Errorf("%d surfaces were held during the run, and %d after it: %v", heldMeanwhile, c.held.Load(), err)
		}
	}
}

func TestAResultDoesNotWaitForTheNextFrame(t *testing.T) {
	b, p := newBench(map[string][]*buffers.Buffer{"a": noises(3)}), parse(t, "script name=a ! "+mirror(t)+idleGPU())
	seen := make(chan struct{}, 3)
	b.afterPush = func(*buffers.Buffer) { <-seen }
	frames := 0
	for _, err := range p.Frames(context.WithValue(t.Context(), benchKey{}, b)) {
		if err != nil {
			t.Fatal(err)
		}
		frames++
		seen <- struct{}{}
	}
	if frames != 3 {
		t.Errorf("got %d frames", frames)
	}
}

func idleGPU() string { return newGPU(func(int) error { return nil }) }

// meter returns a detector with one box, whose score is the mean of the picture.
func meter(t *testing.T) string {
	model := onnxtest.New(13).Input("x", array.Float32, 1, 3, 8, 8).
		Initializer("row", array.Of([]int64{1, 1, 3}, 3)).
		Initializer("middle", array.Of([]float32{0.25, 0.25, 0.75, 0.75}, 1, 1, 4)).
		Node("GlobalAveragePool", "x", "means", nil).Node("Reshape", "means,row", "scores", nil).
		Node("Identity", "middle", "boxes", nil).
		Output("scores", array.Float32, 1, 1, 3).Output("boxes", array.Float32, 1, 1, 4)
	return save(t, model.Bytes(), `{"input": {"color": "rgb", "std": 255}, "labels": ["r", "g", "b"], "threshold": 0.1,
		"head": {"type": "boxes", "scores": 0, "boxes": 1}}`)
}

// Streams, files, repeated frames and changes by Set all keep their places among pending frames.
func TestOverlapChangesNoResult(t *testing.T) {
	model, name := meter(t), idleGPU()
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(rapid.IntRange(1, 6), 1, 3).Draw(t, "files")
		interval := rapid.IntRange(1, 3).Draw(t, "interval")
		setAt := rapid.IntRange(0, 10).Draw(t, "frame after which the threshold is set to what it is")
		results := func(device string) map[string][]string {
			frames := map[string][]*buffers.Buffer{}
			for file, count := range files {
				for _, source := range []string{"a", "b"} {
					for _, b := range noises(count) {
						b.File = fmt.Sprint("file", file)
						frames[source] = append(frames[source], b)
					}
				}
			}
			const line = "script name=a ! f. script name=b ! funnel name=f ! preprocess ! " +
				"infer model=%s device=%s inference-interval=%d ! nms name=n"
			p, got, seen := parse(t, fmt.Sprintf(line, model, device, interval)), map[string][]string{}, 0
			for b, err := range p.Frames(context.WithValue(t.Context(), benchKey{}, newBench(frames))) {
				if err != nil {
					t.Fatalf("%v", err)
				}
				got[b.Source] = append(got[b.Source], fmt.Sprint(b.File, b.Frame, b.Flags, b.Detections))
				if seen == setAt {
					_ = p.Set("n", "threshold", "0.1") // the streams may have ended
				}
				seen++
			}
			return got
		}
		if got, want := results(name), results("cpu"); !reflect.DeepEqual(got, want) || len(want) != 2 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRunsThatDependOnEachOtherDoNotOverlap(t *testing.T) {
	summing := onnxtest.New(13).Input("x", array.Float32, 1, 3, 4, 4).Input("before", array.Float32, 1, 3, 4, 4).
		Node("Add", "x,before", "sum", nil).Output("sum", array.Float32, 1, 3, 4, 4)
	path := save(t, summing.Bytes(), `{"input": {"color": "rgb", "std": 1}, "state": {"before": "sum"}}`)
	line := "preprocess ! infer model=" + path + " device=%s ! tensorlog name=x"
	want, _ := mustRun(t, noises(20), fmt.Sprintf(line, "cpu"))
	got, _ := mustRun(t, noises(20), fmt.Sprintf(line, idleGPU()))
	if !reflect.DeepEqual(got.logs, want.logs) {
		t.Error("a frame has missed the state that the one before left")
	}
}

func TestAFailedRunEndsItsStream(t *testing.T) {
	for want, fail := range map[string]func() error{
		"out of resources": func() error { return errors.New("out of resources") },
		"panic: a bug":     func() error { panic("a bug") },
	} {
		name := newGPU(func(run int) error {
			if run == 3 {
				return fail()
			}
			return nil
		})
		one, other := &card{}, &card{}
		b := newBench(map[string][]*buffers.Buffer{"a": one.hold(noises(20)), "b": other.hold(noises(20))})
		line := "script name=a ! f. script name=b ! funnel name=f ! " + mirror(t) + name + " ! tensorlog name=x"
		if err := b.run(t.Context(), parse(t, line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		first, second := len(b.logs["x"].frames["a"]), len(b.logs["x"].frames["b"])
		held := one.held.Load() + other.held.Load()
		if max(first, second) != 20 || min(first, second) > 4 || held != 0 {
			t.Errorf("the streams have given %d and %d frames, and %d are still held", first, second, held)
		}
	}
}

// A frame that left the queue while the device was full could not be replaced by a newer one.
func TestACamerasFramesWaitInTheQueueWhileTheDeviceIsFull(t *testing.T) {
	var p *pipeline.Pipeline
	var taken int64
	isRead := make(chan struct{})
	name := newGPU(func(run int) error {
		if run == 0 {
			for p.Stats().Elements["queue0"].Buffers < 10 {
				time.Sleep(time.Millisecond)
			}
			taken = p.Stats().Elements["run"].Buffers
			close(isRead)
		}
		<-isRead
		return nil
	})
	const camera = "videotestsrc is-live=true num-buffers=12 ! video/x-raw,width=64,height=48,framerate=100/1"
	p = parse(t, camera+" ! preprocess name=run ! infer model="+meter(t)+" device="+name+" ! nms ! fakesink")
	var timeline strings.Builder
	p.Timeline = &timeline
	if err := p.Run(t.Context()); err != nil || taken > 2 {
		t.Errorf("%d frames had left the queue: %v", taken, err)
	}
	text := timeline.String()
	if !strings.Contains(text, "the device of run") || !strings.Contains(text, "run to nms0") {
		t.Errorf("the timeline is %s", text)
	}
}

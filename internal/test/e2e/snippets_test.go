//go:build linux && cgo

package e2e

import (
	"context"
	"fmt"
	"image"
	"log"
	"testing"

	_ "github.com/weft/weft/elements/all"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// These are the manual's snippets that no example has.

func enterFurnished(t *testing.T) (desk, context.Context) {
	d := desk{t, t.TempDir()}
	d.furnish()
	t.Chdir(d.folder)
	ctx, cancel := context.WithTimeout(t.Context(), hangTime)
	t.Cleanup(cancel)
	return d, ctx
}

func TestSnippetOfABranch(t *testing.T) {
	d, ctx := enterFurnished(t)
	url, ended := testenv.StartMediaMTX(t, d.path("clip.mp4")).URL, make(chan error)

	const line = "funnel name=all open=true ! preprocess ! infer name=model ! nms ! jsonsink location=results.jsonl"
	p, err := pipeline.Parse(line)
	d.must(err)
	go func() { ended <- p.Run(ctx) }()
	yard, err := p.Branch("rtspsrc name=yard location=" + pipeline.Quote(url) + " ! decodebin ! all.")
	d.must(err)
	go func() { log.Println(yard.Run(ctx)) }()
	(&process{desk: d}).until("a result", func() bool { return p.Stats().Frames > 0 || ctx.Err() != nil })
	err = p.Set("model", "model", "my.onnx")
	yard.Stop()
	p.Stop()
	d.must(err)
	d.must(<-ended)
	d.wantIn(d.read("results.jsonl"), `"source":"yard"`)
}

func TestSnippetOfYourOwnFrames(t *testing.T) {
	d, ctx := enterFurnished(t)
	pictures := map[string]image.Image{"night": image.NewGray(image.Rect(0, 0, 8, 8))}

	in := &core.AppSrc{}
	p, err := pipeline.New(pipeline.Chain{in, &vision.Preprocess{}, &vision.Infer{}, &vision.NMS{}})
	d.must(err)
	go func() {
		defer in.End()
		for name, picture := range pictures {
			if in.Push(ctx, picture, name) != nil {
				return // the loop below gets the cause
			}
		}
	}()
	for frame, err := range p.Frames(ctx) {
		d.must(err)
		fmt.Println(frame.Value, frame.Detections)
	}
	if frames := p.Stats().Frames; frames != 1 {
		t.Errorf("%d frames came out, want 1", frames)
	}
}

func TestSnippetOfAModel(t *testing.T) {
	d, _ := enterFurnished(t)
	d.write("model.onnx", d.read("classifier.onnx"))
	pixels := make([]float32, 3*224*224)

	model, err := infer.Load("model.onnx", infer.Threads(2))
	d.must(err)
	outputs, err := model.Run(tensor.FromSlice(pixels, 1, 3, 224, 224))
	d.must(err)
	scores, err := tensor.ToSlice[float32](nn.Softmax(outputs[0], -1))
	d.wantIn(fmt.Sprintf("%.2f %v", scores, err), "[0.33 0.33 0.33] <nil>")
}

func TestSnippetOfAWebcamLinks(t *testing.T) {
	name := "my clip.mp4"
	p, err := pipeline.New(pipeline.Chain{
		&gst.Source{Line: "v4l2src device=/dev/video0"},
		&vision.VideoScale{},
		&gst.Sink{Line: "x264enc ! mp4mux ! filesink location=" + pipeline.Quote(name)},
	})
	d := newDesk(t)
	d.must(err)
	d.wantIn(p.Plan().String(), "videoscale0")
}

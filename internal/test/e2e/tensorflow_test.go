//go:build linux && cgo

package e2e

import (
	"fmt"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
	"github.com/weft/weft/internal/test/testenv"
)

func TestCheckPassesForFrozenGraphs(t *testing.T) {
	d := newDesk(t)
	for name, verdicts := range map[string][]string{
		"FSRCNN_x2":                  {"ok output_0 NCHW_output"},
		"opencv_face_detector_uint8": {"ok output_0 mbox_loc", "ok output_1 mbox_conf_flatten"},
	} {
		model, tensors := testenv.Shared(t, "zoo/"+name+".pb"), testenv.Shared(t, "zoo/tensors/"+name)
		d.command("pipe-model check", model, tensors).exits(0).prints(verdicts...)
	}
}

// writeFrozenDetector writes frozen.pb, an SSD of one anchor between two loops. It declares no shapes.
// Its scores are the picture's mean red, green and blue.
func (d desk) writeFrozenDetector() {
	floats := tftest.Attributes{"T": array.Float32}
	d.write("frozen.pb", string(tftest.Graph{}.
		Placeholder("image_tensor", array.Uint8).
		Node("pre/loop", "While", "image_tensor", nil).
		Node("pre/scaled", "Identity", "pre/loop", floats).
		Const("pixels", array.Of([]int32{1, 2}, 2)).
		Node("net/flat_scores", "Mean", "pre/scaled,pixels", floats).
		Const("one", array.Of([]int32{1})).
		Node("net/scores", "ExpandDims", "net/flat_scores,one", floats).
		Const("net/flat_boxes", row(0, 0, 0, 0)).
		Const("net/boxes", array.Of([]float32{0, 0, 0, 0}, 1, 1, 1, 4)).
		Node("detections", "While", "net/boxes,net/scores", nil)))
}

const frozenCard = `{
	"inputs": ["pre/scaled"], "outputs": [%s],
	"input": {"width": 32, "height": 32, "color": "rgb", "std": 255},
	"head": {
		"type": "ssd", "boxes": 0, "scores": 1,
		"variance": [0.1, 0.2], "anchors": [{"grid": [1, 1], "sizes": [[16, 16]]}]
	},
	"labels": ["red", "green", "blue"], "threshold": 0.8
}`

func TestACardCutsAFrozenGraph(t *testing.T) {
	d := newDesk(t)
	d.writeFrozenDetector()
	d.writeClip()
	d.write("rows.json", fmt.Sprintf(frozenCard, `"net/boxes", "net/scores:0"`))
	d.write("flat.json", fmt.Sprintf(frozenCard, `"net/flat_boxes", "net/flat_scores"`))
	d.write("typo.json", fmt.Sprintf(frozenCard, `"net/boxes", "net/score"`))
	const line = "pipe-launch filesrc location=clip.mp4 ! decodebin ! preprocess ! " +
		"infer model=frozen.pb %s ! nms ! jsonsink"
	for _, card := range []string{"card=rows.json", "card=flat.json"} {
		printed := d.command(fmt.Sprintf(line, card)).exits(0).stdout.String()
		d.wantColours(printed, clipFrames)
		middle := buffers.Box{X: 40, Y: 30, Width: 80, Height: 60}
		if box := d.results(printed)[0].Detections[0].Box; box != middle {
			t.Errorf("with %s the box is %v, want %v", card, box, middle)
		}
	}
	d.command(fmt.Sprintf(line, "card=typo.json")).exits(1, `did you mean "net/scores"?`)
	d.command(fmt.Sprintf(line, "")).exits(1, `"pre/loop" (While): control flow is not supported`, "tf2onnx")
}

func TestFlagsCutAFrozenGraph(t *testing.T) {
	d := newDesk(t)
	d.writeFrozenDetector()
	d.writeArray("case/pre_scaled.npy", array.Of([]float32{1, 2, 3, 3, 4, 5}, 1, 1, 2, 3))
	d.writeArray("case/net_flat_scores.npy", row(2, 3, 4))
	d.command("pipe-model info frozen.pb").exits(0).prints("TensorFlow GraphDef", "Unsupported: While")
	d.command("pipe-model check frozen.pb case --inputs pre/scaled --outputs net/flat_scores:0").exits(0).
		prints("ok output_0 net/flat_scores:0 float32[1,3]")
	d.command("pipe-model check frozen.pb case --inputs pre/scaled --outputs net/flat_scores,net/scores").
		exits(1, "has no output_1.npy", "net_scores.npy")

	d.write("frozen.json", fmt.Sprintf(frozenCard, `"net/boxes", "net/scores"`))
	d.command("pipe-model run frozen.pb case out").exits(0).prints("output_1.npy net/scores float32[1,1,3]")
	d.command("pipe-model check frozen.pb case --outputs net/flat_scores").exits(0).prints("ok output_0")
	d.write("frozen.json", `{"output": []}`)
	d.command("pipe-model info frozen.pb").exits(1, "frozen.json", `did you mean "outputs"?`)
}

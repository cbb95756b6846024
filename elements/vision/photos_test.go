//go:build cgo

package vision_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// inPhoto returns the detections that jsonsink writes for a photo, after the given elements.
func inPhoto(t *testing.T, photo, elements string) []buffers.Detection {
	t.Helper()
	results := filepath.Join(t.TempDir(), "results.jsonl")
	source := "filesrc location=" + pipeline.Quote(testenv.Shared(t, "media/images/"+photo))
	if err := parse(
		t,
		source+" ! decodebin ! "+elements+" ! jsonsink location="+pipeline.Quote(results),
	).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	var line struct{ Detections []buffers.Detection }
	if err := json.Unmarshal(read(t, results), &line); err != nil || len(line.Detections) == 0 {
		t.Fatalf("got %s, %v", read(t, results), err)
	}
	return line.Detections
}

func TestQuantisedDetector(t *testing.T) {
	model := testenv.Shared(t, "models/ssd_mobilenet_v1_coco_uint8.tflite")
	bare := write(t, filepath.Join(t.TempDir(), "bare.tflite"), read(t, model))
	for photo, label := range map[string]string{"astronaut.png": "person", "chelsea.png": "cat"} {
		want := inPhoto(t, photo, "preprocess ! infer model="+pipeline.Quote(model)+" ! nms")[:1]
		if want[0].Label != label {
			t.Errorf("%s shows %v", photo, want)
		}
		// The model's input has the scale 1/128 and the zero 128, so this normalisation quantises to the bytes.
		for _, preprocess := range []string{"preprocess", "preprocess mean=128 std=128"} {
			got := inPhoto(t, photo, preprocess+" ! infer model="+pipeline.Quote(bare)+" ! nms")[0]
			if got.Label != label || max(got.Score-want[0].Score, want[0].Score-got.Score) > 0.02 ||
				overlap(got.Box, want[0].Box) < 0.95 {
				t.Errorf("%s, with no card and %s: got %v, want %v", photo, preprocess, got, want)
			}
		}
	}
}

func TestQuantisedOutputsAreReal(t *testing.T) {
	photo, model := testenv.Shared(t, "media/images/chelsea.png"), testenv.Shared(t, "models/mobilenet_v2_int8.tflite")
	total := 0.0
	each(
		t,
		parse(
			t,
			"filesrc location="+pipeline.Quote(
				photo,
			)+" ! decodebin ! preprocess ! infer model="+pipeline.Quote(
				model,
			)+" ! appsink tensors=true",
		),
		func(b *buffers.Buffer) {
			for _, p := range valuesOf(t, b.Tensors[0]) {
				total += p
			}
		},
	)
	if total < 0.8 || total > 1.1 {
		t.Errorf("the classes' probabilities add up to %v", total)
	}
}

func TestKeypointsOfAFace(t *testing.T) {
	model := pipeline.Quote(testenv.Shared(t, "models/yunet_n_dynamic.onnx"))
	for _, photo := range []string{"astronaut.png", "hopper_orientation_6.jpg"} {
		face := inPhoto(t, photo, "preprocess ! infer model="+model+" ! nms")[0]
		if len(face.Keypoints) != 5 {
			t.Fatalf("%s: got %v", photo, face)
		}
		for _, p := range face.Keypoints {
			if b := face.Box; p.X < b.X || p.X > b.X+b.Width || p.Y < b.Y || p.Y > b.Y+b.Height {
				t.Errorf("%s: %v is outside %v", photo, p, b)
			}
		}
		if eye, nose, mouth := face.Keypoints[0], face.Keypoints[2], face.Keypoints[4]; eye.Y > nose.Y ||
			nose.Y > mouth.Y ||
			eye.X > mouth.X {
			t.Errorf("%s: %v is no upright face", photo, face.Keypoints)
		}
	}
}

func TestSaliencyOfRealModelsGathersOnTheFace(t *testing.T) {
	if isSlowBuild() {
		t.Skip("the gradients of real models are slow in this build")
	}
	for _, c := range []struct {
		photo, model, reader string
		face                 buffers.Box // in fractions of the photo; model-labelled
	}{
		{
			"hopper_orientation_6.jpg", "ultraface_rfb320.onnx", "nms",
			buffers.Box{X: 0.3, Y: 0.15, Width: 0.4, Height: 0.5},
		},
		{"chelsea.png", "mobilenet_v2_int8.tflite", "classify", buffers.Box{X: 0.3, Y: 0.25, Width: 0.5, Height: 0.65}},
	} {
		photo, model := pipeline.Quote(
			testenv.Shared(t, "media/images/"+c.photo),
		), pipeline.Quote(
			testenv.Shared(t, "models/"+c.model),
		)
		var share float64
		each(
			t,
			parse(
				t,
				"filesrc location="+photo+" ! decodebin ! preprocess ! infer model="+model+" ! "+c.reader+" ! saliency",
			),
			func(b *buffers.Buffer) {
				width, height := b.Format.Upright()
				w, h := float32(width), float32(height)
				share, _ = hotSpot(
					b,
					buffers.Box{X: c.face.X * w, Y: c.face.Y * h, Width: c.face.Width * w, Height: c.face.Height * h},
				)
			},
		)
		even := float64(c.face.Width * c.face.Height)
		t.Logf(
			"%s: %.2f of the heat is on the face, which is %.2f of the photo",
			c.model,
			share,
			even,
		)
		if share < 1.5*even {
			t.Fail()
		}
	}
}

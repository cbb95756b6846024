package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// backbone saves a model that applies one operator to the picture.
func backbone(t *testing.T, name, operator string, side int) {
	m := onnxtest.New(13).
		Input("x", array.Float32, 1, 3, 8, 8).
		Node(operator, "x", "y", nil).
		Output("y", array.Float32, 1, 3, side, side)
	write(t, name+".onnx", m.Bytes())
	write(t, name+".json", []byte(`{"input": {"color": "rgb", "std": 1}}`))
}

// photograph saves a grey picture for each level, with a tint that is slight beside the difference between them.
func photograph(t *testing.T, folder string, levels ...byte) {
	for channel, tint := range []string{"red", "green", "blue"} {
		for _, level := range levels {
			pixel := []byte{level, level, level, 255}
			pixel[channel] += 40
			var file bytes.Buffer
			picture := &image.RGBA{Pix: slices.Repeat(pixel, 16*16), Stride: 4 * 16, Rect: image.Rect(0, 0, 16, 16)}
			if err := png.Encode(&file, picture); err != nil {
				t.Fatal(err)
			}
			write(t, fmt.Sprintf("%s/%s/%d.png", folder, tint, level), file.Bytes())
		}
	}
}

func TestASavedHeadClassifiesPhotosThatItHasNotSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	backbone(t, "means", "GlobalAveragePool", 1)
	backbone(t, "pixels", "Relu", 8)
	photograph(t, "seen", 40, 90, 140, 190)
	photograph(t, "unseen", 60, 170)
	if err := run(t.Context(), "train", "means.onnx", "seen/*/*.png", "tints"); err != nil {
		t.Fatal(err)
	}

	const line = "multifilesrc location=unseen/*/*.png ! decodebin ! preprocess" +
		" ! infer model=%s.onnx ! head location=%s"
	p, err := pipeline.Parse(fmt.Sprintf(line, "means", "tints"))
	if err != nil {
		t.Fatal(err)
	}
	right := 0
	for frame, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		c := frame.Classes
		if len(c) == 1 && c[0].Label == filepath.Base(filepath.Dir(frame.File)) && c[0].Score > 0.8 {
			right++
		} else {
			t.Errorf("%s: got %v", frame.File, c)
		}
	}
	if right != 6 {
		t.Errorf("%d of 6 are right", right)
	}

	for want, args := range map[string][]string{
		"at least two folders":      {"train", "means.onnx", "seen/red/*.png", "reds"},
		"not trained on this model": {"launch", fmt.Sprintf(line, "pixels", "tints") + " ! fakesink"},
		"labels.json":               {"launch", fmt.Sprintf(line, "means", "absent") + " ! fakesink"},
	} {
		if err := run(t.Context(), args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", args, err, want)
		}
	}
}

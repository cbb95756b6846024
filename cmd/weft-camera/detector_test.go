package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
)

func TestEachDefaultDetectorRunsWithItsClasses(t *testing.T) {
	objects, isCached := models.Cached(models.Default)
	if !isCached {
		testenv.Missing(t, "the default model")
	}
	yolox := testenv.Shared(t, "zoo/yolox_nano_megvii.onnx")
	clip := street(t, "1")
	cache := t.TempDir()
	t.Setenv("WEFT_CACHE", cache)
	folder := filepath.Join(cache, "models")
	for _, err := range []error{
		os.Mkdir(folder, 0o700),
		os.Symlink(objects, filepath.Join(folder, "objects.tflite")),
		os.Symlink(yolox, filepath.Join(folder, "yolox-nano.onnx")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	for model, class := range map[string]string{defaultModel: "truck", "objects": "vehicle"} {
		o := optionsFor(t, clip)
		o.model = model
		chosen := &app{options: o}
		if err := chosen.chooseDetector(t.Context()); err != nil || !slices.Contains(chosen.classes, class) {
			t.Errorf("%s has the classes %q: %v", model, chosen.classes, err)
		}
		r := launch(t, o)
		r.await("a person", func() bool { return len(get[event](r, "events?limit=1")) > 0 })
		r.stop()
	}
}

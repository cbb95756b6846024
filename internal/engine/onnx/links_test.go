package onnx_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

func TestExternalDataBehindLinks(t *testing.T) {
	const (
		farLink = "too far from the model's folder"
		farName = "not a name inside the model's folder"
	)
	// The model is in cache/snapshots/main/onnx, and is itself a link into cache/blobs.
	for name, c := range map[string]struct{ file, link, target, location, refusal string }{
		"Hugging Face":        {"cache/blobs/9f", "data", "../../../blobs/9f", "data", ""},
		"a sibling":           {"cache/snapshots/main/store/w", "data", "../store/w", "data", ""},
		"a linked folder":     {"cache/snapshots/main/store/w", "data", "../store", "data/w", ""},
		"a hidden sibling":    {"cache/snapshots/main/.ssh/key", "data", "../.ssh/key", "data", farLink},
		"a far folder":        {"private/key", "data", "../../../../private/key", "data", farLink},
		"a name that leaves":  {"cache/blobs/9f", "data", "../../../blobs/9f", "../../../blobs/9f", farName},
		"a name in a sibling": {"cache/snapshots/main/store/w", "data", "../store", "../store/w", farName},
		"dots after a link":   {"cache/snapshots/main/store/w", "data", "../store", "data/../store/w", "store"},
		"a loop":              {"cache/blobs/9f", "data", "data", "data", "links"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			t.Chdir(root)
			const folder = "cache/snapshots/main/onnx/"
			file := onnxtest.New(13).External("w", count(2).Type, c.location, 0).Output("w", array.Invalid).Bytes()
			save(t, "cache/blobs/1a", file)
			save(t, c.file, count(2).Data)
			save(t, folder+"config.json", nil)
			for link, target := range map[string]string{"model.onnx": "../../../blobs/1a", c.link: c.target} {
				if err := os.Symlink(target, folder+link); err != nil {
					t.Skip(err)
				}
			}

			model, err := engine.Load(filepath.Join(root, folder, "model.onnx"))
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %v, want %q", err, c.refusal)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if out, err := model.Trace(nil); err != nil || compare(out[0], graph.Const(count(2))) != nil {
				t.Errorf("got %v, %v", out, err)
			}
		})
	}
}

func save(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

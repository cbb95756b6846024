package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
)

func writeFile(t *testing.T, name string, contents []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, contents, 0o644))(t)
	return path
}

// negations starts with a node of 60 bytes, so that its first two bytes are those of a web page: "\n<".
var negations = tftest.Graph{}.
	Placeholder(strings.Repeat("x", 32), array.Float32).
	Node("once", "Neg", strings.Repeat("x", 32), tftest.Attributes{"T": array.Float32}).
	Node("twice", "Neg", "once", nil)

func TestLoadGoesByContents(t *testing.T) {
	if !strings.HasPrefix(string(negations), "\n<") {
		t.Fatalf("the graph starts with %q", negations[:2])
	}
	for path, want := range map[string]string{
		writeFile(t, "model.pb", scaleModel(2)): "ONNX",
		writeFile(t, "model.onnx", negations):   "TensorFlow",
	} {
		if format := must(Load(path))(t).Format; !strings.HasPrefix(format, want) {
			t.Errorf("%s is %s, want %s", path, format, want)
		}
	}
}

func TestOnlyEqualCutsShareAModel(t *testing.T) {
	path := writeFile(t, "model.pb", negations)
	once := []string{"once"}
	var models []*graph.Model
	for _, cut := range []graph.Cut{{}, {Inputs: once}, {Outputs: once}} {
		m := must(LoadCut(path, cut))(t)
		if slices.Contains(models, m) || m != must(LoadCut(path, cut))(t) {
			t.Errorf("the model for %v is shared with another cut, or not with the same", cut)
		}
		models = append(models, m)
	}
}

func TestLoadRefusesWhatIsNoFrozenGraph(t *testing.T) {
	metaGraph := tftest.Bytes(2, negations)
	saved := writeFile(t, "saved_model.pb", slices.Concat(tftest.Int(1, 1), tftest.Bytes(2, metaGraph)))
	for path, want := range map[string]string{
		saved:               "python -m tf2onnx.convert --saved-model",
		filepath.Dir(saved): "python -m tf2onnx.convert --saved-model",
		writeFile(t, "text.pb", []byte("node {\n")): "written as text (.pbtxt)",
		writeFile(t, "model.onnx", scaleModel(2)):   "can be named only in a TensorFlow graph, and this is ONNX",
	} {
		_, err := LoadCut(path, graph.Cut{Outputs: []string{"y"}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the path", err, want)
		}
	}
}

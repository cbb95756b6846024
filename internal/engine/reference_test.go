package engine_test

import (
	_ "embed"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/tensorflow"
	"github.com/weft/weft/internal/engine/tflite"
	"github.com/weft/weft/internal/test/testenv"
)

//go:generate go test -run TestOperatorListIsCurrent -update

var update = flag.Bool("update", false, "write docs/operators.md")

func TestOperatorListIsCurrent(t *testing.T) {
	path, want := filepath.Join(testenv.Root(), "docs", "operators.md"), operatorList()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Error("docs/operators.md is stale; run: go generate ./internal/engine")
	}
}

//go:embed testdata/operators_preface.txt
var preface string

func operatorList() string {
	sections := map[string][]string{"TFLite": tflite.Operators(), "TensorFlow": tensorflow.Operators()}
	for _, name := range onnx.Operators() {
		title := "ONNX"
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			title, name = "ONNX, domain "+name[:dot], name[dot+1:]
		}
		sections[title] = append(sections[title], name)
	}
	var text strings.Builder
	text.WriteString(preface)
	for _, title := range slices.Sorted(maps.Keys(sections)) {
		var lines []string
		for names := range slices.Chunk(sections[title], 6) {
			lines = append(lines, "`"+strings.Join(names, "`, `")+"`")
		}
		fmt.Fprintf(&text, "\n## %s\n\n%d operators:\n\n%s\n", title, len(sections[title]), strings.Join(lines, ",\n"))
	}
	return text.String()
}

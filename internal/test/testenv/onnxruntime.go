package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// ONNXRuntime points the ort device at the library that "make test" has installed, unless $ONNXRUNTIME_LIB names one.
// Without either the test is skipped, or in CI fails.
func ONNXRuntime(t testing.TB) {
	t.Helper()
	if os.Getenv("ONNXRUNTIME_LIB") != "" {
		return
	}
	found, _ := filepath.Glob(filepath.Join(cache, "tools", "onnxruntime-cpp", "lib", "libonnxruntime.*"))
	if found == nil {
		Missing(t, "ONNX Runtime")
	}
	t.Setenv("ONNXRUNTIME_LIB", found[0])
}

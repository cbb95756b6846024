package onnx_test

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/onnx"
)

// An IR version, then the property "task": "detect".
const withProperty = "\x08\x08" + "\x72\x0e" + "\x0a\x04task" + "\x12\x06detect"

func TestMetadata(t *testing.T) {
	m, err := onnx.Metadata([]byte(withProperty))
	if err != nil || !maps.Equal(m.Properties, map[string]string{"task": "detect"}) {
		t.Errorf("got %v, %v", m, err)
	}
	_, err = onnx.Metadata(bytes.Repeat([]byte(withProperty), 300_000))
	if err == nil || !strings.Contains(err.Error(), `"card" limit`) {
		t.Errorf("got %v for endless properties", err)
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add([]byte(withProperty))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _ := onnx.Metadata(data)
		for key, value := range m.Properties {
			if !bytes.Contains(data, []byte(key)) || !bytes.Contains(data, []byte(value)) {
				t.Errorf("%q: %q is not in the file", key, value)
			}
		}
	})
}

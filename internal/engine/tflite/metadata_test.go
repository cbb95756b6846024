package tflite

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/limit"
)

func finished(root fields, identifier string) []byte {
	b := flatbuffers.NewBuilder(0)
	b.FinishWithFileIdentifier(root.write(b), []byte(identifier))
	return b.FinishedBytes()
}

// describedFile returns a file with nothing but the metadata of a detector.
func describedFile(identifier string) []byte {
	union := func(kind int, value fields) fields { return fields{0: kind, 1: value} }
	floats := func(v float32) []int { return []int{int(math.Float32bits(v))} }
	input := fields{
		0: []byte("image"),
		3: union(2, fields{0: 1, 1: fields{0: 64, 1: 32}}),
		4: []fields{union(1, fields{0: floats(127.5), 1: floats(0.1)})},
	}
	outputs := []fields{
		{0: []byte("location"), 3: union(3, fields{0: []int{1, 0, 3, 2}, 1: 1, 2: 1})},
		{6: []fields{{0: []byte("readme"), 2: 1}, {0: []byte("en"), 2: 3}, {0: []byte("fr"), 2: 3}}},
		{4: []fields{union(2, fields{}), union(3, fields{0: 0.3})}},
	}
	metadata := finished(fields{3: []fields{{2: []fields{input}, 3: outputs}}}, identifier)
	return finished(
		fields{4: []fields{{}, {0: metadata}}, 6: []fields{{0: []byte("other")}, {0: []byte("TFLITE_METADATA"), 1: 1}}},
		"TFL3",
	)
}

// withPacked appends a zip as Python does, with offsets from the start of the whole file.
func withPacked(model []byte, texts ...string) []byte {
	whole := bytes.NewBuffer(slices.Clone(model))
	archive := zip.NewWriter(whole)
	archive.SetOffset(int64(len(model)))
	for _, text := range texts {
		file, _ := archive.Create("en")
		_, _ = io.WriteString(file, text)
	}
	_ = archive.Close()
	return whole.Bytes()
}

func TestMetadata(t *testing.T) {
	want := graph.Metadata{
		Inputs: []graph.Meaning{
			{Name: "image", Color: "rgb", Width: 64, Height: 32, Mean: []float64{127.5}, Std: []float64{0.1}},
		},
		Outputs: []graph.Meaning{
			{
				Name:     "location",
				Edges:    []int{1, 0, 3, 2},
				InPixels: true,
			},
			{Labels: "en"},
			{Calibrated: true, Threshold: new(0.3)},
		},
		Files: []graph.File{{Name: "en", Text: "cat\ndog"}},
	}
	for _, weights := range []int64{0, 2 * limit.Card.Max} {
		file := withPacked(append(describedFile("M001"), make([]byte, weights)...), "cat\ndog")
		if got, err := Metadata(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("after %d bytes, got %+v, %v", weights, got, err)
		}
	}
}

func TestBadMetadata(t *testing.T) {
	half := strings.Repeat("\n", int(limit.Card.Max/2))
	for want, file := range map[string][]byte{
		"unknown version": describedFile("M002"),
		"truncated":       describedFile("M001")[:40],
		`"card" limit`:    withPacked(describedFile("M001"), half, half),
	} {
		if _, err := Metadata(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add(withPacked(describedFile("M001"), "cat\ndog"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _ := Metadata(data)
		size := 0
		for _, file := range m.Files {
			size += len(file.Text)
		}
		if err := limit.Card.Check(int64(size)); err != nil {
			t.Error(err)
		}
	})
}

package tflite

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/limit"
)

// Metadata returns what a file says of its inputs and outputs, and the files that are packed after it.
// Field numbers are those of tflite-support's metadata_schema.fbs.
func Metadata(data []byte) (m graph.Metadata, err error) {
	const subgraphs = 3          // ModelMetadata
	const inputs, outputs = 2, 3 // SubGraphMetadata

	m.Files, err = packedFiles(data)
	if err != nil {
		return m, fmt.Errorf("its packed files: %w", err)
	}
	data, err = metadataBuffer(data)
	if err != nil || data == nil {
		return m, err
	}
	f := newFile(data)
	f.budget = min(f.budget, mostMetadataEntries)
	if all := f.tableAt(f.follow(0)).tables(subgraphs); len(all) > 0 {
		m.Inputs, m.Outputs = meanings(all[0].tables(inputs)), meanings(all[0].tables(outputs))
	}
	return m, f.err
}

// mostMetadataEntries keeps what the lists unfold to within about the size of the largest card.
const mostMetadataEntries = 1 << 16

// metadataBuffer finds the second flatbuffer, which is one of the model's buffers.
func metadataBuffer(data []byte) ([]byte, error) {
	const buffers, metadata = 4, 6 // Model
	const name, buffer = 0, 1      // Metadata

	f := newFile(data)
	if !f.holds(0, flatbuffers.SizeUOffsetT) {
		return nil, f.err
	}
	model := f.tableAt(f.follow(0))
	for _, entry := range model.tables(metadata) {
		if entry.text(name) != "TFLITE_METADATA" {
			continue
		}
		var found []byte
		if all, i := model.tables(buffers), entry.int(buffer); i >= 0 && i < len(all) {
			found = readBuffer(all[i])
		}
		if len(found) < 8 || string(found[4:8]) != "M001" {
			f.failf("TFLITE_METADATA is damaged, or of an unknown version")
		}
		if f.err != nil {
			return nil, f.err
		}
		return found, limit.Card.Check(int64(len(found)))
	}
	return nil, f.err
}

func meanings(tensors []table) []graph.Meaning {
	const name, content, processUnits, associatedFiles = 0, 3, 4, 6 // TensorMetadata
	const fileName, fileType = 0, 2                                 // AssociatedFile
	const axisLabels, valueLabels = 2, 3                            // AssociatedFileType

	all := make([]graph.Meaning, len(tensors))
	for i, t := range tensors {
		m := &all[i]
		m.Name = t.text(name)
		readContent(m, t.table(content))
		for _, unit := range t.tables(processUnits) {
			readProcessUnit(m, unit)
		}
		for _, file := range t.tables(associatedFiles) {
			if kind := file.enum(fileType); kind == axisLabels || kind == valueLabels {
				m.Labels = cmp.Or(m.Labels, file.text(fileName)) // the later ones are translations
			}
		}
	}
	return all
}

// A union takes two fields: its kind, then its table.
const unionKind, unionValue = 0, 1

func readContent(m *graph.Meaning, content table) {
	const image, boundingBox, audio = 2, 3, 4   // ContentProperties
	const colorSpace, defaultSize = 0, 1        // ImageProperties
	const width, height = 0, 1                  // ImageSize
	const index, boxType, coordinates = 0, 1, 2 // BoundingBoxProperties
	const sampleRate, channels = 0, 1           // AudioProperties
	const boundaries, pixel = 1, 1              // BoundingBoxType, CoordinateType

	switch t := content.table(unionValue); content.enum(unionKind) {
	case image:
		m.Color = map[int]string{1: "rgb", 2: "gray"}[t.enum(colorSpace)]
		m.Width, m.Height = t.table(defaultSize).int(width), t.table(defaultSize).int(height)
	case audio:
		m.Rate, m.Channels = t.int(sampleRate), t.int(channels)
	case boundingBox:
		if t.enum(boxType) != boundaries {
			return
		}
		m.Edges = t.ints(index)
		m.InPixels = t.enum(coordinates) == pixel
		if m.Edges == nil {
			m.Edges = []int{0, 1, 2, 3}
		}
	}
}

func readProcessUnit(m *graph.Meaning, unit table) {
	const normalization, calibration, thresholding = 1, 2, 3 // ProcessUnitOptions
	const mean, std, threshold = 0, 1, 0

	t := unit.table(unionValue)
	decimalAt := func(at int) float64 { return shortestDecimal(float64(flatbuffers.GetFloat32(t.data[at:]))) }
	decimals := func(number int) []float64 { return list(t, number, 4, decimalAt) }
	switch unit.enum(unionKind) {
	case normalization:
		m.Mean, m.Std = decimals(mean), decimals(std)
	case calibration:
		m.Calibrated = true
	case thresholding:
		m.Threshold = new(shortestDecimal(t.float(threshold)))
	}
}

// shortestDecimal gives a float32 as its author wrote it: 0.3, not 0.30000001192092896.
func shortestDecimal(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
	return v
}

// packedFiles unpacks the zip that may follow the flatbuffer. Together, the files are held to the size of a card.
func packedFiles(data []byte) ([]graph.File, error) {
	tail := data[max(len(data)-int(limit.Card.Max), 0):] // bounds the zip's directory too
	archive, err := zip.NewReader(bytes.NewReader(tail), int64(len(tail)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, nil
	}
	var files []graph.File
	var size int64
	for _, packed := range archive.File {
		// The packed bytes count too, as entries can overlap. The reader fails past either declared size.
		size += int64(min(max(packed.UncompressedSize64, packed.CompressedSize64), math.MaxInt64/2)) + inflaterSize
		if err := limit.Card.Check(size); err != nil {
			return nil, err
		}
		text, err := inflate(packed)
		if err != nil {
			return nil, fmt.Errorf("%.80q: %w", packed.Name, err)
		}
		files = append(files, graph.File{Name: packed.Name, Text: string(text)})
	}
	return files, nil
}

// inflaterSize is about what it costs to open an entry, however small.
const inflaterSize = 4 << 10

func inflate(packed *zip.File) ([]byte, error) {
	r, err := packed.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/wire"
	"github.com/weft/weft/internal/limit"
)

// externalData reads the tensors that a model keeps in other files, whose names must be inside its folder.
type externalData struct {
	folder string
	total  int64    // bytes so far, the model's own included
	files  []string // that have been read
}

func (e *externalData) read(t array.Type, place map[string]string) (array.Array, error) {
	if e == nil || e.folder == "" {
		return array.Array{}, errors.New("its data is in another file, but there is no folder to look in")
	}
	offset, err := strconv.ParseInt(cmp.Or(place["offset"], "0"), 10, 64)
	if err != nil || offset < 0 {
		return array.Array{}, fmt.Errorf("its data cannot be at the offset %q", place["offset"])
	}
	if length := place["length"]; length != "" && length != strconv.Itoa(t.Bytes()) {
		return array.Array{}, fmt.Errorf("%v needs %d bytes, not %q", t, t.Bytes(), length)
	}
	if err := e.count(t); err != nil {
		return array.Array{}, err
	}
	name := filepath.FromSlash(place["location"])
	if path := filepath.Join(e.folder, name); !slices.Contains(e.files, path) {
		e.files = append(e.files, path)
	}
	data, err := readInside(e.folder, name, offset, t.Bytes())
	if err != nil {
		return array.Array{}, fmt.Errorf("its external data: %w", err)
	}
	return array.FromBytes(t, data)
}

// count adds a tensor that takes more memory than it does of the model's file.
func (e *externalData) count(t array.Type) error {
	e.total += int64(t.Bytes())
	return limit.ModelFile.Check(e.total)
}

// weighExternalData refuses a graph whose weights are too large together, before any of them is read.
func (d *decoder) weighExternalData(graph wire.Field) {
	trial := *d.external
	for number, initializer := range d.Fields(graph) {
		if number != 5 {
			continue
		}
		var t array.Type
		external := false
		for number, f := range d.Fields(initializer) {
			switch number {
			case 1: // dims
				t.Shape = d.Integers(t.Shape, f)
			case 2: // data_type
				t.DType = dtypes[d.Integer(f)]
			case 14: // data_location
				external = d.Integer(f) == 1
			}
		}
		if external && t.Check() == nil {
			if err := trial.count(t); err != nil {
				d.Failf("with its weights in other files, %w", err)
			}
		}
	}
}

// readInside reads a part of a file that a model names.
func readInside(folder, name string, offset int64, size int) ([]byte, error) {
	path, err := resolve(folder, name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path) // before opening, which waits for ever on a named pipe
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size()-offset < int64(size) {
		return nil, fmt.Errorf("%s is not a file with %d bytes from offset %d on", name, size, offset)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = file.ReadAt(data, offset)
	return data, err
}

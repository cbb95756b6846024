// Package npy reads and writes NumPy's .npy files.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/engine/array"
)

const (
	magic     = "\x93NUMPY"
	alignment = 64 // of the elements within a file
)

var codes = []string{
	array.Bool: "b1",
	array.Int8: "i1", array.Int16: "i2", array.Int32: "i4", array.Int64: "i8",
	array.Uint8: "u1", array.Uint16: "u2", array.Uint32: "u4", array.Uint64: "u8",
	array.Float16: "f2", array.Float32: "f4", array.Float64: "f8",
}

// The header is a Python dictionary with these three keys, in any order.
var (
	descrKey = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]{1,32})['"]`)
	orderKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]{0,1000})\)`)
)

// Read returns the array in a file, which may share the file's bytes.
func Read(data []byte) (array.Array, error) {
	header, elements, err := split(data)
	if err != nil {
		return array.Array{}, err
	}
	descr, order, shape := descrKey.FindSubmatch(header), orderKey.FindSubmatch(header), shapeKey.FindSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		header = bytes.TrimSpace(header)
		return array.Array{}, fmt.Errorf("the .npy header %.200q does not describe a plain array", header)
	}
	t, err := parseType(string(descr[2]), string(shape[1]))
	if err != nil {
		return array.Array{}, err
	}
	a, err := array.FromBytes(t, elements)
	if err != nil {
		return a, err
	}
	if string(descr[1]) == ">" {
		a = swapBytes(a)
	}
	if string(order[1]) == "True" {
		a = fromColumnMajor(a)
	}
	return a, nil
}

func split(data []byte) (header, elements []byte, err error) {
	rest, found := bytes.CutPrefix(data, []byte(magic))
	if !found {
		return nil, nil, errors.New("not a .npy file")
	}
	truncated := errors.New("the .npy header is truncated")
	if len(rest) < 6 {
		return nil, nil, truncated
	}
	var size int
	switch version := rest[0]; version {
	case 1:
		size, rest = int(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		size, rest = int(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return nil, nil, fmt.Errorf(".npy version %d is not supported", version)
	}
	if size > len(rest) {
		return nil, nil, truncated
	}
	return rest[:size], rest[size:], nil
}

func parseType(code, sizes string) (array.Type, error) {
	dtype := slices.Index(codes, code)
	if dtype < 0 {
		return array.Type{}, fmt.Errorf("the .npy element type %q is not supported", code)
	}
	t := array.Type{DType: array.DType(dtype)}
	for field := range strings.FieldsSeq(strings.ReplaceAll(sizes, ",", " ")) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 marks long integers
		if err != nil {
			return t, fmt.Errorf("the .npy shape (%s) is not a list of sizes", sizes)
		}
		t.Shape = append(t.Shape, size)
	}
	return t, nil
}

func swapBytes(a array.Array) array.Array {
	a = a.Clone()
	for element := range slices.Chunk(a.Data, a.DType.Size()) {
		slices.Reverse(element)
	}
	return a
}

func fromColumnMajor(a array.Array) array.Array {
	stored, stride := array.Dense(a.Shape), 1
	for axis, size := range a.Shape {
		stored.Stride[axis] = stride
		stride *= size
	}
	out := array.New(a.Type)
	array.Copy(a.DType, out.Data, array.Dense(a.Shape), a.Data, stored)
	return out
}

// Write writes an array as a file of version 1.
func Write(w io.Writer, a array.Array) error {
	if a.DType != array.Bool && !a.DType.IsNumber() {
		return fmt.Errorf("a .npy file cannot hold %v", a.Type)
	}
	order := "<"
	if a.DType.Size() == 1 {
		order = "|"
	}
	shape := strings.ReplaceAll(strings.Trim(a.Shape.String(), "[]"), ",", ", ")
	if a.Rank() == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, codes[a.DType], shape)
	start := []byte(magic + "\x01\x00")
	header += strings.Repeat(" ", alignment-1-(len(start)+2+len(header))%alignment) + "\n"
	start = binary.LittleEndian.AppendUint16(start, uint16(len(header)))
	if _, err := w.Write(append(start, header...)); err != nil {
		return err
	}
	_, err := w.Write(a.Data)
	return err
}

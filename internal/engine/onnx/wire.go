package onnx

import (
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder reads protobuf messages. It keeps its first error, after which every message is empty.
type decoder struct {
	err      error
	external *externalData // nil where there is no folder to read from

	functions map[string]field // the model's own, by functionKey
	expanded  struct{ nodes, bytes int }
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *decoder) malformed(why string) { d.failf("not an ONNX file, or a damaged one: %s", why) }

// A field is one value in a message, without its tag and length.
type field struct {
	kind protowire.Type
	data []byte
}

// fields yields the fields of a message, by number.
func (d *decoder) fields(message field) iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for rest := d.bytes(message); len(rest) > 0 && d.err == nil; {
			number, kind, tag := protowire.ConsumeTag(rest)
			if tag < 0 || kind == protowire.StartGroupType {
				d.malformed("a field has a bad tag")
				return
			}
			size := protowire.ConsumeFieldValue(number, kind, rest[tag:])
			if size < 0 {
				d.malformed("a field is cut short")
				return
			}
			f := field{kind, rest[tag : tag+size]}
			if kind == protowire.BytesType {
				f.data, _ = protowire.ConsumeBytes(f.data)
			}
			rest = rest[tag+size:]
			if !yield(number, f) {
				return
			}
		}
	}
}

func message(data []byte) field { return field{protowire.BytesType, data} }

func (d *decoder) bytes(f field) []byte {
	if f.kind != protowire.BytesType {
		d.malformed("a number stands for a message")
		return nil
	}
	return f.data
}

func (d *decoder) text(f field) string { return string(d.bytes(f)) }

func (d *decoder) integer(f field) int {
	if f.kind != protowire.VarintType {
		d.malformed("an integer has another encoding")
		return 0
	}
	v, _ := protowire.ConsumeVarint(f.data)
	return int(v)
}

// integers appends a repeated integer field, packed or not.
func (d *decoder) integers(list []int, f field) []int {
	if f.kind != protowire.BytesType {
		return append(list, d.integer(f))
	}
	for rest := f.data; len(rest) > 0; {
		v, size := protowire.ConsumeVarint(rest)
		if size < 0 {
			d.malformed("an integer is cut short")
			break
		}
		list, rest = append(list, int(v)), rest[size:]
	}
	return list
}

// floats appends the bytes of a repeated floating-point field, packed or not.
func (d *decoder) floats(list []byte, f field) []byte {
	if f.kind == protowire.VarintType {
		d.malformed("a float has another encoding")
	}
	if list == nil {
		return slices.Clip(f.data)
	}
	return append(list, f.data...)
}

// child returns the last string or message with a number, or an empty one.
func (d *decoder) child(parent field, wanted protowire.Number) field {
	found := message(nil)
	for number, f := range d.fields(parent) {
		if number == wanted {
			found = f
		}
	}
	return found
}

// Package wire reads protobuf messages without a schema, for the readers of model files.
package wire

import (
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Decoder reads protobuf messages. It keeps its first error, after which every message is empty.
type Decoder struct {
	// Expected is what the bytes should be, as errors name it: "an ONNX file".
	Expected string
	Err      error
}

// Failf sets the error, unless there is one already.
func (d *Decoder) Failf(format string, args ...any) {
	if d.Err == nil {
		d.Err = fmt.Errorf(format, args...)
	}
}

// Malformed fails for bytes that are not what was expected.
func (d *Decoder) Malformed(why string) { d.Failf("not %s, or a damaged one: %s", d.Expected, why) }

// A Field is one value in a message, without its tag and length.
type Field struct {
	kind protowire.Type
	Data []byte
}

// Fields yields the fields of a message, by number.
func (d *Decoder) Fields(message Field) iter.Seq2[protowire.Number, Field] {
	return func(yield func(protowire.Number, Field) bool) {
		for rest := d.Bytes(message); len(rest) > 0 && d.Err == nil; {
			number, kind, tag := protowire.ConsumeTag(rest)
			if tag < 0 || kind == protowire.StartGroupType {
				d.Malformed("a field has a bad tag")
				return
			}
			size := protowire.ConsumeFieldValue(number, kind, rest[tag:])
			if size < 0 {
				d.Malformed("a field is cut short")
				return
			}
			f := Field{kind, rest[tag : tag+size]}
			if kind == protowire.BytesType {
				f.Data, _ = protowire.ConsumeBytes(f.Data)
			}
			rest = rest[tag+size:]
			if !yield(number, f) {
				return
			}
		}
	}
}

// Message returns the field that holds a whole message.
func Message(data []byte) Field { return Field{protowire.BytesType, data} }

// Bytes returns the contents of a string or a message.
func (d *Decoder) Bytes(f Field) []byte {
	if f.kind != protowire.BytesType {
		d.Malformed("a number stands for a message")
		return nil
	}
	return f.Data
}

// Text returns a string field.
func (d *Decoder) Text(f Field) string { return string(d.Bytes(f)) }

// Integer returns an integer field.
func (d *Decoder) Integer(f Field) int {
	if f.kind != protowire.VarintType {
		d.Malformed("an integer has another encoding")
		return 0
	}
	v, _ := protowire.ConsumeVarint(f.Data)
	return int(v)
}

// Integers appends a repeated integer field, packed or not.
func (d *Decoder) Integers(list []int, f Field) []int {
	if f.kind != protowire.BytesType {
		return append(list, d.Integer(f))
	}
	for rest := f.Data; len(rest) > 0; {
		v, size := protowire.ConsumeVarint(rest)
		if size < 0 {
			d.Malformed("an integer is cut short")
			break
		}
		list, rest = append(list, int(v)), rest[size:]
	}
	return list
}

// Floats appends the bytes of a repeated floating-point field, packed or not.
func (d *Decoder) Floats(list []byte, f Field) []byte {
	if f.kind == protowire.VarintType {
		d.Malformed("a float has another encoding")
	}
	if list == nil {
		return slices.Clip(f.Data)
	}
	return append(list, f.Data...)
}

// Child returns the last string or message with a number, or an empty one.
func (d *Decoder) Child(parent Field, wanted protowire.Number) Field {
	found := Message(nil)
	for number, f := range d.Fields(parent) {
		if number == wanted {
			found = f
		}
	}
	return found
}

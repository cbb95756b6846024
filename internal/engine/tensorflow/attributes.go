package tensorflow

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/internal/engine/wire"
)

// The fields of an AttrValue. A list has the same fields, repeated.
const (
	listField   = 1
	textField   = 2
	intField    = 3
	floatField  = 4
	boolField   = 5
	typeField   = 6
	shapeField  = 7
	tensorField = 8
)

// attributes reads those of a node, as they are asked for. A file may leave out any that has its default value,
// so callers give that.
type attributes struct {
	*wire.Decoder
	node wire.Field
}

func (n *node) attributes() attributes { return attributes{newDecoder(), n.message} }

// find returns an attribute's value, which must lie in a certain field.
func (a attributes) find(name string, kind protowire.Number) (value wire.Field, found bool) {
	const attr, entryKey, entryValue = 5, 1, 2
	for number, entry := range a.Fields(a.node) {
		if number != attr || string(a.Bytes(a.Child(entry, entryKey))) != name {
			continue
		}
		for number, f := range a.Fields(a.Child(entry, entryValue)) {
			if number != kind {
				a.Failf("its attribute %q is of the wrong kind", name)
				return wire.Field{}, false
			}
			value, found = f, true
		}
	}
	return value, found
}

// list returns the fields of one kind in an attribute that is a list.
func (a attributes) list(name string, kind protowire.Number) (items []wire.Field) {
	list, found := a.find(name, listField)
	if !found {
		return nil
	}
	for number, f := range a.Fields(list) {
		if number == kind {
			items = append(items, f)
		}
	}
	return items
}

func (a attributes) int(name string, otherwise int) int {
	if f, found := a.find(name, intField); found {
		return a.Integer(f)
	}
	return otherwise
}

func (a attributes) ints(name string) []int { return a.integers(name, intField) }

func (a attributes) integers(name string, kind protowire.Number) (values []int) {
	for _, f := range a.list(name, kind) {
		values = a.Integers(values, f)
	}
	return values
}

func (a attributes) flag(name string, otherwise bool) bool {
	if f, found := a.find(name, boolField); found {
		return a.Integer(f) != 0
	}
	return otherwise
}

func (a attributes) float(name string, otherwise float32) float64 {
	f, found := a.find(name, floatField)
	if !found {
		return float64(otherwise)
	}
	data := a.Floats(nil, f)
	if len(data) != 4 {
		a.Malformed("a float has another size")
		return 0
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
}

func (a attributes) text(name, otherwise string) string {
	if f, found := a.find(name, textField); found {
		return a.Text(f)
	}
	return otherwise
}

// choice returns a text that must be one of a few. The first is the default.
func (a attributes) choice(name string, choices ...string) string {
	text := a.text(name, choices[0])
	if !slices.Contains(choices, text) {
		a.Failf("its %s is %.40q, but only %v are supported", name, text, choices)
	}
	return text
}

// dataType returns an attribute that is a DataType.
func (a attributes) dataType(name string, otherwise dataType) dataType {
	if f, found := a.find(name, typeField); found {
		return dataType(a.Integer(f))
	}
	return otherwise
}

package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/wire"
	"github.com/weft/weft/internal/limit"
)

// Metadata returns a file's metadata_props.
func Metadata(data []byte) (graph.Metadata, error) {
	const metadataProps, key, value = 14, 1, 2
	const entryCost = 64 // about what a map spends on one

	d, properties, size := newDecoder(), map[string]string{}, 0
	for number, f := range d.Fields(wire.Message(data)) {
		if number != metadataProps {
			continue
		}
		size += len(f.Data) + entryCost
		if err := limit.Card.Check(int64(size)); err != nil {
			return graph.Metadata{}, err
		}
		properties[d.Text(d.Child(f, key))] = d.Text(d.Child(f, value))
	}
	return graph.Metadata{Properties: properties}, d.Err
}

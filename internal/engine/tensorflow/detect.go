package tensorflow

import (
	"errors"
	"regexp"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/internal/engine/wire"
)

var operatorName = regexp.MustCompile(`^[A-Z_][\w>]*$`)

// IsGraph reports whether a file starts as a GraphDef does: with a node that names an operator. Such a file has no
// signature, but in an ONNX model field 1 is a number. The file may be cut short.
func IsGraph(data []byte) bool {
	const nodeField, versionsField, operatorField = 1, 4, 2
	for {
		number, kind, tag := protowire.ConsumeTag(data)
		if tag < 0 || number > versionsField {
			return false
		}
		if number == nodeField {
			size, length := protowire.ConsumeVarint(data[tag:])
			if kind != protowire.BytesType || length < 0 {
				return false
			}
			first := data[tag+length:]
			first = first[:min(size, uint64(len(first)))]
			return operatorName.Match(newDecoder().Child(wire.Message(first), operatorField).Data)
		}
		size := protowire.ConsumeFieldValue(number, kind, data[tag:])
		if size < 0 {
			return false
		}
		data = data[tag+size:]
	}
}

// ErrSavedModel is the error for a saved_model.pb, or for its folder.
var ErrSavedModel = errors.New("it is a TensorFlow SavedModel, not a frozen graph with its variables inside; " +
	"convert it with: " + convertSavedModel)

var (
	errCheckpoint = errors.New("it is the graph of a TensorFlow checkpoint, not a frozen graph with its variables " +
		"inside; convert it with: " + convertCheckpoint)
	errText = errors.New("it is a TensorFlow graph written as text (.pbtxt), and only the binary form is read; " +
		"give the .pb, which tf.io.write_graph writes with as_text=False")
)

// textGraph matches how a GraphDef or a SavedModel starts as text, after any comments.
var textGraph = regexp.MustCompile(`^(\s|#.*\n)*((node|versions|library)\s*:?\s*[{<]|saved_model_schema_version)`)

// OtherForm returns the error for one of TensorFlow's files that is not a frozen graph, and nil for any other file.
func OtherForm(data []byte) error {
	const metaGraphsField, graphField = 2, 2 // of a SavedModel, and of a MetaGraphDef
	const longestPreamble = 1 << 16
	second := newDecoder().Child(wire.Message(data), metaGraphsField)
	switch {
	case textGraph.Match(data[:min(len(data), longestPreamble)]):
		return errText
	case IsGraph(second.Data):
		return errCheckpoint
	case IsGraph(newDecoder().Child(second, graphField).Data):
		return ErrSavedModel
	}
	return nil
}

package tensorflow

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// port returns what the file says of a value. It names an element type that is exotic.
func (p *part) port(e end) (port translate.Port, exotic string, err error) {
	n := p.byName[e.node]
	a := n.attributes()
	port = translate.Port{Port: graph.Port{Name: e.name}, Key: e.String()}
	port.Shape, port.AnyRank = p.declaredShape(n, a, e.index)
	if t := resultType(n.op, a, e.index); t != noType {
		port.DType, exotic = t.element()
	}
	return port, exotic, a.Err
}

// inputPort is port, for a value that must have a type. If its own node does not tell that, one that uses it may.
func (p *part) inputPort(e end) (port translate.Port, exotic string, err error) {
	port, exotic, err = p.port(e)
	if err != nil || port.DType != array.Invalid || exotic != "" {
		return port, exotic, err
	}
	if p.byName[e.node].isPlaceholder() {
		return port, "", errors.New("it has no dtype")
	}
	for _, user := range p.needed {
		if len(user.inputs) == 0 || user.inputs[0] != e.value {
			continue
		}
		a := user.attributes()
		if t := a.dataType("SrcT", a.dataType("T", noType)); t != noType {
			port.DType, exotic = t.element()
			return port, exotic, a.Err
		}
	}
	return port, "", errors.New("the file does not tell its element type")
}

// lastAmbiguousProducer is the last version that wrote a placeholder of unknown shape as if it were a scalar.
const lastAmbiguousProducer = 21

func (p *part) declaredShape(n *node, a attributes, index int) (shape array.Shape, anyRank bool) {
	if n.isPlaceholder() || n.op == "PlaceholderWithDefault" {
		if f, found := a.find("shape", shapeField); found {
			shape, anyRank = readShape(a.Decoder, f)
			return shape, anyRank || len(shape) == 0 && p.producer <= lastAmbiguousProducer
		}
	}
	if shapes := a.list("_output_shapes", shapeField); index < len(shapes) {
		return readShape(a.Decoder, shapes[index])
	}
	return nil, true
}

// usualResults has the operators whose result is not of the type T, with its type where no attribute gives that.
var usualResults = map[string]dataType{
	"All": boolType, "Any": boolType, "Equal": boolType, "Greater": boolType, "GreaterEqual": boolType,
	"Less": boolType, "LessEqual": boolType, "LogicalAnd": boolType, "LogicalNot": boolType, "LogicalOr": boolType,
	"NotEqual": boolType,

	"ArgMax": int64Type, "ArgMin": int64Type, "Where": int64Type,

	"NonMaxSuppressionV2": int32Type, "NonMaxSuppressionV3": int32Type, "Rank": int32Type, "Shape": int32Type,
	"ShapeN": int32Type, "Size": int32Type,

	"DecodeBmp": uint8Type, "DecodeGif": uint8Type, "DecodeJpeg": uint8Type, "DecodePng": uint8Type,

	"CropAndResize": float32Type, "Dequantize": float32Type, "FakeQuantWithMinMaxArgs": float32Type,
	"FakeQuantWithMinMaxVars": float32Type, "FakeQuantWithMinMaxVarsPerChannel": float32Type,
	"ResizeArea": float32Type, "ResizeBicubic": float32Type, "ResizeBilinear": float32Type,
}

// resultType returns the type of one of a node's outputs, or noType if its attributes do not tell.
func resultType(op string, a attributes, index int) dataType {
	if op == "TopKV2" && index == 1 {
		return a.dataType("index_type", int32Type)
	}
	lists := []string{"output_types", "component_types", "Tout"} // of iterators, queues and functions
	if op == "IdentityN" {
		lists = []string{"T"}
	}
	for _, name := range lists {
		if types := a.integers(name, typeField); index < len(types) {
			return dataType(types[index])
		}
	}
	for _, name := range []string{"dtype", "DstT", "out_type", "output_type", "Tparams"} {
		if t := a.dataType(name, noType); t != noType {
			return t
		}
	}
	if t, found := usualResults[op]; found {
		return t
	}
	// In some operators T is a list. That is no damage, so its error is left in a decoder of its own.
	return attributes{newDecoder(), a.node}.dataType("T", noType)
}

package gpu

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// cTypes has the bits of the floats that not every device computes on. Those are only moved.
var cTypes = map[array.DType]string{
	array.Bool: "uchar", array.Int8: "signed char", array.Int16: "short", array.Int32: "int", array.Int64: "long",
	array.Uint8: "uchar", array.Uint16: "ushort", array.Uint32: "uint", array.Uint64: "ulong",
	array.Float16: "ushort", array.Float32: "float", array.Float64: "ulong", array.Picture: "float",
}

// cType returns the type of so many lanes. A vector of truths is a mask, as comparisons give it.
func cType(n *graph.Node, lanes int) string {
	if lanes == 1 {
		return cTypes[n.DType]
	} else if n.DType == array.Bool {
		return fmt.Sprint("int", lanes)
	}
	return fmt.Sprint(cTypes[n.DType], lanes)
}

func literal(a array.Array) string {
	var bits uint64
	for i, b := range a.Data {
		bits |= uint64(b) << (8 * i)
	}
	if a.DType != array.Float32 {
		return fmt.Sprintf("(%s)%#xUL", cTypes[a.DType], bits)
	} else if v := a.Float(0); !math.IsInf(v, 0) && !math.IsNaN(v) {
		return strconv.FormatFloat(v, 'e', -1, 32) + "f"
	}
	return fmt.Sprintf("as_float(%#xU)", bits)
}

// Where there is no formula here for a unary function of floats, it has the same name in OpenCL C and in CUDA.
// Max and Min pass NaN on, and integers wrap around, as in the reference kernels.
var (
	onAll = map[op.Op]string{
		op.Equal: "%s == %s", op.Less: "%s < %s", op.LessEqual: "%s <= %s", op.Where{}: "%s ? %s : %s",
	}
	onFloats = map[op.Op]string{
		op.Abs: "fabs(%s)", op.Round: "rint(%s)", op.Sigmoid: "1.0f / (1.0f + exp(-%s))",
		op.Add: "%s + %s", op.Sub: "%s - %s", op.Mul: "%s * %s", op.Div: "%s / %s",
		op.Rem: "fmod(%s, %s)", op.Pow: "pow(%s, %s)",
		op.Max:   "(%s > %s) | (%[1]s != %[1]s) ? %[1]s : %s",
		op.Min:   "(%s < %s) | (%[1]s != %[1]s) ? %[1]s : %s",
		op.Atan2: "atan2(%s, %s)", op.Hypot: "hypot(%s, %s)",
		op.Copysign: "copysign(%s, %s)", op.Nextafter: "nextafter(%s, %s)",
	}
	onIntegers = map[op.Op]string{
		op.Abs: "%s < 0 ? -(ulong)%[1]s : %[1]s", op.Floor: "%s", op.Ceil: "%s", op.Round: "%s",
		op.Add: "(ulong)%s + %s", op.Sub: "(ulong)%s - %s", op.Mul: "(ulong)%s * %s",
		op.Max: "max(%s, %s)", op.Min: "min(%s, %s)",
		op.And: "%s & %s", op.Or: "%s | %s", op.Xor: "%s ^ %s",
		// Dividing the least integer by -1 would trap.
		op.Div: "%[2]s == 0 ? 0 : %[2]s < 0 && %[2]s == -1 ? -(ulong)%[1]s : %[1]s / %[2]s",
		op.Rem: "%[2]s == 0 || %[2]s < 0 && %[2]s == -1 ? 0 : %[1]s %% %[2]s",
	}
)

// formula returns the format of an element-wise node's expression, or nothing if it has none.
func formula(n *graph.Node) string {
	from := n.Args[len(n.Args)-1].DType
	if _, casts := n.Op.(op.Cast); casts {
		switch {
		case n.DType == array.Bool:
			return "%s != 0"
		case from == array.Float32 && n.DType.IsInteger() && n.DType != array.Uint64:
			return "(long)%s"
		}
		return "%s"
	} else if text := onAll[n.Op]; text != "" {
		return text
	} else if from != array.Float32 {
		return onIntegers[n.Op]
	} else if text := onFloats[n.Op]; text != "" {
		return text
	}
	return op.Name(n.Op) + "(%s)"
}

func refuseElementwise(n *graph.Node) error {
	isOtherFloat := func(x *graph.Node) bool { return x.DType.IsFloat() && x.DType != array.Float32 }
	if isOtherFloat(n) || slices.ContainsFunc(n.Args, isOtherFloat) {
		return errors.New("of the floats, it computes on float32 only")
	} else if formula(n) == "" {
		return errors.New("it has no kernel for that")
	}
	return nil
}

func isElementwise(n *graph.Node) bool {
	switch n.Op.(type) {
	case op.Unary, op.Binary, op.Where, op.Cast:
		return true
	}
	return false
}

// vectorises reports whether an element-wise node can be computed on vectors.
func vectorises(n *graph.Node) bool {
	_, casts := n.Op.(op.Cast)
	return !casts && n.Args[len(n.Args)-1].DType == array.Float32
}

func (k *kernel) elementwise(n *graph.Node, at point, lanes int) string {
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		if from := at.within(arg.Shape); lanes == 1 || arg.Size(-1) > 1 {
			args[i] = k.read(arg, from, lanes)
		} else {
			args[i] = k.gather(arg, lanes, func(int) string { return k.read(arg, from, 1) })
		}
	}
	text := formula(n)
	if k.inDoubles(n) {
		text = k.formulaInDoubles(n, lanes)
	}
	return k.let(cType(n, lanes), "%s", k.apply(cType(n, lanes), lanes, text, args...))
}

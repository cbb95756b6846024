package gpu

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/engine/graph"
)

// A CPU computes on whole vectors, in OpenCL's notation. On a GPU, a vector has at most four lanes and serves only to
// load and store them at once. Its arithmetic is written lane by lane, which is how it runs, and all that CUDA allows.

// lane returns one element of a variable that has so many lanes.
func lane(variable string, i, lanes int) string {
	switch {
	case lanes == 1:
		return variable
	case lanes <= 4:
		return variable + "." + "xyzw"[i:i+1]
	}
	return fmt.Sprintf("%s.s%x", variable, i)
}

// vector returns the expression for so many lanes of a vector type.
func vector(vectorType string, lanes int, element func(lane int) string) string {
	elements := make([]string, lanes)
	for i := range elements {
		elements[i] = element(i)
	}
	return fmt.Sprintf("MAKE(%s)(%s)", vectorType, strings.Join(elements, ", "))
}

// splat returns the expression that has one value in every lane.
func (k *kernel) splat(n *graph.Node, lanes int, value string) string {
	if lanes == 1 || k.target.IsCPU {
		return value
	}
	return vector(cType(n, lanes), lanes, func(int) string { return value })
}

// apply returns the expression for a formula of variables that have so many lanes.
func (k *kernel) apply(resultType string, lanes int, formula string, variables ...string) string {
	fill := func(i, lanes int) string {
		args := make([]any, len(variables))
		for j, variable := range variables {
			args[j] = lane(variable, i, lanes)
		}
		return fmt.Sprintf(formula, args...)
	}
	if lanes == 1 || k.target.IsCPU {
		return fill(0, 1)
	}
	return vector(resultType, lanes, func(i int) string { return fill(i, lanes) })
}

// conversion returns the name by which a formula calls one of OpenCL's conversions, such as "convert_float".
func (k *kernel) conversion(name string, lanes int) string {
	if lanes > 1 && k.target.IsCPU {
		return fmt.Sprint(name, lanes)
	}
	return name
}

// load returns a variable for so many elements of a node that is stored.
func (k *kernel) load(n *graph.Node, offset index, lanes int) string {
	if value, err := n.Value(); err == nil && n.Len() == 1 {
		return k.let(cType(n, lanes), "%s", k.splat(n, lanes, literal(value)))
	}
	switch {
	case lanes == 1:
		return k.let(cType(n, 1), "%s[%v]", k.pointer(n), offset)
	case k.target.IsCPU:
		return k.let(cType(n, lanes), "vload%d(0, %s + (%v))", lanes, k.pointer(n), offset)
	case offset.factor(lanes) == lanes: // a GPU reaches a vector at once only if it is aligned to its size
		return k.let(cType(n, lanes), "*(GLOBAL const %s *)(%s + (%v))", cType(n, lanes), k.pointer(n), offset)
	}
	return k.gather(n, lanes, func(i int) string { return k.load(n, offset.add(i), 1) })
}

// store writes a variable to so many elements of the root.
func (k *kernel) store(at point, lanes int, value string) {
	root, offset := k.pointer(k.root), at.offset(strides(k.root))
	switch {
	case lanes > 1 && k.target.IsCPU:
		k.line("vstore%d(%s, 0, %s + (%v));", lanes, value, root, offset)
	case lanes > 1 && offset.factor(lanes) == lanes:
		k.line("*(GLOBAL %s *)(%s + (%v)) = %s;", cType(k.root, lanes), root, offset, value)
	default:
		for i := range lanes {
			k.line("%s[%v] = %s;", root, offset.add(i), lane(value, i, lanes))
		}
	}
}

package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A label names an axis: by a letter, or if it is under an ellipsis, by its position there counted from the end.
type label = rune

// A term is an operand whose axes have labels.
type term struct {
	*Node
	labels []label
}

// Einsum sums products as an equation such as "...ij,...jk->...ik" says, by NumPy's rules.
// It multiplies the operands from left to right.
func Einsum(equation string, operands ...*Node) *Node {
	if failed := Failed(operands...); failed != nil {
		return failed
	}
	terms, result, sizes, err := parseEinsum(equation, operands)
	if err != nil {
		return Failf("the equation %q: %w", equation, err)
	}
	total := terms[0].simplified()
	for i, t := range terms[1:] {
		needed := slices.Clone(result)
		for _, later := range terms[i+2:] {
			needed = append(needed, later.labels...)
		}
		total = total.times(t.simplified(), needed)
	}
	shape := make([]int, len(result))
	for i, l := range result {
		shape[i] = sizes[l]
	}
	total = total.sumTo(result)
	return total.grouped(among(result, total.labels, true)).Reshape(shape...)
}

func parseEinsum(equation string, operands []*Node) (terms []term, result []label, sizes map[label]int, err error) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	spellings := strings.Split(left, ",")
	if len(spellings) != len(operands) {
		return nil, nil, nil, fmt.Errorf("it is not for %d operands", len(operands))
	}
	sizes, unnamed := map[label]int{}, 0
	for i, x := range operands {
		spare := x.Rank() - len(strings.Replace(spellings[i], "...", "", 1))
		labels, ok := spell(spellings[i], spare)
		if !ok || len(labels) != x.Rank() {
			return nil, nil, nil, fmt.Errorf("%q does not name the axes of %v", spellings[i], x.Type)
		}
		for axis, l := range labels {
			if size, met := sizes[l]; !met || size == 1 {
				sizes[l] = x.Shape[axis]
			}
			if size := x.Shape[axis]; size != 1 && size != sizes[l] || size != x.Shape[slices.Index(labels, l)] {
				return nil, nil, nil, fmt.Errorf("axis %d of %v does not have the size of its namesakes", axis, x.Type)
			}
		}
		terms, unnamed = append(terms, term{x, labels}), max(unnamed, spare)
	}
	if !explicit {
		right = "..."
		for l := 'A'; l <= 'z'; l++ {
			if strings.Count(left, string(l)) == 1 {
				right += string(l)
			}
		}
	}
	result, ok := spell(right, unnamed)
	for i, l := range result {
		_, met := sizes[l]
		ok = ok && met && slices.Index(result, l) == i
	}
	if !ok {
		return nil, nil, nil, fmt.Errorf("%q does not name distinct axes of the operands", right)
	}
	return terms, result, sizes, nil
}

// spell returns the labels of letters among which an ellipsis may stand for so many axes.
func spell(text string, unnamed int) (labels []label, ok bool) {
	before, after, elided := strings.Cut(text, "...")
	labels = []label(before)
	for ; elided && unnamed > 0; unnamed-- {
		labels = append(labels, label(-unnamed))
	}
	other := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return append(labels, []label(after)...), !strings.ContainsFunc(before+after, other)
}

// among returns the labels that are among others, or those that are not.
func among(labels, others []label, wanted bool) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return slices.Contains(others, l) != wanted })
}

// simplified drops the axes of size 1, which broadcast, and takes the diagonal of those that share a label.
func (t term) simplified() term {
	for axis, l := range slices.Backward(t.labels) {
		if first := slices.Index(t.labels, l); t.Size(axis) == 1 {
			t.Node = t.Squeeze(axis)
		} else if first < axis {
			t.Node = t.diagonal(first, axis)
		} else {
			continue
		}
		t.labels = slices.Delete(slices.Clone(t.labels), axis, axis+1)
	}
	return t
}

// diagonal keeps the elements at the same position on two axes of one size, and drops the later axis.
func (n *Node) diagonal(first, later int) *Node {
	if n.Err != nil {
		return n
	}
	size := n.Shape[first]
	merged := slices.Delete(n.Shape.With(first, size*size), later, later+1)
	return n.MoveAxis(later, first).Reshape(merged...).Slice(first, 0, size, size+1)
}

// sumTo adds up along the axes that are not needed.
func (t term) sumTo(needed []label) term {
	for axis, l := range slices.Backward(t.labels) {
		if !slices.Contains(needed, l) {
			t.Node = t.Reduce(op.Add, axis).Squeeze(axis)
		}
	}
	return term{t.Node, among(t.labels, needed, true)}
}

// times multiplies two terms, and adds up along the axes that are not needed.
func (t term) times(u term, needed []label) term {
	t, u = t.sumTo(slices.Concat(needed, u.labels)), u.sumTo(slices.Concat(needed, t.labels))
	shared := among(t.labels, u.labels, true)
	rows, columns := among(t.labels, u.labels, false), among(u.labels, t.labels, false)
	batch, inner := among(shared, needed, true), among(shared, needed, false)
	multiply := (*Node).MatMul
	if len(inner) == 0 {
		multiply = (*Node).Mul
	}
	product := multiply(t.grouped(batch, rows, inner), u.grouped(batch, inner, columns))
	shape := slices.Concat(t.sizes(batch), t.sizes(rows), u.sizes(columns))
	return term{product.Reshape(shape...), slices.Concat(batch, rows, columns)}
}

// grouped arranges the elements with one axis for each group of labels.
func (t term) grouped(groups ...[]label) *Node {
	var order, shape []int
	for _, group := range groups {
		shape = append(shape, t.sizes(group).Len())
		for _, l := range group {
			order = append(order, slices.Index(t.labels, l))
		}
	}
	return t.Transpose(order...).Reshape(shape...)
}

func (t term) sizes(labels []label) (sizes array.Shape) {
	for _, l := range labels {
		sizes = append(sizes, t.Size(slices.Index(t.labels, l)))
	}
	return sizes
}

package cpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

// groupTaps covers a row's elements with steps of so many neighbours. It returns where each step starts, and for each
// element, which place of which step it has. A place that no element has gets a weight of zero.
//
// For the offsets 0 1 2, 10 11 12 and steps of four, the steps start at 0 and 9, and the slots are 0 1 2, 5 6 7.
func groupTaps(offsets []int32, perStep int) (steps, slots []int32) {
	order := inOrder(len(offsets))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(offsets[a], offsets[b]) })
	width, last := int32(perStep), offsets[order[len(order)-1]]
	slots = make([]int32, len(offsets))
	for i, k := range order {
		offset := offsets[k]
		if i == 0 || offset >= steps[len(steps)-1]+width || offset == offsets[order[i-1]] {
			steps = append(steps, min(offset, last+1-width))
		}
		slots[k] = int32(len(steps)-1)*width + offset - steps[len(steps)-1]
	}
	return steps, slots
}

// pack lays out each group's weights, by the slots that groupTaps has given their rows.
func (p integerProduct) pack(panels kernel.Panels, slots []int32) *packed {
	weights, _ := p.core.Args[1].Value()
	kind := fmt.Sprint("integers ", weights.DType, p.rowStride)
	return pack(kind, panels, p.groups, weights.Data, array.Bytes(slots), func(packed []float32) {
		matrix := make([]float32, p.columns*panels.Depth) // transposed, with a step's weights in each element
		for g := range p.groups {
			first := g * p.columns * p.columnStride
			switch bytes := array.Bytes(matrix); {
			case p.factors == kernel.Bytes:
				scatterWeights(p, array.As[int8](bytes), array.As[int8](weights.Data)[first:], slots)
			case weights.DType == array.Int8:
				scatterWeights(p, array.As[int16](bytes), array.As[int8](weights.Data)[first:], slots)
			default:
				scatterWeights(p, array.As[int16](bytes), array.As[int16](weights.Data)[first:], slots)
			}
			panels.Pack(packed[g*panels.Len():], matrix, 1, panels.Depth, nil)
		}
	})
}

// scatterWeights puts each column's weights into their slots.
func scatterWeights[To, From int8 | int16](p integerProduct, matrix []To, weights []From, slots []int32) {
	height := len(matrix) / p.columns
	for j := range p.columns {
		to, from := matrix[j*height:], weights[j*p.columnStride:]
		for k, slot := range slots {
			to[slot] = To(from[k*p.rowStride])
		}
	}
}

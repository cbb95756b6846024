package kernel

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// Panels is the layout in which a Product reads a matrix of Depth rows. It depends on the instruction set.
//
// The columns are cut into vectors, and the vectors are shared evenly between as few panels as the widest tile allows.
// A panel holds its bias, and then its part of each row. The last vector is moved back to end at the last column, so
// that there is no partial one unless there are fewer columns than lanes.
//
// An element takes four bytes: it is one float, or the weights of two words or of four bytes.
type Panels struct {
	Factors        Factors
	Depth, Columns int
	tiling         Tiling // an odd one has narrower panels wherever it can
	lanes, widest  int    // the columns in a vector, and the most vectors in a panel
}

// NewPanels returns the layout for the instruction set in use.
func NewPanels(factors Factors, depth, columns int, tiling Tiling) Panels {
	family := active.products[factors]
	return Panels{factors, depth, columns, tiling, family.lanes, len(family.tiles)}
}

type panel struct {
	offset, column, vectors int
	last                    int // the column of its last vector, from its first
}

func (p Panels) vectors() int { return ceilDiv(p.Columns, p.lanes) }

func (p Panels) count() int {
	fewest := ceilDiv(p.vectors(), p.widest)
	if p.tiling%2 == 1 && p.widest > 1 {
		return max(p.vectors()/(p.widest-1), fewest)
	}
	return fewest
}

// Len returns the elements in the packed matrix.
func (p Panels) Len() int { return p.vectors() * p.lanes * (p.Depth + 1) }

func (p Panels) panel(i int) panel {
	if p.vectors() == 1 {
		return panel{vectors: 1}
	}
	vectors, wider := p.vectors()/p.count(), p.vectors()%p.count() // the first panels have one more
	column := (i*vectors + min(i, wider)) * p.lanes
	if i < wider {
		vectors++
	}
	return panel{column * (p.Depth + 1), column, vectors, min((vectors-1)*p.lanes, p.Columns-p.lanes-column)}
}

// Pack lays out the matrix whose element [k][j] is weights[k*rowStride+j*columnStride]. The bias may be nil.
func (p Panels) Pack(packed, weights []float32, rowStride, columnStride int, bias []float32) {
	lanes := min(p.Columns, p.lanes)
	if lanes < p.lanes {
		clear(packed[:p.Len()])
	}
	for i := range p.count() {
		panel := p.panel(i)
		width := panel.vectors * p.lanes
		clear(packed[panel.offset:][:width])
		for v := range panel.vectors {
			column, to := panel.column+min(v*p.lanes, panel.last), packed[panel.offset+v*p.lanes:]
			if bias != nil {
				copy(to[:lanes], bias[column:])
			}
			packVector(to[width:], width, weights[column*columnStride:], rowStride, columnStride, p.Depth, lanes)
		}
		if p.Factors == Bytes {
			packCorrection(packed[panel.offset:][:width*(p.Depth+1)], width)
		}
	}
}

// packCorrection puts 128 times the sum of each column where a panel of floats has its bias. It is for loops that can
// only multiply signed bytes, as with Arm's SDOT: they take 128 off each input, and start from this to make up for it.
func packCorrection(panel []float32, width int) {
	sums, weights := array.As[int32](array.Bytes(panel[:width])), array.As[int8](array.Bytes(panel[width:]))
	clear(sums)
	for row := range slices.Chunk(weights, 4*width) {
		for j := range sums {
			w := row[4*j:][:4]
			sums[j] += 128 * (int32(w[0]) + int32(w[1]) + int32(w[2]) + int32(w[3]))
		}
	}
}

// packVector copies so many columns of a matrix, which it may transpose, to rows of the given width.
func packVector(to []float32, width int, from []float32, rowStride, columnStride, depth, lanes int) {
	const rowsAtOnce = 2 << 10
	for k := 0; k < depth; k += rowsAtOnce {
		out, x := Matrix{to[k*width:], width, 1}, Matrix{from[k*rowStride:], rowStride, columnStride}
		Copy(out, x, min(rowsAtOnce, depth-k), lanes)
	}
}

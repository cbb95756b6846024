package kernel

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// A Row says where one row of a product starts in each operand.
type Row struct{ In, Out, Residual int32 }

// Rows is a checked table of rows. Layers of one geometry share it, which keeps it in cache.
type Rows struct {
	table []Row // filled up to whole tiles by repeating the last, which is then merely stored twice
	count int
	most  Row
}

// RowGrain is a whole number of tiles of every shape.
const RowGrain = 24

// NewRows takes over a table that is not empty.
func NewRows(table []Row) *Rows {
	r := &Rows{table: table, count: len(table)}
	for _, row := range table {
		if min(row.In, row.Out, row.Residual) < 0 {
			panic("kernel: negative offset")
		}
		r.most = Row{max(r.most.In, row.In), max(r.most.Out, row.Out), max(r.most.Residual, row.Residual)}
	}
	for len(r.table)%RowGrain != 0 {
		r.table = append(r.table, table[r.count-1])
	}
	return r
}

// Factors is what a Product multiplies. Each step of its depth reads four bytes of the input.
type Factors int

// The kinds of factor. The generator lists them in the same order.
const (
	Floats      Factors = iota
	Words               // two int16 of the input, by two int16 weights
	Bytes               // four uint8 of the input, by four int8 weights
	factorKinds         // counts the above
)

// Size returns the bytes in an element of the input.
func (f Factors) Size() int { return [...]int{Floats: 4, Words: 2, Bytes: 1}[f] }

// PerStep returns the elements of the input that a step of the depth reads.
func (f Factors) PerStep() int { return 4 / f.Size() }

// MultipliesBytes reports whether the instruction set in use has products of Bytes. Every one has those of Words.
func MultipliesBytes() bool { return active.products[Bytes].tiles != nil }

// A productFamily is an instruction set's loops for one kind of factor. Tile i is i+1 vectors wide.
type productFamily struct {
	lanes int
	tiles []productTile
	// oneRow, if it has a loop, stands in for the widest tile in a product of one row, which that would repeat.
	oneRow productTile
}

// A productTile keeps the sums of so many rows in registers.
type productTile struct {
	rows int
	loop func(productArgs)
}

// A Product multiplies rows that are gathered through two tables by a packed matrix:
//
//	out[row.Out+j] = epilogue(bias[j] + Σ in[row.In+taps[k]] * weights[k][j])
//
// The tables stand in for strides, im2col and channel shuffles, so this one kernel is the matrix product and
// the pointwise, dense and first-layer convolution.
//
// With integer factors, a tap names the first of two or four neighbouring elements. The sum is exact, in 32 bits,
// and a Scaling takes the place of the bias.
type Product struct {
	rows     *Rows
	taps     []int32
	panels   Panels
	cuts     []panel
	tiles    []productTile
	epilogue Epilogue
	reach    int  // the elements from the start of a row to the end of its farthest tap
	strip    int  // the rows in one part of the work
	prefetch bool // the weights do not stay in the second-level cache
}

// NewProduct plans a product. There is a tap for each row of the packed matrix, and at least one.
func NewProduct(rows *Rows, taps []int32, panels Panels, e Epilogue) *Product {
	if len(taps) != panels.Depth || slices.Min(taps) < 0 || !e.fits(panels.Factors != Floats) {
		panic("kernel: taps or an epilogue that do not fit")
	}
	family := active.products[panels.Factors]
	p := &Product{rows: rows, taps: taps, panels: panels, tiles: family.tiles, epilogue: e}
	if rows.count == 1 && family.oneRow.loop != nil {
		p.tiles = slices.Clone(p.tiles)
		p.tiles[len(p.tiles)-1] = family.oneRow
	}
	p.reach = int(slices.Max(taps)) + panels.Factors.PerStep()
	for i := range panels.count() {
		p.cuts = append(p.cuts, panels.panel(i))
	}
	// Each panel passes over a strip of rows. While the weights fit the second-level cache, the strip fits the first;
	// past that, it is as long as the second allows, so that the weights are read from afar as seldom as can be.
	budget := 4 << 10
	p.prefetch = panels.Len() > 48<<10
	if p.prefetch {
		budget = 48 << 10
	}
	if len(p.cuts) == 1 { // no other panel reads the strip again, so it is short only for the sake of threads
		budget = max(budget, 16<<10)
	}
	budget = [...]int{budget, budget / 4, budget * 4}[panels.tiling/2]
	strips := ceilDiv(rows.count, max(budget/max(len(taps), min(panels.Columns, 64)), 1))
	p.strip = ceilDiv(ceilDiv(rows.count, strips), RowGrain) * RowGrain
	return p
}

// Parts returns the number of independent parts of the work.
func (p *Product) Parts() int { return ceilDiv(p.rows.count, p.strip) * len(p.cuts) }

// Run computes the parts from first up to end, of a product of floats. Out overlaps no other operand.
func (p *Product) Run(out, in, residual, packed []float32, first, end int) {
	p.RunScaled(array.Bytes(out), array.Bytes(in), residual, packed, Scaling{}, first, end)
}

// RunScaled is Run for any kind of factor. Out holds floats, or bytes if the epilogue narrows them.
// If the epilogue keeps the sums, it holds those less their zeros, as int32.
func (p *Product) RunScaled(out, in []byte, residual, packed []float32, scaling Scaling, first, end int) {
	most, columns, lanes := p.rows.most, p.panels.Columns, p.panels.lanes
	outSize, integers := p.epilogue.ResultSize(), p.panels.Factors != Floats
	out = within(out, (int(most.Out)+columns)*outSize)
	packed = within(packed, p.panels.Len())
	if p.epilogue.When != NoResidual {
		residual = within(residual, int(most.Residual)+columns)
	}
	if integers {
		scaling = scaling.within(columns)
	}

	a := productArgs{taps: p.taps, lanes: min(columns, lanes), epilogue: p.epilogue}
	a.in = within(in, (int(most.In)+p.reach)*p.panels.Factors.Size())
	for part := first; part < end; part++ {
		panel, start := &p.cuts[part%len(p.cuts)], part/len(p.cuts)*p.strip
		tile, width := p.tiles[panel.vectors-1], panel.vectors*lanes
		a.rows = p.rows.table[start:][:ceilDiv(min(p.strip, p.rows.count-start), tile.rows)*tile.rows]
		a.out = out[panel.column*outSize:]
		a.panel = packed[panel.offset:][:width*(len(p.taps)+1)]
		a.last = panel.last
		if p.prefetch {
			a.ahead = min(4*4*width*tile.rows/len(a.rows), CacheLine)
		}
		if p.epilogue.When != NoResidual {
			a.residual = residual[panel.column:]
		}
		if integers {
			a.scaling = scaling.From(panel.column)
		}
		call(tile.loop, &a)
	}
}

// productArgs is one panel over whole tiles of rows.
type productArgs struct {
	in, out         []byte
	residual, panel []float32
	rows            []Row
	taps            []int32
	last            int // the column of the panel's last vector
	lanes           int // of each vector that are real
	ahead           int // the bytes of the next panel to prefetch in every four steps of the depth
	epilogue        Epilogue
	scaling         Scaling
}

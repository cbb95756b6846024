package cpu

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
)

// blockScores is about how many scores a block holds. With the packed keys and values, they fit the second-level cache.
const blockScores = 12 << 10

// attention returns one task for both matrix products of an attention layer and the softmax between them, or nil if n
// is not the end of one. The heads are divided into a band for each thread. Each band has its own scratch, which holds
// a head's packed keys, its packed values, the scores of one block of queries, and the sum of each row of those.
func (s *selector) attention(n *graph.Node) *task {
	a, ok := s.matchAttention(n)
	if !ok {
		return nil
	}
	detail := fmt.Sprintf("%v by %v, by %v", a.queries.Shape, a.keys.Shape, a.values.Shape)
	about := KernelTime{Name: "attention", Detail: detail, FLOPs: a.scores.FLOPs() + n.FLOPs()}
	t := &task{KernelTime: about, writes: contiguousRows}
	t.args = []argument{{a.queries, contiguousRows}, {a.keys, forward}, {a.values, forward}}
	if a.mask != nil {
		t.args = append(t.args, argument{a.mask, forward})
	}
	if a.kept != nil {
		t.args = append(t.args, arguments(dense, a.kept, a.filler)...)
	}
	tiling, count := s.tunable(t).Tiling, a.keys.Size(-1)
	p := &plannedAttention{
		masked:      a.mask != nil,
		leavesOut:   a.kept != nil,
		blockRows:   min(n.Size(-2), max(blockScores/count/kernel.RowGrain, 1)*kernel.RowGrain),
		keyPanels:   kernel.NewPanels(kernel.Floats, a.keys.Size(-2), count, tiling),
		valuePanels: kernel.NewPanels(kernel.Floats, count, n.Size(-1), tiling),
		subtract:    kernel.NewBinary(kernel.Sub),
		add:         kernel.NewBinary(kernel.Add),
		divide:      kernel.NewBinary(kernel.Div),
		exp:         kernel.NewUnary(kernel.Activation{Function: kernel.Exp}),
	}
	heads := n.Shape[:n.Rank()-2].Len()
	bands := min(max(s.Threads, 1), heads)
	scratchLen := p.keyPanels.Len() + p.valuePanels.Len() + wholeLines(p.blockRows*(wholeLines(count)+1))
	scratchLen = wholeLines(scratchLen)
	t.scratch = bands * scratchLen
	scale := a.scale
	t.build = func(out value, args []value) step {
		p.place(s, out, args, scale)
		scratch := args[len(args)-1]
		return step{parts: bands, run: func(m *memory, first, end int) {
			for head := first * heads / bands; head < end*heads/bands; head++ {
				p.run(m, m.floats(&scratch)[first*scratchLen:][:scratchLen], head)
			}
		}}
	}
	return t
}

// wholeLines rounds a count of floats up to whole cache lines.
func wholeLines(floats int) int { return ceilDiv(floats, kernel.CacheLine/4) * kernel.CacheLine / 4 }

// A batchOfMatrices is an operand that has a matrix for each head.
type batchOfMatrices struct {
	value
	heads        array.View // where each starts
	down, across int
}

func newBatch(v value, heads array.Shape) batchOfMatrices {
	b := batchOfMatrices{value: v, heads: v.View, down: v.Stride[v.Rank-2], across: v.Stride[v.Rank-1]}
	b.heads.Rank, b.heads.Offset = len(heads), 0
	b.heads = b.heads.Broadcast(heads)
	return b
}

// from returns a head's matrix, from one of its rows on.
func (b *batchOfMatrices) from(m *memory, head, row int) kernel.Matrix {
	return kernel.Matrix{Data: m.floats(&b.value)[b.heads.At(head)+row*b.down:], Down: b.down, Across: b.across}
}

type plannedAttention struct {
	out, queries, keys, values, mask batchOfMatrices
	masked, leavesOut                bool
	kept, filler                     value
	blockRows                        int
	keyPanels, valuePanels           kernel.Panels
	score, weigh                     *kernel.Product // queries by keys, and scores by values
	subtract, add, divide            kernel.Binary
	exp                              kernel.Unary
}

func (p *plannedAttention) place(s *selector, out value, args []value, scale kernel.Activation) {
	heads := out.Shape()[:out.Rank-2]
	p.out, p.queries = newBatch(out, heads), newBatch(args[0], heads)
	p.keys, p.values = newBatch(args[1], heads), newBatch(args[2], heads)
	if p.masked {
		p.mask = newBatch(args[3], heads)
	}
	if p.leavesOut { // the scratch follows those two
		p.kept, p.filler = args[len(args)-3], args[len(args)-2]
	}
	table := func(inPitch, outPitch int) *kernel.Rows {
		block := func(pitch int) value {
			starts := array.Dense(array.Shape{p.blockRows, 1})
			starts.Stride[0] = pitch
			return out.with(starts)
		}
		return s.rowTable(block(inPitch).View, block(outPitch), value{}, kernel.Epilogue{})
	}
	pitch := wholeLines(p.keyPanels.Columns)
	scoreRows, weighRows := table(p.queries.down, pitch), table(pitch, p.out.down)
	p.score = kernel.NewProduct(scoreRows, inOrder(p.keyPanels.Depth), p.keyPanels, kernel.Epilogue{Rescale: scale})
	p.weigh = kernel.NewProduct(weighRows, inOrder(p.valuePanels.Depth), p.valuePanels, kernel.Epilogue{})
}

func (p *plannedAttention) run(m *memory, scratch []float32, head int) {
	count, queries := p.keyPanels.Columns, p.out.Size[p.out.Rank-2]
	packedKeys, scratch := scratch[:p.keyPanels.Len()], scratch[p.keyPanels.Len():]
	packedValues, scratch := scratch[:p.valuePanels.Len()], scratch[p.valuePanels.Len():]
	scores := kernel.Matrix{Data: scratch, Down: wholeLines(count), Across: 1}
	sums := kernel.Matrix{Data: scratch[p.blockRows*scores.Down:], Down: 1}

	keys, values := p.keys.from(m, head, 0), p.values.from(m, head, 0)
	p.keyPanels.Pack(packedKeys, keys.Data, keys.Down, keys.Across, nil)
	p.valuePanels.Pack(packedValues, values.Data, values.Down, values.Across, nil)
	for row := 0; row < queries; row += p.blockRows {
		row := min(row, queries-p.blockRows) // the last block overlaps the one before
		p.score.Run(scores.Data, p.queries.from(m, head, row).Data, nil, packedKeys, 0, p.score.Parts())
		if p.masked {
			p.add.Run(scores, scores, p.mask.from(m, head, row), p.blockRows, count)
		}
		if p.leavesOut {
			p.fillLeftOut(m, scores)
		}
		p.exponentiate(scores, sums)
		out := p.out.from(m, head, row)
		p.weigh.Run(out.Data, scores.Data, nil, packedValues, 0, p.weigh.Parts())
		p.divide.Run(out, out, sums, p.blockRows, p.valuePanels.Columns)
	}
}

// fillLeftOut gives the filler to each run of keys that are not kept.
func (p *plannedAttention) fillLeftOut(m *memory, scores kernel.Matrix) {
	kept, filler := m.elements(&p.kept, 1)[:p.keyPanels.Columns], kernel.Matrix{Data: m.floats(&p.filler)}
	for first := 0; first < len(kept); {
		end := first + 1
		for end < len(kept) && kept[end] == kept[first] {
			end++
		}
		if kept[first] == 0 {
			kernel.Copy(scores.From(0, first, scores.Down, 1), filler, p.blockRows, end-first)
		}
		first = end
	}
}

// exponentiate does all of a softmax but its division, on as many rows at once as stay in the first-level cache.
func (p *plannedAttention) exponentiate(scores, sums kernel.Matrix) {
	count := p.keyPanels.Columns
	step := max(2*smallTile/count, 1)
	for row := 0; row < p.blockRows; row += step {
		x, totals, rows := scores.From(row, 0, scores.Down, 1), sums.From(row, 0, 1, 0), min(step, p.blockRows-row)
		kernel.Fold(kernel.Max, totals, x, rows, count)
		p.subtract.Run(x, x, totals, rows, count)
		// The ends of the rows, past the scores, go along, so that all are whole vectors.
		p.exp.Run(x, x, 1, rows*scores.Down)
		kernel.Fold(kernel.Add, totals, x, rows, count)
	}
}

package gpu

import "fmt"

const compactItems = 256

// compact writes a kernel that keeps the rows whose first element reaches a threshold. The result's first row holds
// their count, and they follow it in order.
//
// It runs as one work-group. Each item counts what passes in its share of the rows. After a barrier it adds up the
// counts of the items before it, which tells it where its own rows go.
func (k *kernel) compact() {
	rows, out := k.anchor.Args[0], k.pointer(k.root)
	count, width := rows.Shape[0], rows.Shape[1]
	k.GroupSize = min(compactItems, k.target.LargestGroup)
	k.Items = k.GroupSize
	share := pieces(count, k.Items)
	threshold := k.read(k.anchor.Args[1], make(point, k.anchor.Args[1].Rank()), 1)
	eachThatPasses := func(do func(row index)) {
		head := fmt.Sprintf("for (int row = item * %d; row < min(item * %[1]d + %[1]d, %d); row++) ", share, count)
		k.block(head, func() {
			row := k.bounded(0, count-1, "row")
			score := k.read(rows, point{row, fixed(0)}, 1)
			k.block(fmt.Sprintf("if (%s >= %s) ", score, threshold), func() { do(row) })
		})
	}
	k.line("LOCAL int passed[%d];", k.Items)
	k.line("const int item = get_local_id(0);")
	k.line("int own = 0, next = 1;")
	eachThatPasses(func(index) { k.line("own++;") })
	k.line("passed[item] = own;")
	k.line("BARRIER;")
	k.line("for (int before = 0; before < item; before++) next += passed[before];")
	eachThatPasses(func(row index) {
		k.loop(width, func(column index) {
			k.line("%s[next * %d + %v] = %s;", out, width, column, k.read(rows, point{row, column}, 1))
		})
		k.line("next++;")
	})
	k.line("if (item == %d) %s[0] = next - 1;", k.Items-1, out)
}

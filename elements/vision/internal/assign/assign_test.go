package assign

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func mostGain(rows [][]Option, used uint) float64 {
	if len(rows) == 0 {
		return 0
	}
	most := mostGain(rows[1:], used)
	for _, o := range rows[0] {
		if used&(1<<o.Column) == 0 {
			most = max(most, o.Gain+mostGain(rows[1:], used|1<<o.Column))
		}
	}
	return most
}

func TestGainsAsMuchAsTryingEveryPairing(t *testing.T) {
	const columns = 6
	option := rapid.Custom(func(r *rapid.T) Option {
		return Option{
			rapid.IntRange(0, columns-1).Draw(r, "column"),
			float64(rapid.IntRange(0, 20).Draw(r, "gain")) / 20,
		}
	})
	options := rapid.SliceOfNDistinct(option, 0, 4, func(o Option) int { return o.Column })
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOfN(options, 0, 8).Draw(r, "rows")
		taken, total := Best(rows, columns), 0.0
		for row, c := range taken {
			if c == None {
				continue
			}
			if slices.Index(taken, c) != row {
				r.Fatalf("%v has a column twice", taken)
			}
			total += rows[row][slices.IndexFunc(rows[row], func(o Option) bool { return o.Column == c })].Gain
		}
		if want := mostGain(rows, 0); math.Abs(total-want) > 1e-9 {
			r.Fatalf("%v gains %v, want %v", taken, total, want)
		}
	})
}

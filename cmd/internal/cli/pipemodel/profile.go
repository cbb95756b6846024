package pipemodel

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
)

// A profile is each kernel's time, added up over runs.
type profile struct {
	kernels []engine.KernelTime
	best    []time.Duration
	starts  map[*engine.Program]int // of each program's kernels
}

func (p *profile) run(program *engine.Program, inputs, outputs []array.Array) error {
	kernels, err := program.Profile(inputs, outputs)
	start, seen := p.starts[program]
	if !seen {
		if p.starts == nil {
			p.starts = map[*engine.Program]int{}
		}
		p.starts[program] = len(p.kernels)
		p.kernels = append(p.kernels, kernels...)
		for _, k := range kernels {
			p.best = append(p.best, k.Time)
		}
		return err
	}
	for i, k := range kernels {
		p.kernels[start+i].Time += k.Time
		p.best[start+i] = min(p.best[start+i], k.Time)
	}
	return err
}

// write lists the kernels as they ran, and then their totals by name, the slowest first.
func (p *profile) write(out io.Writer, runs int) {
	var total time.Duration
	var byName []engine.KernelTime
	calls, best := map[string]int{}, map[string]time.Duration{}
	for i, k := range p.kernels {
		best[k.Name] += p.best[i]
		calls[k.Name]++
		if calls[k.Name] == 1 {
			byName = append(byName, engine.KernelTime{Name: k.Name})
		}
		sum := &byName[slices.IndexFunc(byName, func(sum engine.KernelTime) bool { return sum.Name == k.Name })]
		sum.Time += k.Time
		sum.FLOPs += k.FLOPs
		total += k.Time
	}
	slices.SortStableFunc(byName, func(a, b engine.KernelTime) int { return cmp.Compare(b.Time, a.Time) })

	row := func(k engine.KernelTime, best time.Duration, last any) {
		mean := k.Time / time.Duration(runs)
		percent := 100 * float64(k.Time) / float64(max(total, 1))
		fmt.Fprintf(out, "%s\t%7.3f\t%7.3f\t%5.1f%%\t%7s\t%v\n",
			k.Name, milliseconds(mean), milliseconds(best), percent, rate(k.FLOPs, mean), last)
	}
	fmt.Fprintln(out, "kernel\tmean ms\tbest ms\t share\tGFLOP/s\tdetail")
	for i, k := range p.kernels {
		row(k, p.best[i], k.Detail)
	}
	fmt.Fprintln(out, "\ntotals\tmean ms\tbest ms\t share\tGFLOP/s\tkernels")
	for _, k := range byName {
		row(k, best[k.Name], calls[k.Name])
	}
	fmt.Fprintln(out)
}

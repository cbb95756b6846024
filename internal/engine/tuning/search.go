package tuning

import (
	"maps"
	"time"

	"github.com/weft/weft/internal/engine/device"
)

// A Profiler runs a model once, with a table's choices, and returns the time of each kernel.
type Profiler func(*Table) ([]device.KernelTime, error)

// A Result is the best table, and a run's time without it and with it.
type Result struct {
	Table         *Table
	Before, After time.Duration
}

// margin is the share of the time that a choice must save, so that noise does not overrule the rules of thumb.
const margin = 0.02

func beats(a, b time.Duration) bool { return float64(a) < (1-margin)*float64(b) }

// Search tries every tiling of each layer by itself, and then which layers to chain. Each trial has so many rounds.
func Search(profile Profiler, rounds int) (Result, error) {
	s := &search{profile: profile, rounds: rounds}
	best := s.chains(s.tilings())
	times := s.measure(&Table{}, best)
	if s.err != nil {
		return Result{}, s.err
	}
	r := Result{best, total(times[0]), total(times[1])}
	if r.After >= r.Before {
		r.Table, r.After = best.with(func(device.Choice) device.Choice { return device.Choice{} }), r.Before
	}
	return r, nil
}

type search struct {
	profile Profiler
	rounds  int
	err     error
}

// measure returns each kernel's best time under each table. They take turns, because a machine's speed drifts.
func (s *search) measure(tables ...*Table) [][]device.KernelTime {
	best := make([][]device.KernelTime, len(tables))
	for turn := 0; turn < s.rounds*len(tables) && s.err == nil; turn++ {
		i := turn % len(tables)
		for range 2 { // the first brings the weights back into the cache
			var kernels []device.KernelTime
			kernels, s.err = s.profile(tables[i])
			if len(kernels) != len(best[i]) {
				best[i] = kernels
			}
			for k := range kernels {
				best[i][k].Time = min(best[i][k].Time, kernels[k].Time)
			}
		}
	}
	return best
}

func (s *search) tilings() *Table {
	tables := make([]*Table, device.Tilings)
	for i := range tables {
		tables[i] = &Table{otherwise: device.Choice{Tiling: i, Chaining: device.ChainNever}}
	}
	best, least := &Table{Layers: map[string]device.Choice{}}, map[string]time.Duration{}
	for i, kernels := range s.measure(tables...) {
		for layer, t := range byLayer(kernels) {
			if i == 0 || beats(t, least[layer]) {
				best.Layers[layer], least[layer] = tables[i].otherwise, t
			}
		}
	}
	return best
}

// chains starts from a table that chains nothing, and tries the other two chainings.
// It keeps each chain that beats the best time of its layers so far.
func (s *search) chains(apart *Table) *Table {
	tables := []*Table{apart}
	for _, chaining := range []device.Chaining{device.ChainWhereLarge, device.ChainAlways} {
		chained := apart.with(func(c device.Choice) device.Choice {
			c.Chaining = chaining
			return c
		})
		tables = append(tables, chained)
	}
	times := s.measure(tables...)
	best, least := &Table{Layers: maps.Clone(apart.Layers)}, byLayer(times[0])
	for i, kernels := range times[1:] {
		now := byLayer(kernels)
		for _, k := range kernels {
			var before, after time.Duration
			for _, layer := range k.Layers {
				before, after = before+least[layer], after+now[layer]
			}
			if len(k.Layers) < 2 || !beats(after, before) {
				continue
			}
			for _, layer := range k.Layers {
				best.Layers[layer], least[layer] = tables[1+i].Layers[layer], now[layer]
			}
		}
	}
	return best
}

func (t *Table) with(change func(device.Choice) device.Choice) *Table {
	changed := &Table{Layers: map[string]device.Choice{}}
	for layer, c := range t.Layers {
		changed.Layers[layer] = change(c)
	}
	return changed
}

// byLayer adds up the time of the layers of each shape. Those of a chain share its time evenly.
func byLayer(kernels []device.KernelTime) map[string]time.Duration {
	times := map[string]time.Duration{}
	for _, k := range kernels {
		for _, layer := range k.Layers {
			times[layer] += k.Time / time.Duration(len(k.Layers))
		}
	}
	return times
}

func total(kernels []device.KernelTime) (sum time.Duration) {
	for _, k := range kernels {
		sum += k.Time
	}
	return sum
}

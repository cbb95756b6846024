// Package gputest is the tests that every driver of generated kernels must pass, against the reference kernels.
package gputest

import (
	"errors"
	"flag"
	"fmt"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/passes"
)

// PoCL takes a fifth of a second over each new kernel. So the seeds are few, and fixed, which lets its cache help.
var seeds = flag.Int("seeds", 12, "how many random graphs to try")

// Run tests the kernels, transfers and programs of a device.
func Run(t *testing.T, d *driver.Device) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, *driver.Device)
	}{
		{"RandomGraphsInEveryVariant", randomGraphsInEveryVariant},
		{"LongLoopsOnGPUsOfEverySize", longLoopsOnGPUsOfEverySize},
		{"IndexArithmeticIsExact", indexArithmeticIsExact},
		{"ProductAndSumAreRoundedApart", productAndSumAreRoundedApart},
		{"AnInexactDeviceGetsNoDivisionBeforeAFloor", anInexactDeviceGetsNoDivisionBeforeAFloor},
		{"RandomCuts", randomCuts},
		{"EveryFunctionAtItsEdges", everyFunctionAtItsEdges},
		{"ChannelShuffleOfEveryType", channelShuffleOfEveryType},
		{"FramesSharedOrUploaded", framesSharedOrUploaded},
		{"LargeInputsArriveWhole", largeInputsArriveWhole},
		{"OnlyWhatPassesComesBack", onlyWhatPassesComesBack},
		{"ALayerIsOneKernel", aLayerIsOneKernel},
		{"StreamsShareAProgram", streamsShareAProgram},
		{"AFailedCompileKeepsNoMemory", aFailedCompileKeepsNoMemory},
		{"ASteadyRunAllocatesNothing", aSteadyRunAllocatesNothing},
	} {
		own := *d // which the test may make out to be of another kind
		t.Run(test.name, func(t *testing.T) { test.run(t, &own) })
	}
}

// registered counts the kinds that tests have added.
var registered int

// register returns a new name by which the engine finds a device. With an old one,
// it might reuse another device's program.
func register(d device.Device) string {
	registered++
	name := fmt.Sprint("tested", registered)
	device.Register(name, device.Kind{Open: func(string) (device.Device, error) { return d, nil }})
	return name
}

func compile(t *testing.T, d *driver.Device, g graph.Graph, tiling int) device.Program {
	t.Helper()
	g, _, err := passes.Run(g)
	for _, n := range g.Nodes() {
		if n.Op != nil {
			err = errors.Join(err, d.Refuses(n))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	p, err := d.Compile(g, tiled(tiling))
	if err != nil {
		t.Fatalf("%v\n%v", err, g)
	}
	return p
}

// A runner is a program's Run.
type runner = func(inputs, outputs []array.Array) error

// agrees returns how a run differs from the reference kernels, or nil.
func agrees(run runner, g graph.Graph, tolerance float64, inputs ...array.Array) error {
	got := enginetest.Outputs(g)
	want, err := enginetest.Reference(g, inputs)
	if err := errors.Join(err, run(inputs, got)); err != nil {
		return err
	}
	return enginetest.Compare(got, want, tolerance)
}

// tiled returns the options that give every layer one tiling.
func tiled(tiling int) device.Options {
	return device.Options{Choose: func(string) device.Choice { return device.Choice{Tiling: tiling} }}
}

package cpu

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/panics"
)

// withTwoCores lets a pool have a worker on any machine.
func withTwoCores(t *testing.T) {
	before := runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func faultyKernel() { panic("a faulty kernel") }

func wantPanic(t *testing.T, err error) *panics.Error {
	t.Helper()
	recovered, ok := errors.AsType[*panics.Error](err)
	if !ok || recovered.Value != "a faulty kernel" {
		t.Fatalf("got %v, want the panic", err)
	}
	for _, want := range []string{"kernel under test", "panic: a faulty kernel", "cpu.faultyKernel"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in: %v", want, err)
		}
	}
	return recovered
}

// onBothThreads returns a program of one step, in which the caller runs one function while a worker runs the other.
func onBothThreads(caller, worker func()) *Program {
	var started sync.WaitGroup
	started.Add(2)
	run := func(_ *memory, first, _ int) {
		started.Done()
		started.Wait() // so that neither thread takes the other's part
		[]func(){caller, worker}[first]()
	}
	steps := []step{{KernelTime: named("under test"), parts: 2, run: run}}
	return &Program{workspace: &device.Workspace{}, threads: 2, steps: steps}
}

func TestAWorkersPanicIsTheRunsError(t *testing.T) {
	withTwoCores(t)
	recovered := wantPanic(t, onBothThreads(func() {}, faultyKernel).Run(nil, nil))
	if !strings.Contains(string(recovered.Stack), "runWorker") {
		t.Errorf("the stack is not the worker's:\n%s", recovered.Stack)
	}
}

func TestARunThatPanicsWaitsForItsWorkers(t *testing.T) {
	withTwoCores(t)
	var finished atomic.Bool
	slowKernel := func() {
		time.Sleep(20 * time.Millisecond)
		finished.Store(true)
	}
	_ = wantPanic(t, onBothThreads(faultyKernel, slowKernel).Run(nil, nil))
	if !finished.Load() {
		t.Error("the run returned while a worker could still write to its outputs")
	}
}

func TestAProgramWorksAfterAPanic(t *testing.T) {
	withTwoCores(t)
	g, inputs := shuffleNet()
	for threads := 1; threads <= 2; threads++ {
		p, outputs := compile(t, g, Options{Threads: threads}), enginetest.Outputs(g)
		faulty, halfWritten := true, new(stepState[bool])
		keepsState := step{parts: 1, run: func(m *memory, _, _ int) {
			if *halfWritten.in(m) {
				t.Error("a step's state has outlived a panic")
			}
			*halfWritten.in(m) = faulty
		}}
		mayPanic := step{KernelTime: named("under test"), parts: 16, run: func(*memory, int, int) {
			if faulty {
				faultyKernel()
			}
		}}
		p.steps = slices.Insert(p.steps, 1, keepsState, mayPanic)
		for range 5 {
			faulty = true
			_ = wantPanic(t, p.Run(inputs, outputs))
			_, err := p.Profile(inputs, outputs)
			_ = wantPanic(t, err)
			faulty = false
			agree(t, p, g, inputs, 1e-4)
		}
		// This counts with GOMAXPROCS at 1, but the pool that the runs above made keeps its threads.
		allocations := testing.AllocsPerRun(100, func() {
			_ = p.Run(inputs, outputs)
			runtime.Gosched() // lets the worker exit, so that the next run starts it again
		})
		if allocations > 0 {
			t.Errorf("on %d threads, a steady run makes %v allocations", threads, allocations)
		}
	}
}

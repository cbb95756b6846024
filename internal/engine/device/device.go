// Package device is what the engine asks of anything that runs graphs, and the list of those that are linked in.
package device

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/inuse"
)

// A Device says which operations it takes, and compiles graphs of them. It is safe for concurrent use.
type Device interface {
	// String is its name in a list of devices, such as "opencl:0".
	String() string
	// Refuses returns why it cannot compute a node, or nil.
	Refuses(n *graph.Node) error
	// Compile takes a sound graph that the passes have been over.
	Compile(g graph.Graph, options Options) (Program, error)
}

// An Approximator is a Device that computes some operations a few bits off. It is not given those whose results
// are then rounded, cast or compared.
type Approximator interface {
	// Approximates returns why it may miss a whole number that a node should give, or nil.
	Approximates(n *graph.Node) error
}

// A Runtime is a Device that takes no operations, but whole models. What surrounds them runs on the cpu.
type Runtime interface {
	Device
	// Reads returns why it cannot run a model, or nil.
	Reads(m *graph.Model) error
	// Apply returns the model's outputs, by an operation whose own kernel runs it. The inputs fit the model.
	Apply(m *graph.Model, inputs []*graph.Node, options Options) ([]*graph.Node, error)
}

// A Whole is the operation by which a Runtime runs a model.
type Whole interface {
	// Note tells a user where that is.
	Note() string
}

// Options are what a program is compiled for.
type Options struct {
	Threads int
	// Choose overrides the rules of thumb for a layer, named as in KernelTime.Layers. It may be nil.
	Choose func(layer string) Choice
	// Workspace, if set, is shared with other programs. Otherwise the program has its own.
	Workspace *Workspace
}

// A Workspace is the host memory that runs work in, and that holds nothing between them. Programs that run in turn,
// such as those for each capacity of one model, need only as much between them as the largest does.
type Workspace struct{ inuse.Idle[[]float32] }

// A Program is a compiled graph. It is immutable, and safe for concurrent use.
type Program interface {
	// Run fills the outputs, which the caller provides, and which overlap no input but one that they append to
	// (see [graph.Node.AppendsTo]). All are in the host's memory, but for a picture's surface.
	Run(inputs, outputs []array.Array) error
	// Profile is Run, and also times each kernel.
	Profile(inputs, outputs []array.Array) ([]KernelTime, error)
	// Summary describes it for a plan.
	Summary() Summary
}

// Transfers counts what has crossed between the host's memory and a device's.
// An upload that has a frame in it counts under FrameUploads alone.
type Transfers struct{ Uploads, FrameUploads, Downloads int }

// Add adds another count.
func (t *Transfers) Add(other Transfers) {
	t.Uploads += other.Uploads
	t.FrameUploads += other.FrameUploads
	t.Downloads += other.Downloads
}

// A Transferrer is a Program that has some of its work done in a device's own memory.
type Transferrer interface {
	// RunCounted is Run, and adds the transfers that it makes to a count, unless that is nil.
	RunCounted(inputs, outputs []array.Array, count *Transfers) error
}

// RunCounted is [Transferrer.RunCounted] for any program.
func RunCounted(p Program, inputs, outputs []array.Array, count *Transfers) error {
	if transferrer, transfers := p.(Transferrer); transfers {
		return transferrer.RunCounted(inputs, outputs, count)
	}
	return p.Run(inputs, outputs)
}

// Kernels counts them in words.
func Kernels(count int) string {
	if count == 1 {
		return "1 kernel"
	}
	return fmt.Sprint(count, " kernels")
}

// A Summary is what a user may want to know of a program.
type Summary struct {
	// Text is like "80 kernels on cpu (avx2), 3.5 MB of working memory".
	Text string
	// Notes say what work is saved.
	Notes []string
	// IsOnDevice says that some of it runs on a device with its own memory and processors.
	IsOnDevice bool
}

// KernelTime is one line of a profile.
type KernelTime struct {
	Name, Detail string
	Layers       []string // those in it that can be tuned, each by its kind and shape
	FLOPs        int64
	Time         time.Duration
}

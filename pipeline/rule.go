package pipeline

import (
	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// A Ruled element says what it takes and gives. One that is not takes any format, and gives what it took.
type Ruled interface {
	// Rule is called once the properties are set, and must do no I/O.
	Rule() Rule
}

// A Rule is what negotiation and planning know of an element.
type Rule struct {
	// Takes is the formats that it accepts.
	Takes buffers.Caps
	// Gives is the formats that it may push. If zero, it gives what it took, apart from Changes.
	Gives buffers.Caps
	// Changes names the fields of caps that it can set to whatever, within Takes, is wanted downstream.
	Changes []string

	// Reads is the tensors that must come with each buffer. Those that nobody reads are never stored.
	Reads Tensors
	// Attaches is the tensors that it leaves on each buffer, in place of any before.
	Attaches Tensors

	// Adds is the results that it adds to frames. Uses is those that it reads, if there are any. Needs is those of
	// which the frames must bring at least one kind, or the line is refused. An element that states none of the three
	// may add and read any; one that has nothing to do with results sets Uses to [NoResults].
	Adds, Uses, Needs Results
	// AddsToSound is the results that it adds beside those of Adds, if it is given sound.
	AddsToSound Results

	// Memory lists the kinds of memory that it can work with, best first. Pools upstream suit it if they can.
	// A raw frame that comes in any other memory is copied first, which is counted. One that lies on a device comes as
	// it is only if this lists its memory: see [Host.MakeReadable].
	Memory []allocator.Requirement
	// Holds is how many buffers it may retain at once. Pools allow for that, and for 32 more.
	Holds int

	// Queue, if set, gives the element a thread of its own.
	Queue *Queue
	// Tap, if set, asks for the coded video that the element's frames were decoded from.
	Tap *Tap

	// Pads names the outputs of an element that has several, such as "video_%u". See [Host.Outputs].
	Pads   []string
	Traits Traits
	// Culprit is for an element that is made of others: it names the one that [Alters] or [Displaces], for errors.
	Culprit string
}

// Tensors says which tensors a buffer carries.
type Tensors uint8

// The tensors that a buffer can carry.
const (
	ModelInputs Tensors = 1 << iota
	ModelOutputs
	AnyTensors = ModelInputs | ModelOutputs
)

// Traits tell the planner how to treat an element.
type Traits uint32

// The traits.
const (
	// Live marks a source that cannot wait. Queues after it drop buffers rather than fall behind.
	Live Traits = 1 << iota
	// Quick marks an element that never blocks and costs little, so that it can run on a live source's thread.
	Quick
	// Decodes marks a decoder. In a live stream it gets a thread to itself.
	Decodes
	// Records marks an element that must see every buffer: nothing on the way to it drops any to keep up.
	Records
	// Clocked makes each buffer wait until the clock reaches its timestamp: PTS for a raw frame, and else DTS.
	Clocked
	// Joins marks an element that takes any number of inputs, or a source that passes on any number of streams.
	Joins
	// PerSource gives each stream that reaches the element its own copy, as the struct stood before Start.
	// The copy is flushed and closed when its stream ends.
	PerSource
	// Blind marks an element that has no need of a raw frame's planes. It gets them only if another element has,
	// and gets a frame that lies on a device as it is.
	Blind
	// Relays marks an element that passes each frame on, and has no use for one that is left out further down.
	Relays
	// Alters marks an element that changes what frames show, as a mask or a crop does. Nothing after it may record or
	// show the coded video that they were decoded from. An element that does not say so is found out as it runs,
	// when it calls [Output.MakeWritable] or pushes other pixels than it was given.
	Alters
	// HidesNothing marks an element whose frames show all that they did before, in the same place, as those of overlay
	// and videoconvert do. The coded video may still stand for them.
	HidesNothing
	// Displaces marks an element after which detections no longer fit their frame, as after a flip or a crop. They are
	// removed, unless the element has moved their boxes; the line is refused if they are needed. An element that does
	// not say so, nor Alters or HidesNothing, counts as one if it changes a frame's size or orientation. Before an
	// element that is Fresh, it does so with any change of the pixels.
	Displaces
	// Fresh marks an element that needs each frame's own results: nothing on the way to it repeats earlier ones.
	Fresh
	// Samples marks an element that reads a frame's planes in whatever [buffers.Buffer.StoredFormat] they have, and
	// passes on a frame that has none. Nothing need be converted or scaled for it.
	Samples
	// Unfused makes an element that is both [Traced] and a [Filter] run as the latter.
	Unfused
	// Open marks an element that Joins, needs no input, and takes those of branches until the pipeline stops.
	Open
	// MayEnd marks a filter that delivers somewhere, as a sink does, so that nothing need follow it.
	MayEnd
	// ClocksFiles is Clocked for the streams that are not live. A camera has a pace of its own.
	ClocksFiles
)

func (r Rule) has(traits Traits) bool { return r.Traits&traits != 0 }

// RuleOf returns an element's rule, or the one that applies to an element without one.
func RuleOf(e Element) Rule {
	if ruled, ok := e.(Ruled); ok {
		return ruled.Rule()
	}
	if _, ok := e.(Traced); ok {
		return Rule{Reads: AnyTensors}
	}
	return Rule{}
}

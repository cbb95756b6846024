package pipeline

import (
	"context"

	"github.com/weft/weft/buffers"
)

// An Element is a pointer to a struct that is a [Source], a [Filter], a [Traced] function, a [Sink] or a [Bin].
// It may also be [Ruled], a [Starter], a [StreamStarter], a [FileFollower], a [StreamWatcher], a [StreamEnder],
// a [Flusher], a [Waker], a [Picker], a [Sleeper], a [Previewer], a [Tapper], a [FileUser], a [Resumer], an
// [EventNamer] or an [io.Closer].
// The pipeline never calls two of an element's methods at once, except where a method's own doc says so. It calls Close
// last, unless the element has a Start that failed. A panic in any of them becomes an error.
//
// The struct's exported fields are its properties: KeepEvery is keep-every in a launch line. A property is a bool,
// number, string, [time.Duration] or [encoding.TextUnmarshaler], or a pointer to or slice of one. These tags apply:
//
//	doc:"..."         one line for pipe-inspect
//	default:"5"       the value where a line does not set it, or a struct leaves it zero
//	required:"true"   it must not be zero
//	min:"0" max:"1"   the bounds of a number or duration
//	choices:"a,b"     the values of a string
//	unit:"ms"         the unit of a duration that is written as a bare number
//	plausible:"1s,1h" what such a number may come to, if it is not 0; by default, 1ms or more
//	live:"true"       [Pipeline.Set] may change it between two buffers; a Traced element is started and traced anew
//	file:"read"       it names a file that the element reads, or with "write", writes; see [Pipeline.CheckFiles]
//	name:"iou"        another name; "-" means that the field is no property
type Element any

// A Source makes buffers.
type Source interface {
	// Run pushes buffers until the stream ends, Push fails, or ctx is done, which asks it to stop.
	Run(ctx context.Context, out Output) error
}

// A Filter turns each buffer into any number of buffers.
type Filter interface {
	// Process borrows b until it returns. An error fails b's stream, and no other unless it is [Fatal].
	Process(b *buffers.Buffer, out Output) error
}

// A Traced element is a pure function of tensors. Neighbouring ones are compiled as one graph.
type Traced interface {
	// Trace applies the function to placeholders. It is called once for each shape of tensor that arrives.
	Trace(t *Trace) error
}

// A Sink ends a chain.
type Sink interface {
	// Consume borrows b until it returns. An error fails b's stream, and no other unless it is [Fatal].
	Consume(b *buffers.Buffer) error
}

// A Starter acquires what it needs before any buffer flows.
type Starter interface {
	Start(h *Host) error
}

// A StreamStarter hears of each stream before its first buffer. A live stream starts as soon as its source runs.
type StreamStarter interface {
	StartStream(s buffers.Stream) error
}

// A FileFollower hears when a stream goes on to another file, before that file's first buffer. It may push what it
// still holds of the last one.
type FileFollower interface {
	NextFile(s buffers.Stream, out Output) error
}

// A StreamWatcher hears when a live stream goes offline, after its latest buffer, and may push what it holds of it.
// It also hears of one that gives no frame in its first five seconds, and may hear of one outage twice. The stream's
// next picture means that it is back, unless that is flagged [buffers.EventsOnly]. See [buffers.Stream.Online].
type StreamWatcher interface {
	StreamOffline(s buffers.Stream, out Output) error
}

// A StreamEnder hears of each stream's end, after its last buffer, and may push what it still holds of it.
// Every stream that started ends, even if it has failed or the pipeline is aborted; Push then fails.
type StreamEnder interface {
	EndStream(s buffers.Stream, out Output) error
}

// A Flusher pushes or writes what it still holds when no more buffers will come to it: at the end of the last stream,
// or for a [PerSource] element, of its own.
type Flusher interface {
	Flush(out Output) error
}

// A Waker acts when no buffer comes, at a time that it gave to [Host.WakeAt].
type Waker interface {
	Wake(out Output) error
}

// A Picker has use for only some raw frames, and tells which from their metadata. The pipeline leaves the others out
// as far upstream as it can, so they may never be decoded. If the Picker is [Traced], they go on as [buffers.Repeated].
type Picker interface {
	// NewPick returns the function that is asked about each frame of one stream, in order, or nil to have all frames.
	// Each file gets a new one. It may run at the same time as the element's methods.
	NewPick() func(*buffers.Buffer) bool
}

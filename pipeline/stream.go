package pipeline

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/buffers"
)

// A stream is the [buffers.Stream] that a pipeline makes. All that is kept for one camera hangs from it, so all of that
// goes when it ends: see opening.go for its start, and streamevents.go for its way through the graph.
type stream struct {
	name      string
	origin    *node     // which opened it
	owner     *Pipeline // whose error and statistics it counts in: the origin's, or that of the stream it is made from
	hasParent bool      // a filter has made it from another
	isLate    bool      // it carries one buffer of a stream that has ended; see reopen
	live      atomic.Bool
	presence  presence
	ctx       context.Context
	cancel    context.CancelFunc
	err       firstError
	tally     *tally
	slots     sync.Map   // a *slot for each *node
	job       *jobStream // if it is a Job's, or is made from one that is; set before its first buffer

	hasBuffers atomic.Bool
	catchUps   atomic.Int32  // calls of Host.CatchUp that have not returned
	endsUnseen atomic.Int32  // its end events that are on their way to a node
	joinLinks  map[*node]int // see linksInto; the pipeline's lock guards it

	// The origin's opener guards the rest.
	file        string
	fileNumber  int
	fileIsOver  bool
	parentCount int // of a stream that a filter opened: the streams that it is made from, and that have not ended
}

func (s *stream) Name() string { return s.name }

func (s *stream) Live() bool { return s.live.Load() }

func (s *stream) Context() context.Context { return s.ctx }

func (s *stream) Err() error { return s.err.get() }

// streamOf returns the stream of a buffer that has been pushed.
func streamOf(b *buffers.Buffer) *stream { return b.Stream.(*stream) }

// A slot is all that one node keeps for one stream.
type slot struct {
	stream  *stream
	node    *node
	started atomic.Bool // the stream's start has passed the node
	ended   bool        // only in the empty slot that replaces this one at the stream's end
	err     firstError  // the node takes no more of the stream

	// The node's lock guards these.
	ends     int   // how many of the node's inputs have brought the stream's end
	copy     *Host // of a PerSource element
	repeater repeater

	isOffline bool // the node has heard of an outage, and has had no buffer from after it

	fileNumber      atomic.Int64 // of the latest buffer
	lane            lane         // the node's queue guards it
	events          eventLog
	altered         sync.Once // the node has been found to alter the stream's frames
	alterErr        error     // what came of that
	warnedOfCorrupt sync.Once

	// Other threads than the node's use these.
	mu         sync.Mutex
	state      any   // see StateIn
	stateOwner *Host // an element that replaces another does not inherit its state
	children   []*stream
	route      *route
	clock      clock
	lateDrops  lateDrops

	pickMu   sync.Mutex
	pick     func(*buffers.Buffer) bool
	pickFile int

	pickOutages int64 // how many the stream had had when pick was made
}

func (s *stream) slotAt(n *node) *slot {
	found, ok := s.slots.Load(n)
	if !ok {
		found, _ = s.slots.LoadOrStore(n, &slot{stream: s, node: n})
	}
	return found.(*slot)
}

// free lets go of all that the node kept for the stream.
func (at *slot) free() {
	at.stream.slots.Store(at.node, &slot{stream: at.stream, node: at.node, ended: true})
}

// StateIn returns the element's own T for a stream. It starts as zero, and goes when the stream ends. An element has
// one such type. StateIn may be called from any goroutine, but guarding the T is up to the element.
func StateIn[T any](h *Host, s buffers.Stream) *T {
	at := s.(*stream).slotAt(h.node)
	at.mu.Lock()
	defer at.mu.Unlock()
	if at.stateOwner != h {
		at.state, at.stateOwner = new(T), h
	}
	return at.state.(*T)
}

// StateOf is [StateIn] for a buffer's stream. It serves an element that is not [PerSource], as a traced one cannot be.
func StateOf[T any](h *Host, b *buffers.Buffer) *T {
	if b.Stream == nil || h.node.isSource() {
		return StateIn[T](h, h.streamFor(b))
	}
	return StateIn[T](h, b.Stream)
}

// A firstError keeps the first error that it is given. It is safe for concurrent use.
type firstError struct{ err atomic.Pointer[error] }

// set reports whether this one is the first.
func (f *firstError) set(err error) bool { return f.err.CompareAndSwap(nil, &err) }

func (f *firstError) get() error {
	if err := f.err.Load(); err != nil {
		return *err
	}
	return nil
}

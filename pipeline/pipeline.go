// Package pipeline links elements into a graph, and runs it.
//
// [Parse] builds a pipeline from a launch line, and [New] from structs. [Pipeline.Run] runs one that ends in
// sinks; [Pipeline.Frames] ranges over what comes out of one that does not. Weft's elements register themselves
// when their package is imported:
//
//	import _ "github.com/weft/weft/elements/all"
//
// To write an element, start at [Element].
package pipeline

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/line/secret"
)

// A Pipeline is a graph of elements. It runs once. Set its fields before that; its methods are safe for concurrent use.
type Pipeline struct {
	// Log takes the elements' warnings, and at level Debug each negotiated format. If nil, it is slog's default.
	Log *slog.Logger
	// NoFuse runs each element by itself, on every frame that reaches it, with the same results.
	NoFuse bool
	// Timeline, if set, gets each stretch of each element's work, as JSON that Perfetto opens.
	Timeline io.Writer

	// mu guards the graph's shape, the links' formats, and the fields up to hasReturned. Branches share it.
	mu          *sync.Mutex
	nodes       []*node // each before those that it feeds
	byName      map[string]*node
	numbered    map[string]int    // for each kind, the number of its next unnamed element
	streams     map[*stream]bool  // those opened here that are not yet over
	tallies     map[string]*tally // what Stats shows for each source
	tally       tally             // and for all
	err         error
	hasReturned bool       // Run has
	secrets     secret.Set // hidden in every error, log record and plan

	listFiles sync.Once
	files     []File

	taps     *taps // branches share them
	parent   *Pipeline
	branches []*Pipeline    // that run
	feeding  sync.WaitGroup // counts the branches
	failing  sync.Mutex     // held from a stream's failure to its report, so that Run does not return in between
	changing sync.Mutex     // held by Set

	started    atomic.Bool
	running    atomic.Bool // every element has started
	dryRun     *dryRun
	isComposed bool // it is never run: see Compose
	timeline   *recorder
	flowing    chan struct{} // closed once every element has started, or one has failed to
	aborting   context.Context
	aborted    <-chan struct{}
	stopping   context.Context
	hosting    context.Context // stopping, as elements see it
	stop       context.CancelFunc
	threads    sync.WaitGroup
}

// A Chain is elements that are linked one to the next. It may also hold what [Named] and [Ref] return.
type Chain []Element

type named struct {
	element    Element
	name, kind string
	defaulted  bool
}

type reference string

// Named gives an element a name, as name= does in a launch line.
func Named(name string, e Element) Element { return named{element: e, name: name} }

// Ref stands for a named element, such as "t", or for one of its pads, such as "demux.video_0".
func Ref(name string) Element { return reference(name) }

// New links chains of elements. It does no I/O, and its errors wrap [ErrInvalid].
func New(chains ...Chain) (*Pipeline, error) {
	p := newPipeline()
	if err := p.build(chains); err != nil {
		return nil, p.refuse(err)
	}
	return p, nil
}

func newPipeline() *Pipeline {
	p := &Pipeline{
		mu: &sync.Mutex{}, taps: &taps{}, flowing: make(chan struct{}),
		byName: map[string]*node{}, numbered: map[string]int{},
		streams: map[*stream]bool{}, tallies: map[string]*tally{},
	}
	p.stopping, p.stop = context.WithCancel(context.Background())
	p.hosting = p.stopping
	return p
}

// Element returns the element with the given name, such as "appsrc0", or nil.
func (p *Pipeline) Element(name string) Element {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.byName[name]
	switch {
	case n == nil:
		return nil
	case n.traced: // Set makes a new one
		return n.settings
	default:
		return n.element
	}
}

func (p *Pipeline) addStream(s *stream) {
	s.tally = p.tallyOf(s.name)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams[s] = true
}

func (p *Pipeline) removeStream(s *stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.streams, s)
}

func (p *Pipeline) log() *slog.Logger {
	return slog.New(hidingHandler{cmp.Or(p.Log, slog.Default()).Handler(), &p.secrets})
}

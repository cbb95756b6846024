package pipeline

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// A node is an element's place in a pipeline.
type node struct {
	pipeline             *Pipeline
	name, kind           string
	address              string  // of a source that the line gave no name
	element              Element // the pipeline's lock guards it, since Set replaces a traced one
	source, sink, traced bool
	rule                 Rule
	inputs, outputs      []*link

	// From negotiation and planning.
	offer         offer
	need, below   need                  // with the node itself, and without
	memory        allocator.Requirement // of what it allocates
	readers       []allocator.Party     // whom the frames that come in must suit
	branchReaders [][]allocator.Party   // likewise for each output, if it has several
	reason        string                // why the planner added it
	converts      bool                  // the planner added it to convert
	isOnlyTapped  bool                  // a source that feeds nothing but a tap
	endsTap       bool                  // a sink that is there so that a tap gets coded frames
	fusion        *fusion               // the run of traced elements that it is part of
	model         *fusion               // the one at which it reserves turns for its frames, if any
	picker        *picker               // if it is a Picker that leaves any frame out
	sleeps        bool                  // it is a Sleeper that lets a decoder sleep
	isPrompt      bool                  // it is a PromptSleeper that wakes only by sizes
	previews      bool                  // it is a Previewer
	queue         *queue                // if its rule has one
	tap           *tap                  // if its rule asks for coded video
	job           *Job                  // if it is a sink of one
	watched       bool                  // its rule leaves open what it does to frames; see noteExit
	detects       bool                  // it may add detections of its own
	required      Results               // by Host.Require
	thread, lane  int                   // lanes differ after a junction, where threads take turns
	remarks       []string              // what it has said of itself for the plan
	watching      string                // and what it has said last of its sleep
	decoders      map[string]string     // and of each stream's decoder, by the stream's name

	mu          sync.Mutex // held while it handles a buffer, an event or a wake
	gate        gate
	host        atomic.Pointer[Host] // of the element, which is also the first copy of one that is PerSource
	pristine    reflect.Value        // a PerSource element, as it stood before Start
	inputsEnded int
	finished    atomic.Bool // nothing more will come to it
	failed      atomic.Bool // of a source
	disabled    firstError  // why a source is not to run
	trustsLogin atomic.Bool // see TrustLogin
	hasMetFile  atomic.Bool // see MarkAsFile

	// Of a fused run that it leads, and whose frames overlap. The node's lock guards them.
	pending         []*pendingFrame // the oldest first
	deviceBusyUntil time.Time

	opener  opener
	slotsMu sync.Mutex
	slots   []*slot // of the streams that pass through it now

	streamsStarted, streamsFailed atomic.Int64 // here, in all

	settings Element // has the properties that Set has last accepted
	changes  changes

	getsSought        atomic.Bool  // a detector had looked at its latest frame; see noteSearch
	displacementError func() error // checkDisplacement, done once

	counters
	resumed atomic.Int64 // when its latest stretch on the timeline began
}

func (n *node) isSource() bool { return n.source }

func (n *node) isSink() bool { return n.sink }

func (n *node) start() error {
	if n.rule.has(PerSource) && !n.traced && !n.isSource() {
		n.pristine = copyOf(reflect.ValueOf(n.element))
	}
	h := n.newHost(n.element)
	n.host.Store(h)
	if err := h.start(); err != nil {
		return err
	}
	n.startTap(h)
	return nil
}

func copyOf(pointer reflect.Value) reflect.Value {
	c := reflect.New(pointer.Type().Elem())
	c.Elem().Set(pointer.Elem())
	return c
}

// hostFor returns the host that serves a slot's stream. Of a PerSource element, the first stream gets the element
// itself, and each later one a new copy.
func (n *node) hostFor(at *slot) (*Host, error) {
	h := n.host.Load()
	switch {
	case !n.pristine.IsValid():
		return h, h.err.get()
	case at.copy != nil:
		return at.copy, at.copy.err.get()
	case h.stream.Load() != nil || n.keepsOriginal():
		h = n.newHost(copyOf(n.pristine).Interface())
		h.bind(at.stream)
		if err := h.call(at.stream, h.start); err != nil {
			return nil, err
		}
	default:
		h.bind(at.stream)
	}
	at.copy = h
	h.tellStart(at.stream)
	return h, h.err.get()
}

// keepsOriginal reports whether a PerSource element itself serves no stream. One that is a Reloader must stay open for
// Set, whichever of its streams ends first.
func (n *node) keepsOriginal() bool { return n.offer.sources > 1 && is[Reloader](n.element) }

// receive takes a buffer from a link. The header is the node's own until it returns.
func (n *node) receive(b *buffers.Buffer) error {
	if n.pipeline.isAborted() {
		return context.Canceled
	}
	at := streamOf(b).slotAt(n)
	b.Holder = n.name
	n.received.Add(1)
	n.paceAtJoin(at, b)
	if n.queue != nil {
		return n.queue.addBuffer(at, b)
	}
	return n.handle(at, b)
}

// handle gives a buffer to the element, after whatever must come before it.
func (n *node) handle(at *slot, b *buffers.Buffer) error {
	p := n.pipeline
	needsHost := n.needsHost(b)
	needsCopy := n.needsCopy(b)
	if p.dryRun != nil && n.isSink() {
		if needsHost {
			n.remarkMove(b.Surface())
		}
		p.dryRun.reached(n)
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if p.isAborted() {
		return context.Canceled
	}
	if at.ended { // an element's own thread has pushed it after the stream's end
		return nil
	}
	n.makeRoomFor(at, b)
	n.adoptChanges()
	n.startStream(at)
	h, err := n.prepare(at, b)
	if err != nil {
		return err
	}
	defer n.pause(b)
	return h.call(at.stream, func() (err error) {
		if needsHost {
			needsCopy, err = h.bringToHost(b)
		}
		if needsCopy {
			err = h.output().replaceWithCopy(b)
		}
		if err != nil {
			return err
		}
		return h.process(at, b)
	})
}

// prepare returns the host for a buffer, once that has heard of any new file, and the buffer is due.
func (n *node) prepare(at *slot, b *buffers.Buffer) (*Host, error) {
	if err := at.err.get(); err != nil {
		return nil, err
	}
	h, err := n.hostFor(at)
	if err != nil {
		return nil, err
	}
	if err := h.followFile(at, b); err != nil {
		return nil, err
	}
	if n.leadsFusion() {
		if err := n.fusion.followFile(b); err != nil {
			return nil, err
		}
	}
	at.followOutage(b)
	n.pace(at, b)
	return h, nil
}

func (h *Host) process(at *slot, b *buffers.Buffer) error {
	n := h.node
	n.followTap(at, b)
	n.noteEntry(b)
	filter, filters := h.element.(Filter)
	switch {
	case n.leadsFusion():
		return n.fusion.process(at, b, h.output())
	case n.fusion != nil: // the first has done the work of all
		return h.output().Push(b)
	case filters:
		n.flag(b)
		return filter.Process(b, h.output())
	}
	if err := h.element.(Sink).Consume(b); err != nil {
		return err
	}
	at.stream.countDelivery(n, b)
	return nil
}

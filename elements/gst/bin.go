package gst

// #include "gstreamer.h"
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/pipeline"
)

// A bin is one run of a design: a GstPipeline, and the ends by which buffers enter and leave it.
type bin struct {
	*design
	in        []*inlet
	out       []*outlet
	metadata  metaStore
	unstarted int // ends that have not started

	host     *pipeline.Host
	built    *C.GstElement // nil until every end has started
	handle   cgo.Handle
	running  signal        // the pipeline has run one of the bin's sources
	delayed  signal        // an element's latency has changed
	gates    []C.gulong    // probes that block the muxers' queues until every muxer has all its pads
	unlinked atomic.Int32  // deferred inlets that have had no buffer
	feeding  atomic.Int32  // inlets that have not ended
	fed      atomic.Bool   // some buffer has entered
	ended    chan struct{} // closed with err
	err      error
	end      sync.Once
	halted   chan struct{} // closed once GStreamer's threads have gone
}

func newBin(d *design) *bin {
	b := &bin{design: d, ended: make(chan struct{}), halted: make(chan struct{})}
	b.running, b.delayed = make(signal, 1), make(signal, 1)
	b.unstarted = max(len(d.inlets)+len(d.outlets), 1) // a bin with no ends is started by its standaloneSink
	for _, e := range d.inlets {
		b.in = append(b.in, &inlet{inletSpec: e, bin: b})
	}
	for _, e := range d.outlets {
		b.out = append(b.out, &outlet{outletSpec: e, bin: b, filled: make(signal, 1)})
	}
	b.feeding.Store(int32(len(b.in)))
	return b
}

// ready notes that an end has started. The bin opens after the last, so it writes no file unless the line can run.
func (b *bin) ready(h *pipeline.Host) (err error) {
	b.unstarted--
	if b.unstarted > 0 {
		return nil
	}
	b.built, err = b.build()
	if err != nil {
		return err
	}
	b.host = h
	b.handle = cgo.NewHandle(b)
	C.weft_watch(b.built, C.uintptr_t(b.handle))
	if err := b.open(); err != nil {
		err = b.finish(err)
		close(b.halted)
		b.close()
		return err
	}
	h.Remark("runs in GStreamer: " + b.summary())
	h.Go(b.supervise)
	return nil
}

// waitsForRun reports whether the bin is a live source, which does not play until the pipeline runs it. Sources start
// before the models load, and nothing reads them meanwhile. A microphone that captured then would overflow its buffer.
func (b *bin) waitsForRun() bool {
	return b.traits&pipeline.Live != 0 && len(b.in) == 0 && len(b.out) > 0
}

func (b *bin) open() error {
	// Devices open on the way to READY, and only then know their formats.
	if C.gst_element_set_state(b.built, C.GST_STATE_READY) == C.GST_STATE_CHANGE_FAILURE {
		return errors.New("GStreamer cannot open it")
	}
	for _, o := range b.out {
		if err := o.open(); err != nil {
			return err
		}
	}
	for _, in := range b.in {
		in.open()
		if in.deferred {
			b.unlinked.Add(1)
		}
	}
	if b.unlinked.Load() > 0 {
		for _, queue := range b.muxerQueues {
			b.gates = append(b.gates, C.weft_gate(b.pad(queue, "src")))
		}
	}
	if slices.ContainsFunc(b.in, func(in *inlet) bool { return in.host.Live() }) {
		b.unpace(func(n *node) bool { return n.property("sync") == "" }) // the stream has a pace of its own
	}
	switch {
	case !b.waitsForRun():
		return b.start(C.GST_STATE_PLAYING)
	case slices.ContainsFunc(b.members, isCaptureDevice):
		return nil
	}
	return b.start(C.GST_STATE_PAUSED) // other sources, such as ximagesrc, open only on the way there
}

// isCaptureDevice reports whether an element is a microphone or a camera. Those are open in READY, and must wait there:
// after a second in PAUSED, pulsesrc gives a second of buffers whose timestamps are all zero.
func isCaptureDevice(n *node) bool {
	isMicrophone := n.kind.is("Source") && n.kind.is("Audio")
	return isMicrophone || n.kind.name == "v4l2src" || n.kind.name == "autovideosrc"
}

// start takes the bin up to PAUSED or PLAYING.
func (b *bin) start(state C.GstState) error {
	for _, o := range b.out {
		// An appsink may start to play a moment early. If it then filled, it would wait for a reader that has not
		// started, and hold the lock that the change of state needs.
		pad := padOf(o.sink, "sink")
		gate := C.weft_gate(pad)
		defer C.gst_pad_remove_probe(pad, gate)
	}
	if C.gst_element_set_state(b.built, state) == C.GST_STATE_CHANGE_FAILURE {
		return errors.New("GStreamer cannot start it")
	}
	return nil
}

func (b *bin) pad(n *node, name string) *C.GstPad { return padOf(b.find(b.built, n), name) }

// linked notes that a deferred inlet has its pad, or will need none. A muxer takes no new pad after its first buffer.
func (b *bin) linked() {
	if b.unlinked.Add(-1) == 0 {
		for i, gate := range b.gates {
			C.gst_pad_remove_probe(b.pad(b.muxerQueues[i], "src"), gate)
		}
	}
}

// unpace sets sync=false on the chosen sinks, so that they take each buffer as it comes.
func (b *bin) unpace(chosen func(*node) bool) {
	for _, n := range b.members {
		if n.kind.is("Sink") && chosen(n) {
			_ = setProperty(b.find(b.built, n), "sync", "false") // not all have it
		}
	}
}

func (b *bin) sources() (all []*C.GstElement) {
	for _, n := range b.members {
		if element := b.find(b.built, n); C.weft_is_source(element) != 0 {
			all = append(all, element)
		}
	}
	return all
}

// supervise passes a stop or an abort on to GStreamer, and halts it at the end, which frees whoever waits in it.
func (b *bin) supervise() error {
	defer close(b.halted)
	if b.waitsForRun() {
		b.playOnceRun()
	}
	var calls sync.WaitGroup // into GStreamer, each of which may block until the bin halts
	defer calls.Wait()
	stopping := b.host.Context().Done()
	for {
		select {
		case <-stopping:
			stopping = nil
			b.unpace(func(*node) bool { return true })
			for _, source := range b.sources() {
				calls.Go(func() { C.gst_element_send_event(source, C.gst_event_new_eos()) })
			}
		case <-b.delayed:
			calls.Go(func() { C.gst_bin_recalculate_latency((*C.GstBin)(unsafe.Pointer(b.built))) })
		case <-b.host.Aborted():
			_ = b.finish(context.Canceled)
			return b.halt()
		case <-b.ended:
			return b.halt()
		}
	}
}

// playOnceRun waits for the pipeline to run the bin, and then plays it. The bin may fail or be stopped first.
func (b *bin) playOnceRun() {
	select {
	case <-b.running:
		if err := b.start(C.GST_STATE_PLAYING); err != nil {
			_ = b.finish(err)
		}
	case <-b.host.Context().Done():
		_ = b.finish(nil) // it has captured nothing, so there is nothing to drain
	case <-b.ended:
	}
}

// halt stops GStreamer's threads, and returns the bin's error if no outlet will report it.
func (b *bin) halt() error {
	// A source that is being sent its end keeps its state locked until its thread is free.
	for _, source := range b.sources() {
		C.weft_interrupt(source)
	}
	C.gst_element_set_state(b.built, C.GST_STATE_NULL)
	if len(b.out) > 0 { // those report it, so that one camera can fail alone
		return nil
	}
	return b.err
}

// finish ends the run. The first cause counts, and is returned.
func (b *bin) finish(err error) error {
	b.end.Do(func() {
		b.err = err
		close(b.ended)
	})
	return b.err
}

// close is called by each end, when no buffer flows any more.
func (b *bin) close() {
	if b.built == nil {
		return
	}
	_ = b.finish(nil)
	<-b.halted
	C.gst_element_set_state(b.built, C.GST_STATE_NULL) // again, as a converter may have joined since
	C.weft_watch(b.built, 0)
	for _, in := range b.in {
		in.close()
	}
	unref(b.built)
	for _, o := range b.out {
		o.close()
	}
	b.handle.Delete()
	b.built = nil
}

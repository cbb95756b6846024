//go:build cgo

package gst

import (
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Filter passes buffers through some of GStreamer's elements. Each source gets a set of its own.
//
//	&gst.Filter{Line: "videobalance saturation=0"}
type Filter struct {
	Line string `doc:"GStreamer's elements, as a launch line whose first chain takes the input and last gives the output" required:"true"`

	design *design
	err    error
	bin    *bin
	pause  time.Duration // until the next look for output
}

// A bin with threads of its own gives output between calls. It is looked for soon after any, and then ever less often.
const (
	shortestPause = 2 * time.Millisecond
	longestPause  = 100 * time.Millisecond
)

// Rule implements [pipeline.Ruled]. A fault in Line is reported by Start.
func (f *Filter) Rule() pipeline.Rule {
	if f.design == nil {
		f.design, f.err = designOf(f.Line, true, true)
	}
	if f.err != nil {
		return pipeline.Rule{}
	}
	effect, culprit := f.design.effect()
	return pipeline.Rule{
		Takes:   f.design.inlets[0].takes,
		Gives:   f.design.outlets[0].gives,
		Holds:   mostHeld,
		Uses:    pipeline.NoResults,
		Traits:  f.design.traits&^pipeline.Live | pipeline.PerSource | effect,
		Culprit: culprit,
	}
}

// Start implements [pipeline.Starter].
func (f *Filter) Start(h *pipeline.Host) error {
	if f.err != nil {
		return pipeline.Invalidf("%w", f.err)
	}
	f.bin = newBin(f.design)
	f.bin.in[0].host = h
	f.bin.out[0].host = h
	for range len(f.bin.in) + len(f.bin.out) {
		if err := f.bin.ready(h); err != nil {
			return err
		}
	}
	return nil
}

// Process implements [pipeline.Filter].
func (f *Filter) Process(b *buffers.Buffer, out pipeline.Output) error {
	defer f.lookAgain(shortestPause)
	return f.during(out, func() { _ = f.bin.in[0].push(b) }) // its error is the bin's
}

// NextFile implements [pipeline.FileFollower].
func (f *Filter) NextFile(buffers.Stream, pipeline.Output) error {
	f.bin.in[0].nextFile()
	return nil
}

// during passes output on while the bin is fed, as one buffer may become more than the bin can hold.
func (f *Filter) during(out pipeline.Output, feed func()) error {
	fed := make(chan struct{})
	go func() {
		defer close(fed)
		feed()
	}()
	return f.bin.out[0].pump(out, fed)
}

// Wake implements [pipeline.Waker].
func (f *Filter) Wake(out pipeline.Output) error {
	before := f.bin.out[0].count
	err := f.during(out, func() {})
	if f.bin.out[0].count > before {
		f.pause = 0
	}
	f.lookAgain(min(max(2*f.pause, shortestPause), longestPause))
	return err
}

func (f *Filter) lookAgain(pause time.Duration) {
	f.pause = pause
	f.bin.host.WakeAt(time.Now().Add(pause))
}

// Flush implements [pipeline.Flusher].
func (f *Filter) Flush(out pipeline.Output) error {
	return f.during(out, func() {
		f.bin.in[0].end()
		<-f.bin.halted
	})
}

// Close implements [io.Closer].
func (f *Filter) Close() error {
	f.bin.close()
	return nil
}

package output

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[WebSink]("websink", `Shows each source live in a browser, with its boxes, tracks and zones.

It draws turned boxes, skeletons, instance masks and text too, as overlay does.
H.264 goes to the browser as it came. Other sources are sent as JPEG, and so are frames that were changed on the way,
as by redact or a crop; they are encoded only while someone watches. A slow viewer misses frames, and slows nobody.
A file plays at its own pace. It keeps a decoder from sleeping only while someone is sent JPEG.

	rtspsrc location=rtsp://camera/stream ! decodebin ! preprocess ! infer ! nms ! track ! `+
		"websink address=127.0.0.1:8080")
}

// WebSink shows each source live in a browser.
type WebSink struct {
	Address string   `doc:"the host:port to serve the page on; anything but loopback needs a token" default:"127.0.0.1:8080"`
	Token   string   `doc:"the secret that a browser must give once, as /?token=..."`
	Hosts   []string `doc:"further names by which browsers may reach this machine"`
	Encode  bool     `doc:"always send the frames that arrive here as JPEG, such as to show what overlay has drawn"`
	// View, if set, is where the sources are shown, and the element serves nothing itself. Sinks may share one.
	View *View `name:"-"`

	host   *pipeline.Host
	server *http.Server
}

// Rule implements [pipeline.Ruled].
func (s *WebSink) Rule() pipeline.Rule {
	rule := pipeline.Rule{Takes: buffers.KnownVideo, Uses: pipeline.Counts} // it shows a frame without its boxes too
	rule.Traits = pipeline.ClocksFiles | pipeline.Samples
	rule.Memory = allocator.Anywhere
	if !s.Encode {
		rule.Tap = &pipeline.Tap{}
	}
	return rule
}

// Start implements [pipeline.Starter].
func (s *WebSink) Start(h *pipeline.Host) (err error) {
	s.host = h
	if s.View != nil {
		return nil
	}
	s.View = &View{}
	site := Site{Address: s.Address, Token: s.Token, Hosts: s.Hosts}
	s.server, err = site.Serve(s.View)
	if err != nil {
		return fmt.Errorf("address: %w", err)
	}
	h.Log().Info("showing at http://" + s.server.Addr)
	return nil
}

// A feedSlot has a stream's feed, from a live stream's start, or else from its first frame.
// Tap may be the first to hear of it.
type feedSlot struct {
	once sync.Once
	feed atomic.Pointer[feed]
}

// feedOf returns a stream's feed, which the first call adds to the view.
func (s *WebSink) feedOf(stream buffers.Stream) *feed {
	slot := pipeline.StateIn[feedSlot](s.host, stream)
	slot.once.Do(func() { slot.feed.Store(s.View.add(stream.Name())) })
	return slot.feed.Load()
}

// StartStream implements [pipeline.StreamStarter]. A camera is shown even if it never comes up.
func (s *WebSink) StartStream(stream buffers.Stream) error {
	if stream.Live() {
		s.feedOf(stream)
	}
	return nil
}

// StreamOffline implements [pipeline.StreamWatcher].
func (s *WebSink) StreamOffline(stream buffers.Stream, _ pipeline.Output) error {
	s.feedOf(stream).goOffline()
	return nil
}

// Tap implements [pipeline.Tapper].
func (s *WebSink) Tap(coded *buffers.Buffer) { s.feedOf(coded.Stream).addCoded(coded) }

// Untap implements [pipeline.Tapper].
func (s *WebSink) Untap(stream buffers.Stream) { s.feedOf(stream).stopCoded() }

// WantsPictures implements [pipeline.Previewer]. Viewers of the coded video need none.
func (s *WebSink) WantsPictures(stream buffers.Stream) bool {
	f := pipeline.StateIn[feedSlot](s.host, stream).feed.Load()
	return f != nil && f.sendsStills()
}

// Consume implements [pipeline.Sink].
func (s *WebSink) Consume(b *buffers.Buffer) error {
	f := s.feedOf(b.Stream)
	found := annotationOf(b)
	f.addAnnotation(found)
	if !b.HasPixels() { // it was never decoded
		return nil
	}
	isWanted := f.beginStill()
	if isWanted {
		kept := b.Retain()
		s.host.Go(func() error {
			defer kept.Release()
			f.addStill(found, stillOf(s.host, kept))
			return nil
		})
	}
	return nil
}

// EndStream implements [pipeline.StreamEnder]. No more of its coded video comes to Tap by now.
func (s *WebSink) EndStream(stream buffers.Stream, _ pipeline.Output) error {
	if f := pipeline.StateIn[feedSlot](s.host, stream).feed.Load(); f != nil {
		s.View.remove(stream.Name(), f)
	}
	return nil
}

// Close implements [io.Closer].
func (s *WebSink) Close() (err error) {
	if s.server != nil {
		err = s.server.Close()
	}
	return err
}

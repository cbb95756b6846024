package pipeline

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/buffers"
)

// offlineAfter is how long a live stream may give no frame, and still be online.
const offlineAfter = 5 * time.Second

// A presence is whether a live stream is online: whether its frames are coming.
//
// It watches one node, the first to push the stream's pictures. For a camera that is the depayloader or the demuxer.
// So packets that make no frame are no sign of life, and neither is sound that goes on after the video has stopped.
type presence struct {
	mu       sync.Mutex
	watched  *node
	content  content // the best that the stream has had
	online   bool
	pushing  int              // calls of the watched node's Push that have not returned; that is no silence
	latest   time.Time        // when the last of them did
	pauses   [2]time.Duration // the last two between frames
	timer    *time.Timer      // of a live stream; it stands still from the start of an outage to the next frame
	hasEnded bool

	isAway      atomic.Bool  // an outage has begun, and no frame has come since
	outages     atomic.Int64 // so far
	silentSince time.Time    // when the last frame before the latest outage had been pushed

	telling sync.Mutex // held while the elements hear that the stream is offline
}

// A content is what a buffer holds. Each is a better sign of life than the one before.
type content uint8

const (
	nothing content = iota
	packets
	sound
	pictures
)

func contentOf(b *buffers.Buffer, from *node) content {
	switch f := b.Format; {
	case b.Flags.Has(buffers.EventsOnly):
		return nothing
	case f.IsContainer() || strings.HasPrefix(f.Media, "application/"):
		if from.below.frames {
			return nothing
		}
		return packets
	case strings.HasPrefix(f.Media, "video/") || strings.HasPrefix(f.Media, "image/"):
		return pictures
	default:
		return sound
	}
}

// Online implements [buffers.Stream].
func (s *stream) Online() bool {
	p := &s.presence
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.hasEnded && s.Err() == nil && !p.isAway.Load() && (p.online || !s.Live())
}

// awaitFirstFrame sets the timer of a new stream, so that elements also hear of a camera that never comes up.
func (s *stream) awaitFirstFrame() {
	p := &s.presence
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.Live() && p.timer == nil && !p.hasEnded {
		p.timer = time.AfterFunc(offlineAfter, s.checkSilence)
	}
}

// beginPush takes each buffer that any node is about to push. If that is a sign of life, it returns true,
// and endPush must follow.
func (s *stream) beginPush(from *node, b *buffers.Buffer, now time.Time) bool {
	p := &s.presence
	if !s.Live() {
		if p.isAway.Load() && from == s.origin && !b.Flags.Has(buffers.EventsOnly) {
			p.isAway.Store(false)
		}
		return false
	}
	content := contentOf(b, from)
	p.mu.Lock()
	defer p.mu.Unlock()
	if content > p.content {
		p.watched, p.content = from, content
	}
	if from != p.watched || content != p.content || p.hasEnded {
		return false
	}
	if b.Flags.Has(buffers.Discontinuous) && !p.online { // it has connected again, so that pause was not its pace
		p.pauses = [2]time.Duration{}
	} else if !p.latest.IsZero() {
		p.pauses = [2]time.Duration{p.pauses[1], now.Sub(p.latest)}
	}
	if !p.online {
		p.stopTimer()
		p.timer = time.AfterFunc(offlineAfter, s.checkSilence)
		p.online = true
		p.isAway.Store(false)
	}
	if !b.Arrived.IsZero() && !b.Arrived.After(p.silentSince) { // its source replays old frames, times and all
		p.silentSince = time.Time{}
	}
	p.pushing++
	return true
}

func (s *stream) endPush(now time.Time) {
	p := &s.presence
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pushing--
	p.latest = now
}

// patience is longer for a source that is always slow, such as one that takes a photo a minute.
// One long pause is an outage, and two in a row are its pace.
func (p *presence) patience() time.Duration {
	return max(offlineAfter, 2*min(p.pauses[0], p.pauses[1]))
}

// checkSilence is the timer's function.
func (s *stream) checkSilence() {
	s.presence.telling.Lock()
	defer s.presence.telling.Unlock()
	if s.Live() && s.presence.expire() {
		s.origin.forward(streamEvent{streamOffline, s})
	}
}

// expire takes the stream offline if its patience has run out, and otherwise sets the timer again.
func (p *presence) expire() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := p.patience() - time.Since(p.latest)
	switch {
	case p.hasEnded || p.isAway.Load():
		return false
	case p.pushing > 0:
		p.timer.Reset(offlineAfter)
		return false
	case left > 0:
		p.timer.Reset(min(left, offlineAfter))
		return false
	}
	p.beginOutage(p.latest)
	return true
}

// beginOutage needs p.mu.
func (p *presence) beginOutage(silentSince time.Time) {
	if p.isAway.Swap(true) {
		return
	}
	p.stopTimer()
	p.online = false
	p.silentSince = silentSince
	p.outages.Add(1)
}

func (p *presence) stopTimer() {
	if p.timer != nil {
		p.timer.Stop()
	}
}

// MarkOffline lets a source that passes on the streams of others say that one of them, by name, has gone offline.
// It need not be live. The stream's next frame brings it back.
func (o Output) MarkOffline(name string) {
	s := o.host.node.opener.named(name)
	if s == nil {
		return
	}
	p := &s.presence
	p.telling.Lock()
	defer p.telling.Unlock()
	p.mu.Lock()
	p.beginOutage(time.Now())
	p.mu.Unlock()
	s.origin.forward(streamEvent{streamOffline, s})
}

// end must come before the stream's end is sent, so that no news of the stream follows that.
func (p *presence) end() {
	p.telling.Lock()
	defer p.telling.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hasEnded = true
	p.stopTimer()
}

// goOffline tells the element, and then what follows it.
func (n *node) goOffline(at *slot) {
	if !at.started.Load() {
		return
	}
	h := at.copy
	if !n.pristine.IsValid() {
		h = n.host.Load()
	}
	if h != nil && h.err.get() == nil && at.err.get() == nil {
		h.tellOffline(at.stream)
	}
	at.isOffline = true
	at.repeater = repeater{}
	n.forward(streamEvent{streamOffline, at.stream})

	// A stream that the element has made from this one may have gone offline a moment earlier, by its own timer.
	// The events that the element has passed on since then must not wait in a log for its next frame.
	at.mu.Lock()
	children := at.children
	at.mu.Unlock()
	for _, child := range children {
		if child.presence.isAway.Load() {
			n.forward(streamEvent{streamOffline, child})
		}
	}
}

// followOutage takes each buffer that the node is about to handle. The caller holds the node's lock.
//
// A decoder or an encoder may hold a camera's last frames all through an outage, and give them up only once new ones
// come. Whoever is in them has been reported gone by then, and would seem to come back for a moment. So those frames
// go on with no results but their events, and no model looks at them.
func (at *slot) followOutage(b *buffers.Buffer) {
	if !at.isOffline || b.Flags.Has(buffers.EventsOnly) {
		return
	}
	at.isOffline = at.stream.presence.predatesOutage(b)
	if at.isOffline && b.Format.Media == buffers.RawVideo && !at.node.need.fresh {
		b.Flags |= buffers.Repeated
		b.Results = buffers.Results{Events: b.Events}
	}
}

func (p *presence) predatesOutage(b *buffers.Buffer) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !b.Arrived.After(p.silentSince)
}

func (h *Host) tellOffline(s *stream) {
	if watcher, ok := h.element.(StreamWatcher); ok {
		_ = h.call(s, func() error { return watcher.StreamOffline(s, h.output()) }) // an error has failed the stream
	}
}

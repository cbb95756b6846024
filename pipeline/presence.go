package pipeline

import (
	"strings"
	"sync"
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
	timer    *time.Timer      // runs while the stream is online
	hasEnded bool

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
	return !p.hasEnded && s.Err() == nil && (p.online || !s.Live())
}

// beginPush takes each buffer that any node is about to push. If that is a sign of life, it returns true,
// and endPush must follow.
func (s *stream) beginPush(from *node, b *buffers.Buffer, now time.Time) bool {
	if !s.Live() {
		return false
	}
	p, content := &s.presence, contentOf(b, from)
	p.mu.Lock()
	defer p.mu.Unlock()
	if content > p.content {
		p.watched, p.content = from, content
	}
	if from != p.watched || content != p.content || p.hasEnded {
		return false
	}
	if !p.latest.IsZero() {
		p.pauses = [2]time.Duration{p.pauses[1], now.Sub(p.latest)}
	}
	if !p.online {
		p.online = true
		p.timer = time.AfterFunc(offlineAfter, s.checkSilence)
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
	if s.presence.expire() {
		s.origin.forward(streamEvent{streamOffline, s})
	}
}

// expire takes the stream offline if its patience has run out, and otherwise sets the timer again.
func (p *presence) expire() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := p.patience() - time.Since(p.latest)
	switch {
	case p.hasEnded:
		return false
	case p.pushing > 0:
		p.timer.Reset(offlineAfter)
		return false
	case left > 0:
		p.timer.Reset(min(left, offlineAfter))
		return false
	}
	p.online = false
	return true
}

// end must come before the stream's end is sent, so that no news of the stream follows that.
func (p *presence) end() {
	p.telling.Lock()
	defer p.telling.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hasEnded = true
	if p.timer != nil {
		p.timer.Stop()
	}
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
	n.forward(streamEvent{streamOffline, at.stream})
}

func (h *Host) tellOffline(s *stream) {
	if watcher, ok := h.element.(StreamWatcher); ok {
		_ = h.call(s, func() error { return watcher.StreamOffline(s, h.output()) }) // an error has failed the stream
	}
}

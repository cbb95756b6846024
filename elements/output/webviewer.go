package output

import (
	"context"
	"encoding/json"
	"time"

	"github.com/coder/websocket"

	"github.com/weft/weft/elements/output/internal/fmp4"
)

const (
	// mostQueuedItems is some four seconds of frames and their annotations.
	// A viewer that is further behind skips to a key frame.
	mostQueuedItems = 256
	// writeTimeout is how long a viewer may take over one message.
	writeTimeout = 30 * time.Second
	// heartbeatInterval is how often a viewer hears from the server, even with no frames. That lets a page tell a quiet
	// source from a network that was cut, which a browser does not report. web/watchdog.js counts on it.
	heartbeatInterval = time.Second
)

// A viewer is one browser's place in a feed. web/live.js describes what it is sent.
type viewer struct {
	wantsStills bool
	past        []item // what the feed had kept when it joined, which is sent first
	items       chan item
	stills      chan item
	online      chan bool // has the latest change that it has not been sent
	inSync      bool      // it has every frame since a key frame; the feed's lock guards this

	track *fmp4.Track // of the last sample sent
}

// offer queues an item, and never waits. After missing one, a viewer takes no more until a key frame comes while its
// queue is under half full.
func (v *viewer) offer(i item) {
	canResume := i.isKey() && len(v.items) < mostQueuedItems/2
	if !v.inSync && !canResume {
		return
	}
	select {
	case v.items <- i:
		v.inSync = true
	default:
		v.inSync = false
	}
}

// tellOnline replaces any change that still waits, so it never blocks. The caller holds the feed's lock.
func (v *viewer) tellOnline(online bool) {
	select {
	case <-v.online:
	default:
	}
	v.online <- online
}

// send goes on until the socket fails, or ctx is done.
func (v *viewer) send(ctx context.Context, socket *websocket.Conn, wantsHeartbeat bool) error {
	for _, i := range v.past {
		if err := writeMessages(ctx, socket, v.messagesOf(i)); err != nil {
			return err
		}
	}
	v.past = nil
	var heartbeat <-chan time.Time
	if wantsHeartbeat {
		heartbeat = time.Tick(heartbeatInterval)
	}
	for {
		var messages []any
		select {
		case next := <-v.items:
			messages = v.messagesOf(next)
		case next := <-v.stills:
			messages = v.messagesOf(next)
		case online := <-v.online:
			messages = v.messagesOf(item{online: &online})
		case <-heartbeat:
			messages = []any{map[string]bool{"heartbeat": true}}
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := writeMessages(ctx, socket, messages); err != nil {
			return err
		}
	}
}

// writeMessages sends each []byte as a binary message, and anything else as JSON.
func writeMessages(ctx context.Context, socket *websocket.Conn, messages []any) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for _, message := range messages {
		data, isBytes := message.([]byte)
		kind := websocket.MessageBinary
		if !isBytes {
			kind = websocket.MessageText
			data, _ = json.Marshal(message) // a result has no number that JSON lacks
		}
		if err := socket.Write(ctx, kind, data); err != nil {
			return err
		}
	}
	return nil
}

// messagesOf returns what to send for an item.
func (v *viewer) messagesOf(i item) []any {
	switch {
	case i.online != nil:
		return []any{map[string]bool{"online": *i.online}}
	case i.still != nil:
		return []any{i.annotation, i.still}
	case i.annotation != nil:
		return []any{i.annotation}
	case i.sample.Track != v.track:
		v.track = i.sample.Track
		return []any{map[string]string{"codec": v.track.Codec}, v.track.Init, fmp4.Fragment(0, i.sample)}
	}
	return []any{fmp4.Fragment(0, i.sample)}
}

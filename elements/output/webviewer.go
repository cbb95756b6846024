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
func (v *viewer) send(ctx context.Context, socket *websocket.Conn) error {
	for _, i := range v.past {
		if err := v.write(ctx, socket, i); err != nil {
			return err
		}
	}
	v.past = nil
	for {
		var next item
		select {
		case next = <-v.items:
		case next = <-v.stills:
		case online := <-v.online:
			next.online = &online
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := v.write(ctx, socket, next); err != nil {
			return err
		}
	}
}

func (v *viewer) write(ctx context.Context, socket *websocket.Conn, i item) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for _, message := range v.messagesOf(i) {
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

// messagesOf returns what to send for an item: each []byte as a binary message, and anything else as JSON.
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

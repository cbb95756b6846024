package output

import (
	"context"
	"encoding/json"
	"time"

	"github.com/coder/websocket"

	"github.com/weft/weft/elements/output/internal/fmp4"
)

const (
	// mostWaiting is some four seconds of frames and their scenes. A viewer that is further behind skips to a key frame.
	mostWaiting = 256
	// patience is how long a viewer may take over one message.
	patience = 30 * time.Second
)

// A viewer is one browser's place in a feed. web/live.js describes what it is sent.
type viewer struct {
	wantsStills bool
	past        []item
	items       chan item
	stills      chan item
	inStep      bool // it has every frame since a key frame; the feed's lock guards this

	track *fmp4.Track // of the last sample sent
}

func (v *viewer) offer(i item) {
	if v.inStep || i.isKey() && len(v.items) < mostWaiting/2 {
		select {
		case v.items <- i:
			v.inStep = true
		default:
			v.inStep = false
		}
	}
}

// send goes on until the socket fails, or ctx is done.
func (v *viewer) send(ctx context.Context, socket *websocket.Conn) (err error) {
	for ; len(v.past) > 0 && err == nil; v.past = v.past[1:] {
		err = v.write(ctx, socket, v.past[0])
	}
	for v.past = nil; err == nil; {
		select {
		case i := <-v.items:
			err = v.write(ctx, socket, i)
		case i := <-v.stills:
			err = v.write(ctx, socket, i)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (v *viewer) write(ctx context.Context, socket *websocket.Conn, i item) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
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

func (v *viewer) messagesOf(i item) []any {
	switch {
	case i.still != nil:
		return []any{i.scene, i.still}
	case i.scene != nil:
		return []any{i.scene}
	case i.sample.Track != v.track:
		v.track = i.sample.Track
		return []any{map[string]string{"codec": v.track.Codec}, v.track.Init, fmp4.Fragment(0, i.sample)}
	}
	return []any{fmp4.Fragment(0, i.sample)}
}

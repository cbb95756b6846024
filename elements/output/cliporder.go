package output

import (
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A frameOrder detects a stream with B-frames whose timestamps do not say when each is shown, such as a bare .h264
// file. Its decoder gives the frames in another order than they came, yet the timestamps only ever rise.
// A clip of it would play with its frames out of order.
type frameOrder struct {
	codedPTS     time.Duration // of the latest coded frame
	codedArrived time.Time     // of the latest coded frame
	rawArrived   time.Time     // of the latest raw frame

	codedAreReordered bool // the coded frames' own times show the reordering, so all is well
	rawReorderings    int  // how many raw frames had arrived before the one ahead of them
}

// sureReorderings is how many raw frames must be out of order before that is an error. One is not enough, since the
// pipeline may still be holding back the coded frames that would explain it.
const sureReorderings = 4

func (o *frameOrder) seeCoded(b *buffers.Buffer) {
	isFirst := o.codedArrived.IsZero()
	if !isFirst && (b.PTS < o.codedPTS || b.Arrived.Before(o.codedArrived)) {
		o.codedAreReordered = true
	}
	o.codedPTS = b.PTS
	o.codedArrived = b.Arrived
}

// check takes the next raw frame.
func (o *frameOrder) check(b *buffers.Buffer) error {
	if b.Arrived.Before(o.rawArrived) {
		o.rawReorderings++
	}
	o.rawArrived = b.Arrived
	if o.rawReorderings < sureReorderings || o.codedAreReordered || o.codedArrived.IsZero() {
		return nil
	}
	return pipeline.Invalidf(`%s has B-frames, and no timestamps that say when to show them; `+
		`put "h264parse" or "h265parse" before decodebin`, b.Source)
}

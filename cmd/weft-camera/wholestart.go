package main

import (
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// longestWaitForWhole lets a camera play that is never free of loss.
const longestWaitForWhole = 10 * time.Second

// wholeStart is an element that drops damaged frames at the start, and after an outage, until a whole one comes.
// A stream that is joined between key frames begins with smears. They would give false events, and no clip has them.
//
// It also drops the last frames from before an outage, which a decoder or an encoder gives up only when new ones come.
// They would make the outage look like time that was watched.
type wholeStart struct {
	hasBegun     bool
	firstDropped time.Time
	outage       time.Time // when the last was noticed
}

var _ pipeline.StreamWatcher = (*wholeStart)(nil)

func (*wholeStart) Rule() pipeline.Rule {
	return pipeline.Rule{Uses: pipeline.NoResults, Traits: pipeline.Blind | pipeline.Relays | pipeline.HidesNothing}
}

func (w *wholeStart) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.Arrived.Before(w.outage) {
		return nil
	}
	if !w.hasBegun && b.Flags.Has(buffers.Damaged) {
		if w.firstDropped.IsZero() {
			w.firstDropped = time.Now()
		}
		if time.Since(w.firstDropped) < longestWaitForWhole {
			return nil
		}
	}
	w.hasBegun = true
	return out.Push(b)
}

func (w *wholeStart) StreamOffline(buffers.Stream, pipeline.Output) error {
	*w = wholeStart{outage: time.Now()}
	return nil
}

package main

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// arrivals is an element that, until something is drawn on a camera, has each new person enter a zone with no name.
type arrivals struct{ lastTrack int }

func (*arrivals) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (a *arrivals) Process(b *buffers.Buffer, out pipeline.Output) error {
	known := a.lastTrack
	for _, d := range b.Detections {
		a.lastTrack = max(a.lastTrack, d.Track)
		if d.Track > known && d.Label == "person" && len(b.Counts) == 0 {
			b.Events = append(b.Events, buffers.Event{Type: "enter", Track: d.Track, Label: d.Label})
		}
	}
	return out.Push(b)
}

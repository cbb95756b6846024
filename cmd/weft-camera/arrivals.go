package main

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// arrivals is an element that gives each new person an "enter" event with no zone. It does so only while the camera has
// no zones or lines, so that the list of events is of use from the start.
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

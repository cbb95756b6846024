package main

import (
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// arrivals is an element that gives each new person an "appear" event. It does so only while the camera has no zones or
// lines, so that the list of events is of use from the start.
type arrivals struct {
	labels    []string // that count as arrivals
	lastTrack int
}

// newArrivals takes the labels that the camera looks for. If people are not among them, each of those is an arrival.
func newArrivals(sought []string) *arrivals {
	if sought == nil || slices.Contains(sought, "person") {
		return &arrivals{labels: []string{"person"}}
	}
	return &arrivals{labels: sought}
}

func (*arrivals) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

// EventNames also has those of zones, which names only the events of the rules that its shapes start with.
// The element clipsink would take the others for misspelt, though a shape may be given such a rule at any time.
func (*arrivals) EventNames() []string { return store.ListedTypes() }

func (a *arrivals) Process(b *buffers.Buffer, out pipeline.Output) error {
	known := a.lastTrack
	for _, d := range b.Detections {
		a.lastTrack = max(a.lastTrack, d.Track)
		if d.Track > known && slices.Contains(a.labels, d.Label) && len(b.Counts) == 0 {
			b.Events = append(b.Events, buffers.Event{Type: store.Appear, Track: d.Track, Label: d.Label, Box: d.Box})
		}
	}
	return out.Push(b)
}

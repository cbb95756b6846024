package shm

import (
	"maps"
	"slices"
)

// A Stream is what a writer keeps for one stream. The zero value is that of a new one.
type Stream struct {
	marksKeys  bool                  // without that, to wait for a key frame would be to wait for ever
	deliveries map[*client]*delivery // of the readers that have been offered any of it
}

// A delivery is how far one reader has got with one stream.
type delivery struct {
	hasGap bool        // it did not get the latest buffer
	missed description // has the events of the buffers that it did not get
}

// deliveryTo returns a reader's delivery. It is nil if the reader must wait for a key frame to start at.
func (s *Stream) deliveryTo(c *client, needsEarlierFrames bool) *delivery {
	if s.deliveries[c] == nil && !needsEarlierFrames {
		if s.deliveries == nil {
			s.deliveries = map[*client]*delivery{}
		}
		maps.DeleteFunc(s.deliveries, func(other *client, _ *delivery) bool { return other.hasLeft() })
		s.deliveries[c] = &delivery{}
	}
	return s.deliveries[c]
}

// miss keeps the events of a buffer that is dropped for the reader, for the next that it gets.
func (d *delivery) miss(dropped description) {
	d.hasGap = true
	if len(dropped.Events) == 0 {
		return
	}
	events := slices.Concat(d.missed.Events, dropped.Events)
	dropped.Results = dropped.OnlyCounts()
	dropped.Events = events
	dropped.Masks = nil
	d.missed = dropped
}

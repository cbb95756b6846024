package vision

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// savedZones is what a state file has of one source. Later versions must read it, so add to it, but change nothing.
type savedZones struct {
	// Time is that of the last frame, if it had one.
	Time   time.Time             `json:"time,omitzero"`
	Totals map[string]shapeTotal `json:"totals"`
	Inside []savedTrack          `json:"inside,omitempty"`
}

// A savedTrack is someone who was in a zone.
type savedTrack struct {
	Track  int                   `json:"track"`
	Label  string                `json:"label"`
	Box    buffers.Box           `json:"box"`
	Visits map[string]savedVisit `json:"zones"`
}

// A savedVisit has its times in seconds before the last frame.
type savedVisit struct {
	Entered     float64 `json:"entered_ago"`
	Seen        float64 `json:"seen_ago"`
	HasLoitered bool    `json:"loitered,omitempty"`
}

// longestInterruption is how long after an outage or a restart someone in a zone is taken for who was there before.
const longestInterruption = 5 * time.Minute

// save returns the counter's state, as of a frame's time. It shares nothing with the counter.
func (s *zoneCounter) save(at time.Time) savedZones {
	saved := savedZones{Time: at, Totals: map[string]shapeTotal{}}
	for name, total := range s.totals {
		saved.Totals[name] = total.clone()
	}
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		v := s.tracks[key]
		if len(v.visits) == 0 {
			continue
		}
		track := savedTrack{Track: v.id, Label: v.label, Box: v.box, Visits: map[string]savedVisit{}}
		for name, visit := range v.visits {
			track.Visits[name] = savedVisit{
				Entered:     (s.now - visit.entered).Seconds(),
				Seen:        (s.now - visit.left).Seconds(),
				HasLoitered: visit.hasLoitered,
			}
		}
		saved.Inside = append(saved.Inside, track)
	}
	return saved
}

// restoreZoneCounter returns a counter that goes on from a state, at the time of its first frame. Those who were inside
// are awaited: whoever is seen in the same zone takes over the visit, and otherwise it ends.
func restoreZoneCounter(saved savedZones, at time.Time) zoneCounter {
	s := newZoneCounter()
	for name, total := range saved.Totals {
		s.totals[name] = new(total.clone())
	}
	ago := func(seconds float64) time.Duration { return -time.Duration(seconds * float64(time.Second)) }
	for i, track := range saved.Inside {
		v := newZoneTrack(track.Track)
		v.label = track.Label
		v.box = track.Box
		v.isAwaited = true
		for name, visit := range track.Visits {
			v.visits[name] = zoneVisit{
				entered: ago(visit.Entered), left: ago(visit.Seen), hasLoitered: visit.HasLoitered,
			}
		}
		s.tracks[i-len(saved.Inside)] = v // track numbers start again, so these must not be found by theirs
	}
	if !saved.Time.IsZero() && !at.IsZero() { // files with no clock follow each other at once
		s.now = max(at.Sub(saved.Time), 0)
	}
	s.resumed = s.now
	if s.now > longestInterruption {
		s.endAllTracks()
	}
	return s
}

// wallTimeOf returns the time by which an interruption is measured, or zero for a file with no clock. A live frame's
// own would not do: after each start it changes from this machine's clock to the camera's, which may be far off.
func wallTimeOf(b *buffers.Buffer) time.Time {
	if b.Stream.Live() {
		return b.Arrived
	}
	return b.Time
}

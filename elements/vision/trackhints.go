package vision

import (
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/model/card"
)

// trackHints is what nms attaches to a frame for a track after it.
type trackHints struct {
	frame buffers.Box // in which the boxes lie
	// weak is what scored too low to be reported, and may yet continue a track.
	weak []buffers.Detection
	// hidesWeak says that the user has set a limit on what is reported, so even one that continues a track is not.
	hidesWeak bool
	reported  int // how many detections the frame had
	detectors []detectorHint
}

// A detectorHint is the score that starts a track, for the labels of one model.
type detectorHint struct {
	labels    labels
	threshold float32
}

// usualTrackThreshold is for detections of which no card tells, such as those of a recording.
const usualTrackThreshold = 0.5

// trackThresholdOf returns the score that starts a track. A detection that is only just worth reporting is not enough.
func trackThresholdOf(c *card.Card) float32 {
	const headroom = 1.0 / 6 // of the scores above the threshold: 0.4 becomes 0.5
	switch {
	case c.TrackThreshold != nil:
		return float32(*c.TrackThreshold)
	case c.Threshold != nil:
		return float32(*c.Threshold + headroom*(1-*c.Threshold))
	}
	return usualTrackThreshold
}

// weakThresholdOf returns the lowest score that continues a track. Below it are only many boxes of nothing.
func weakThresholdOf(c *card.Card) float32 {
	const below, leastShare = 0.35, 0.3 // of the score that starts one
	start := trackThresholdOf(c)
	return max(start-below, leastShare*start)
}

// hintsOf returns a frame's hints. If the frame has been resized since, the weak detections no longer fit it.
func hintsOf(b *buffers.Buffer) trackHints {
	hints, _ := buffers.Attached[trackHints](b)
	if hints.frame != frameBoxOf(b) {
		hints.weak = nil
	}
	return hints
}

// thresholdOf returns the score from which a detection starts a track: that of the first model which has its label.
func (h trackHints) thresholdOf(d *buffers.Detection) float32 {
	for _, detector := range h.detectors {
		if detector.labels.of(d.Class) == d.Label {
			return detector.threshold
		}
	}
	return usualTrackThreshold
}

// addTrackHints adds what one model has found to a frame's hints. Branches of a tee share those, so it copies them.
func (s *nmsDecoder) addTrackHints(b *buffers.Buffer, weak []buffers.Detection) {
	hints := hintsOf(b)
	hints.frame = frameBoxOf(b)
	hints.weak = slices.Concat(hints.weak, weak)
	hasLimit := s.Threshold != nil || s.MaxDetections != 0
	hints.hidesWeak = hints.hidesWeak || hasLimit && len(weak) > 0
	hints.reported = len(b.Detections)
	hints.detectors = append(slices.Clip(hints.detectors), detectorHint{s.labels, trackThresholdOf(s.model.card)})
	buffers.Attach(b, hints)
}

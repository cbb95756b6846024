package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nearby"
	"github.com/weft/weft/elements/vision/internal/assign"
)

// A stage pairs some of the trajectories and detections that earlier stages have left.
type stage struct {
	confident bool    // it takes the detections that reach the threshold, or else the others
	lost      bool    // it takes trajectories that were missed last time, too
	widened   bool    // boxes grow by the doubt in each trajectory's position
	least     float32 // overlap
}

// The first two stages are ByteTrack's. The third finds what moves too far between frames to overlap itself.
var stages = []stage{
	{confident: true, lost: true, least: 0.25},
	{least: 0.5},
	{confident: true, widened: true, least: 0.25},
}

// mostOptions bounds the detections that one trajectory chooses from, in a pile of boxes.
const mostOptions = 16

// associate returns the trajectory of each detection, or nil.
func associate(all []*trajectory, detections []buffers.Detection, threshold float32) []*trajectory {
	owners, free := make([]*trajectory, len(detections)), slices.Clone(all)
	for _, s := range stages {
		var expected, seen []extent
		for i, t := range free {
			if t != nil && (s.lost || t.misses == 0) {
				expected = append(expected, extent{widen(t.box(), s.slack(t)), i})
			}
		}
		for i := range detections {
			if d := &detections[i]; owners[i] == nil && d.Score >= threshold == s.confident && isFollowable(d.Box) {
				seen = append(seen, extent{d.Box, i})
			}
		}
		if len(expected) == 0 || len(seen) == 0 {
			continue
		}
		options := make([][]assign.Option, len(free))
		eachMeeting(expected, seen, func(e, found extent) {
			t := free[e.index]
			if gain := overlap(e.Box, widen(found.Box, s.slack(t))); gain >= s.least && t.label == detections[found.index].Label {
				if t.id == 0 {
					gain /= 2 // so that a stray box beside an object does not take over its identity
				}
				options[e.index] = withOption(options[e.index], assign.Option{Column: found.index, Gain: float64(gain)})
			}
		})
		for i, column := range assign.Best(options, len(detections)) {
			if column != assign.None {
				owners[column], free[i] = free[i], nil
			}
		}
	}
	return owners
}

func isFollowable(b buffers.Box) bool {
	const far = 1 << 20
	return b.Width > 0 && b.Height > 0 && abs(b.X)+abs(b.Y)+b.Width+b.Height < far
}

func (s stage) slack(t *trajectory) float32 {
	if !s.widened {
		return 0
	}
	return float32(min(2*t.x.StdDev(), sizeOf(t.box())))
}

func widen(b buffers.Box, by float32) buffers.Box {
	return buffers.Box{X: b.X - by, Y: b.Y - by, Width: b.Width + 2*by, Height: b.Height + 2*by}
}

func withOption(options []assign.Option, o assign.Option) []assign.Option {
	at, _ := slices.BinarySearchFunc(options, o, func(a, b assign.Option) int { return cmp.Compare(b.Gain, a.Gain) })
	return slices.Insert(options, at, o)[:min(len(options)+1, mostOptions)]
}

// An extent is a box, and its place in a list.
type extent struct {
	buffers.Box
	index int
}

// eachMeeting calls meet for each pair of boxes that overlap.
func eachMeeting(as, bs []extent, meet func(a, b extent)) {
	grid := nearby.For(bs, func(b *extent) buffers.Box { return b.Box })
	for i, b := range bs {
		grid.Add(i, b.Box)
	}
	for _, a := range as {
		for i := range grid.Near(a.Box) {
			if area(intersection(a.Box, bs[i].Box)) > 0 {
				meet(a, bs[i])
			}
		}
	}
}

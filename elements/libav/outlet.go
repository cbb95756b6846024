//go:build cgo

package libav

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A kind of stream is the start of its pads' names.
type kind string

const (
	video kind = "video"
	audio kind = "audio"
)

var padNames = []string{"video_%u", "audio_%u"}

// An outlet is a linked output, and the stream that it is for.
type outlet struct {
	pipeline.Output
	kinds []kind // that would do, best first
	index int    // among the streams of its kind
}

// outletsOf takes what the element gives of each kind. A link that names no pad is for the kinds that suit it.
func outletsOf(h *pipeline.Host, givesVideo, givesSound buffers.Caps) (outlets []outlet) {
	for _, out := range h.Outputs() {
		o := outlet{Output: out}
		if name, number, named := strings.Cut(out.Pad(), "_"); named {
			o.kinds = []kind{kind(name)}
			o.index, _ = strconv.Atoi(number) // too many digits give the largest int
		}
		if out.Pad() == "" && !out.Wanted().Intersect(givesVideo).IsEmpty() {
			o.kinds = append(o.kinds, video)
		}
		if out.Pad() == "" && !out.Wanted().Intersect(givesSound).IsEmpty() {
			o.kinds = append(o.kinds, audio)
		}
		outlets = append(outlets, o)
	}
	return outlets
}

// carries reports whether the outlet is for a stream that comes alone.
func (o outlet) carries(k kind) bool { return o.index == 0 && slices.Contains(o.kinds, k) }

func (o outlet) choose(all []*track) (*track, error) {
	for _, k := range o.kinds {
		tracks := slices.DeleteFunc(slices.Clone(all), func(t *track) bool { return t.kind != k })
		if o.index < len(tracks) {
			return tracks[o.index], nil
		}
		if len(tracks) > 0 {
			return nil, fmt.Errorf("it has no %s: its last %s stream is %[2]s_%d", o.Pad(), k, len(tracks)-1)
		}
	}
	return nil, fmt.Errorf("it has no %s stream", o.kinds[0])
}

// choose returns the track for each outlet, and makes those the ones that are read.
// Describing asks for all that can be known of their formats.
func (d *demuxer) choose(outlets []outlet, describing bool) (chosen []*track, err error) {
	if slices.ContainsFunc(outlets, func(o outlet) bool { return o.kinds[0] == audio }) {
		d.findStreamInfo()
	}
	for _, o := range outlets {
		t, err := o.choose(d.tracks)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, t)
	}
	first := chosen[0]
	if slices.ContainsFunc(chosen, func(t *track) bool { return t != first || t.kind == audio }) {
		d.findStreamInfo()
		shareStart(d.tracks)
	} else if f, _ := first.format(); describing && f.Width == 0 {
		d.findStreamInfo()
	}
	d.tracks = chosen
	return chosen, nil
}

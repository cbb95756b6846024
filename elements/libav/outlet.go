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

// takesMainVideo reports whether the outlet leaves it open which video stream it gets.
func (o outlet) takesMainVideo() bool { return o.Pad() == "" && o.kinds[0] == video }

// lacksSize reports whether the container's header leaves out the size of a video track's pictures.
func (t *track) lacksSize() bool {
	f, _ := t.format()
	return t.kind == video && f.Width == 0
}

func tracksOf(k kind, all []*track) []*track {
	return slices.DeleteFunc(slices.Clone(all), func(t *track) bool { return t.kind != k })
}

// choose takes the file's tracks, and its main video if it has several to choose from.
func (o outlet) choose(all []*track, mainVideo *track) (*track, error) {
	if o.takesMainVideo() && mainVideo != nil {
		return mainVideo, nil
	}
	for _, k := range o.kinds {
		tracks := tracksOf(k, all)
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
	var mainVideo *track
	if len(tracksOf(video, d.tracks)) > 1 && slices.ContainsFunc(outlets, outlet.takesMainVideo) {
		if len(outlets) > 1 || describing && slices.ContainsFunc(d.tracks, (*track).lacksSize) {
			d.findStreamInfo() // while it can still see the first packets
		}
		mainVideo = d.mainVideo(tracksOf(video, d.tracks))
	}
	for _, o := range outlets {
		t, err := o.choose(d.tracks, mainVideo)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, t)
	}
	first := chosen[0]
	if slices.ContainsFunc(chosen, func(t *track) bool { return t != first || t.kind == audio }) {
		d.findStreamInfo()
		shareStart(d.tracks)
	} else if describing && first.lacksSize() {
		d.findStreamInfo()
	}
	d.tracks = chosen
	return chosen, nil
}

//go:build cgo

package libav

import (
	"bytes"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// deepestReorder is the most frames that any codec lets a later packet overtake.
const deepestReorder = 16

// regularity tells whether a stream is regular: each packet gives one picture, in the order of their timestamps, and in
// the format of the last. Only then can a frame be numbered, and its use be asked, without its being decoded.
//
// It counts the pictures in a row that came out as expected. A stream that does not reorder is regular after one.
// Anything unexpected, such as new parameter sets or a repeated timestamp, resets the count to below zero, so that it
// then takes deepestReorder more.
type regularity struct {
	streak int   // pictures in a row that came out as expected; 0 only before the first
	since  int64 // the serial number of the latest irregular packet

	stamps   []time.Duration // of the latest packets
	shown    time.Duration   // the timestamp of the latest picture's packet
	format   buffers.Format  // of the coded frames
	settings []byte
}

// isEstablished reports whether enough pictures have come as expected, given the stream's reorder depth. One that
// reorders may have its timestamps in decoding order, which takes a few pictures to show.
func (r *regularity) isEstablished(depth int) bool { return r.streak > min(4*depth, deepestReorder) }

// reset starts the count again. Only pictures from the given packet on add to it.
func (r *regularity) reset(serial int64) {
	r.since = max(r.since, serial)
	if r.streak != 0 { // a stream's start is expected to be irregular
		r.streak = -deepestReorder
	}
}

func (r *regularity) seePacket(f *codedFrame, format buffers.Format, depth int) {
	changed := format != r.format || f.newCodecData() != nil
	r.format = format
	if len(f.settings) > 0 && !bytes.Equal(f.settings, r.settings) {
		changed = true
		r.settings = bytes.Clone(f.settings)
	}
	if changed || !f.hasPicture || !f.isCut() && !r.fits(f.pts, depth) {
		r.reset(f.serial)
	}
}

// fits notes a timestamp, and reports whether reordering explains it.
func (r *regularity) fits(pts time.Duration, depth int) bool {
	overtaken := 0
	for _, earlier := range r.stamps {
		if earlier > pts {
			overtaken++
		}
	}
	fits := pts != noTime && !slices.Contains(r.stamps, pts) && overtaken <= depth
	if len(r.stamps) > deepestReorder {
		r.stamps = slices.Delete(r.stamps, 0, 1)
	}
	r.stamps = append(r.stamps, pts)
	return fits
}

// seePicture takes a picture with the timestamp of its packet. The fields of an interlaced one may be a packet each.
func (r *regularity) seePicture(p picture, pts time.Duration) {
	switch {
	case p.interlaced, pts == noTime, r.streak != 0 && pts <= r.shown:
		r.reset(p.serial)
	case p.serial >= r.since:
		r.streak++
		if r.streak == 0 { // that is kept for the start
			r.streak++
		}
	}
	r.shown = pts
}

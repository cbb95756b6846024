//go:build cgo

package libav

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// mostPending is more packets than any decoder holds back. One that is older than that will never give a picture.
const mostPending = 128

// assumedRate stands in, as in FFmpeg, where a stream has neither timestamps nor a rate.
var assumedRate = buffers.Fraction{Num: 25, Den: 1}

// A frameTracker keeps the metadata of one stream's packets while they are in the decoder, and gives it to their
// pictures. Pictures come out later and in another order, so each packet gets a serial number, which the decoder
// carries through to its picture.
//
// It also numbers the frames, and leaves a gap for each that was lost. If the third of four packets cannot be decoded,
// the three pictures are frames 0, 1 and 3.
type frameTracker struct {
	live     bool // timestamps are left as they come
	fromZero bool // timestamps are moved so that the first is zero

	pending   []entry // in decoding order
	latest    entry   // of the latest packet
	nextCoded int64   // the frame number that the next packet has, if none was dropped upstream

	shown    int64 // pictures so far
	skipped  int64 // frames before the latest picture that never became one
	furthest int64 // the highest serial number of any picture so far
	damage   damage
	origin   time.Duration                         // the timestamp that becomes zero
	last     struct{ pts, duration time.Duration } // of the latest frame
}

// An entry is what is kept of one packet.
type entry struct {
	dependencies
	meta   buffers.Meta
	format buffers.Format
	gap    int64 // frames dropped just before it
	failed bool
}

// addPacket records a packet, and returns its serial number and what it may be predicted from.
func (t *frameTracker) addPacket(meta buffers.Meta, f buffers.Format, headers headerInfo) dependencies {
	if len(t.pending) == mostPending {
		t.countLost(&t.pending[0])
		t.pending = slices.Delete(t.pending, 0, 1)
	}
	serial := t.latest.serial + 1
	if meta.Flags.Has(buffers.Discontinuous) {
		t.damage.markBad(serial - 1)
	}
	if meta.Flags.Has(buffers.Damaged) && !headers.disposable {
		t.damage.markBad(serial)
	}
	deps := t.damage.addPacket(serial, headers, meta.PTS)
	t.latest = entry{dependencies: deps, meta: meta, format: f}
	t.pending = append(t.pending, t.latest)
	t.pending[len(t.pending)-1].gap = max(meta.Frame-t.nextCoded, 0)
	t.nextCoded = meta.Frame + 1
	return deps
}

// fail records that a packet could not be decoded. Those before the first picture are no loss:
// a stream that is joined midway starts there.
func (t *frameTracker) fail(serial int64) {
	if i := t.find(serial); i >= 0 && t.shown > 0 {
		t.pending[i].failed = true
	}
	t.damage.markBad(serial)
}

// restarts reports whether a packet belongs to another file than the last did.
func (t *frameTracker) restarts(meta buffers.Meta) bool {
	return meta.FileNumber != t.latest.meta.FileNumber || meta.Frame == 0 && t.latest.meta.Frame > 0
}

func (t *frameTracker) find(serial int64) int {
	return slices.IndexFunc(t.pending, func(e entry) bool { return e.serial == serial })
}

// countLost counts, once, the frames that were dropped just before an entry, and its own if that failed.
func (t *frameTracker) countLost(e *entry) {
	t.skipped += e.gap
	if e.failed {
		t.skipped++
	}
	e.gap, e.failed = 0, false
}

// takeEntry takes out a picture's entry. A packet's second picture finds none, but comes out at once.
func (t *frameTracker) takeEntry(serial int64) entry {
	i := t.find(serial)
	if i < 0 {
		return t.latest
	}
	e := t.pending[i]
	t.pending[i].failed = false
	for j := range i + 1 {
		t.countLost(&t.pending[j])
	}
	t.pending = slices.Delete(t.pending, i, i+1)
	return e
}

// next returns the number of the next frame.
func (t *frameTracker) next() int64 { return t.shown + t.skipped }

// label gives the next picture its metadata.
func (t *frameTracker) label(p picture) {
	e := t.describe(p.Buffer, p.serial, p.dts)
	t.flagDamage(p, e)
}

// describe gives the next frame, decoded or not, the metadata of its packet, whose entry it returns.
func (t *frameTracker) describe(b *buffers.Buffer, serial int64, dts time.Duration) entry {
	e := t.takeEntry(serial)
	completeFormat(&b.Format, e.format)
	b.Meta = e.meta
	b.Frame = t.next()
	t.furthest = max(t.furthest, e.serial)
	nearLoss := t.damage.affects(dependencies{serial: t.furthest, oldest: e.oldest})
	t.stamp(b, dts, nearLoss)
	t.shown++
	return e
}

// completeFormat adds what the container said.
func completeFormat(f *buffers.Format, coded buffers.Format) {
	f.Orientation = cmp.Or(f.Orientation, coded.Orientation)
	f.FrameRate = cmp.Or(coded.FrameRate, f.FrameRate)
	// The container's ratio wins, as in av_guess_sample_aspect_ratio: people mend a file's shape by remuxing it.
	f.PixelAspect = cmp.Or(coded.PixelAspect, f.PixelAspect)
	if f.PixelAspect.Num == f.PixelAspect.Den { // so that it makes no other format to say that pixels are square
		f.PixelAspect = buffers.Fraction{}
	}
	if !f.Interlace.HasFields() && coded.Interlace.HasFields() {
		f.Interlace = coded.Interlace
		f.FieldOrder = coded.FieldOrder
	}
	if f.Color.Transfer == 0 {
		f.Color.Transfer = coded.Color.Transfer
		f.Color.Primaries = coded.Color.Primaries
	}
	if isYUV(f.Pixels) {
		f.Color.Matrix = cmp.Or(f.Color.Matrix, coded.Color.Matrix)
		f.Color.FullRange = f.Color.FullRange || coded.Color.FullRange
	}
}

// flagDamage marks a picture that is damaged, or predicted from one that was.
func (t *frameTracker) flagDamage(p picture, e entry) {
	if p.damaged && !e.disposable {
		t.damage.markBad(e.serial)
	}
	if p.damaged || e.failed || t.damage.affects(e.dependencies) {
		p.Flags |= buffers.Damaged
	}
}

// stamp keeps a file's timestamps rising. Where they go back, as at a join, each frame follows the last. Near a loss,
// though, a decoder may show a frame out of turn, and to give that one a full period would delay all the rest.
func (t *frameTracker) stamp(b *buffers.Buffer, dts time.Duration, nearLoss bool) {
	if b.PTS == noTime {
		b.PTS = dts
	}
	if t.shown == 0 && t.fromZero && b.PTS != noTime {
		t.origin = b.PTS
	}
	switch {
	case b.PTS != noTime && (t.live || t.shown == 0 || b.PTS-t.origin > t.last.pts):
		b.PTS -= t.origin
	case b.PTS != noTime && nearLoss:
		b.PTS = t.last.pts + time.Millisecond
	default:
		b.PTS = t.last.pts + t.last.duration
	}
	b.DTS = b.PTS
	b.Duration = cmp.Or(b.Duration, b.Format.FrameRate.Period(1))
	t.last.pts = b.PTS
	t.last.duration = cmp.Or(b.Duration, assumedRate.Period(1))
}

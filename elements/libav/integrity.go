package libav

// #include "ffmpeg.h"
// #include <libavutil/crc.h>
import "C"

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/framing"
	"github.com/weft/weft/elements/internal/nal"
)

// This file finds out whether the file that a demuxer reads is whole. FFmpeg skips what it cannot read, and ends a
// truncated file just as it does a whole one, so the evidence comes from elsewhere: the container's framing, the
// lengths in its headers and packets, and FFmpeg's log. None of it depends on which frames are decoded.

// notePacket takes the next packet of any stream.
func (d *demuxer) notePacket(p packet) {
	offset := int64(p.av.pos)
	d.furthest = max(d.furthest, offset)
	if _, seen := d.firstOffsets[p.av.stream_index]; !seen {
		d.firstOffsets[p.av.stream_index] = offset
	}
	isCorrupt := p.av.flags&C.AV_PKT_FLAG_CORRUPT != 0 && d.name != "mpegts" // see correctPacket
	d.cut = isCorrupt && d.reader.io.eof_reached != 0
}

// correctPacket corrects what FFmpeg gets wrong about a packet that follows a loss or a join.
func (d *demuxer) correctPacket(t *track, p packet) {
	d.reader.scanTo(int64(p.av.pos) + int64(p.av.size))
	d.collectFaults()
	switch {
	case d.name == "mpegts":
		// It takes a join for a loss. The framing tells them apart.
		p.av.flags &^= C.AV_PKT_FLAG_CORRUPT
	case d.cut && d.isOpenEnded():
		// It takes the last packet for a truncated one, as it is shorter than the rest.
		p.av.flags &^= C.AV_PKT_FLAG_CORRUPT
	case d.name == "mov" && d.reader.followsJoin(int64(p.av.pos)):
		// It takes a fragment whose time goes back for a repeat.
		p.av.flags &^= C.AV_PKT_FLAG_DISCARD
	case d.name == "avi" && t.kind == video && d.losses.count > 0:
		t.retime(p)
	}
}

// inspect takes a track's next packet, and marks it if something is lost in it or before it.
func (d *demuxer) inspect(t *track, p packet, meta *buffers.Meta) {
	offset, size := int64(p.av.pos), int64(p.av.size)
	if t.lengthsDisagree(p) || d.isBareJPEG() && t.jpegs.HasHole(p.bytes()) {
		fault := framing.Fault{From: offset, To: offset + size, Stream: framing.AnyStream}
		fault.Cause = fmt.Sprintf("the frame at offset %d cannot be read", offset)
		d.losses.add(fault, []*track{t})
	}
	// MPEG-PS does not count its packs, so a file that lacks some looks like one with a pause, but for the torn frame.
	if d.name == "mpeg" && t.jumpsTo(*meta) && t.last.followsDamage() {
		at := max(offset, t.offset)
		fault := framing.Fault{From: at, To: at, Stream: framing.AnyStream}
		fault.Cause = fmt.Sprintf("packets are missing before offset %d", at)
		d.losses.add(fault, []*track{t})
	}
	meta.Flags |= d.losses.follow(t, offset, size, *meta)
	t.played += meta.Duration
	if t.played == 0 { // its packets have no durations to add up
		t.declared = 0
	}
	if meta.PTS != noTime {
		t.hasGap = t.hasGap || t.packets > 1 && meta.PTS > t.due+timeRounding
		t.due = meta.PTS + meta.Duration
	}
	if d.name == "flac" && t.packets == 1 { // FFmpeg gives it all up to the end of damage near the start, as one packet
		t.hasGap = !passesFLACChecksum(p)
	}
	if t.kind == video && (d.name == "mpegts" || d.name == "mpeg") || d.name == "flac" {
		t.last.codec = t.stream.codecpar.codec_id
		t.last.add(p)
	}
}

// timeRounding is more than two times differ by that are the same but for rounding.
const timeRounding = time.Millisecond

func (d *demuxer) isBareJPEG() bool { return d.name == "mjpeg" || d.name == "jpeg_pipe" && !d.photo }

func (d *demuxer) collectFaults() {
	if d.reader.scanner != nil {
		d.newFaults = append(d.newFaults, d.reader.scanner.Faults()...)
	}
	for _, fault := range d.newFaults {
		d.losses.add(fault, d.tracks)
	}
	d.newFaults = nil
}

// endsInsideRawFrame takes where the read that found the end began. FFmpeg drops a part of a Y4M frame in silence.
func (d *demuxer) endsInsideRawFrame(start int64) bool {
	return d.name == "yuv4mpegpipe" && d.reader.io.eof_reached != 0 && d.reader.tell() > start
}

// callForPackets makes a call that reads packets. An error that the demuxer logs meanwhile is noted as a possible loss.
func (d *demuxer) callForPackets(read func() C.int) outcome {
	from := d.reader.tell()
	result := call(read)
	if result.mayBeLoss() && !d.reader.mayHaveMetJoin(from) && len(d.newFaults) < mostAwaited {
		fault := framing.Fault{From: from, To: d.reader.tell(), Stream: framing.AnyStream, Doubtful: true}
		fault.Cause = result.logged
		d.newFaults = append(d.newFaults, fault)
		d.logged = cmp.Or(d.logged, result.logged)
	}
	return result
}

// mayBeLoss leaves out errors in an FLV's metadata. GStreamer's flvmux pads that with a string too long for FFmpeg.
func (o outcome) mayBeLoss() bool {
	return o.byDemuxer && !strings.HasPrefix(o.logged, "AMF_DATA_TYPE")
}

// lengthsDisagree reports whether a packet of H.264 or H.265 is not the series of units, each after its length, that
// MP4, Matroska and FLV store. It takes one good packet to show that the track keeps to that.
func (t *track) lengthsDisagree(p packet) bool {
	lengthSize := 0
	switch t.stream.codecpar.codec_id {
	case C.AV_CODEC_ID_H264:
		lengthSize = lengthSizeAt(t.codecData(), 4)
	case C.AV_CODEC_ID_HEVC:
		lengthSize = lengthSizeAt(t.codecData(), 21)
	}
	if p.newCodecData() != nil {
		t.hasLengths = false
	}
	if lengthSize == 0 || p.av.flags&C.AV_PKT_FLAG_CORRUPT != 0 { // that one is truncated
		return false
	}
	agree := lengthsAgree(p.bytes(), lengthSize)
	t.hasLengths = t.hasLengths || agree
	return t.hasLengths && !agree
}

// lengthsAgree allows the padding that some muxers put after the last unit: a few bytes, or zeros.
func lengthsAgree(data []byte, lengthSize int) bool {
	found := false
	for len(data) > lengthSize {
		unit, rest, err := nal.Cut(data, lengthSize)
		if err != nil {
			return false
		}
		found = found || len(unit) > 0
		data = rest
	}
	return found
}

// retime gives a frame of an AVI the time that the index has for it. FFmpeg counts packets instead, so all that
// follow a loss would come too early.
func (t *track) retime(p packet) {
	const chunkHeader = 8
	if p.av.dts == C.AV_NOPTS_VALUE {
		return
	}
	entry := func(i int) *C.AVIndexEntry { return C.avformat_index_get_entry(t.stream, C.int(i)) }
	count, chunk := int(C.avformat_index_get_entries_count(t.stream)), p.av.pos-chunkHeader
	i := sort.Search(count, func(i int) bool { return entry(i).pos >= chunk })
	if i < count && entry(i).pos == chunk {
		t.delay = max(entry(i).timestamp-p.av.dts, t.delay)
	}
	p.av.dts += t.delay
	if p.av.pts != C.AV_NOPTS_VALUE {
		p.av.pts += t.delay
	}
}

// stopAtJoin are the containers whose demuxers read no further than the first file's end.
var stopAtJoin = []string{"wav", "w64", "aiff", "caf", "gif", "apng"}

// ending says why there are no more packets, given the call that found none. For a whole file that is [io.EOF].
//
// A file can have two things wrong, and the error names both: damage along the way, and a bad end. Signs that a whole
// file may show too, such as a long trailer, give only a warning. A file that is shorter than its header or index says
// counts as truncated only if there is no damage to explain that.
func (d *demuxer) ending(read outcome) error {
	ending := d.reader.finishScan(slices.Contains(stopAtJoin, d.name))
	if d.reader.err != nil {
		return d.reader.err
	}
	d.collectFaults()
	damage := d.losses.finish(d.tracks)
	hasExtraData := ending.Join > 0 || ending.HasTrailer // for which FFmpeg logs errors, though nothing is lost
	if !hasExtraData {
		d.losses.warn(d.logged)
	}
	isZeroed := d.reader.isZeroedAt(ending.OpenEnd)
	if ending.LongTrailer || isZeroed && ending.EndsInZeros {
		d.losses.warn(fmt.Sprintf("nothing after offset %d can be read", ending.OpenEnd))
	}
	short := ending.Short || d.indexPassesEnd() || d.isShorterThanDeclared()
	if short && d.mayBeTrimmed() {
		t := d.tracks[0]
		d.losses.warn(fmt.Sprintf("it holds %v, and its header says %v", rounded(t.played), rounded(t.declared)))
		short = false
	}
	unread := d.unreadJoin(ending)
	var end error
	switch {
	case ending.Truncated, d.cut && !d.isOpenEnded(), d.endsInsideFrame(ending), d.endsInsideFLACFrame():
		end = d.truncation()
	case damage == nil && (short || isZeroed && !ending.EndsInZeros):
		end = d.truncation()
	case d.name == "mov" && d.reader.seeker == nil && d.tracks[0].packets == 0:
		end = errIndexLast
	case damage != nil: // that is reason enough for the end
	case unread > 0:
		end = fmt.Errorf("it has another file joined on at offset %d, which cannot be read", unread)
	case read.code == C.AVERROR_EOF && read.logged == "", hasExtraData && d.reader.io.eof_reached != 0:
		// This is a normal end.
	default:
		end = d.explain(read)
	}
	if damage != nil && end != nil {
		return fmt.Errorf("%w, and %w", damage, end)
	}
	return cmp.Or(damage, end, io.EOF)
}

// unreadJoin returns the offset of a joined file that gave the tracks nothing, or else 0.
func (d *demuxer) unreadJoin(ending framing.Ending) int64 {
	if ending.Join > d.furthest {
		return ending.Join
	}
	if d.name != "mpegts" {
		return 0
	}
	// A segment with other PIDs has streams of its own, which start once the track has ended.
	for _, s := range d.streams() {
		first := d.firstOffsets[s.index]
		succeeds := func(t *track) bool {
			isLater := t.packets > 0 && first > t.offset && int(s.index) >= d.announced
			return isLater && s.codecpar.codec_type == t.stream.codecpar.codec_type
		}
		if slices.ContainsFunc(d.tracks, succeeds) {
			return first
		}
	}
	return 0
}

// truncation says how far the file goes.
func (d *demuxer) truncation() error {
	t := d.tracks[0]
	if !t.timed || t.packets == 0 {
		return errTruncated
	}
	return fmt.Errorf("%w: nothing after %v can be read", errTruncated, rounded(t.time))
}

// openEndedStarts begin a WAV or AIFF that was written to a pipe, and so never learnt its length. Each has the
// stand-in that its writer puts there.
var openEndedStarts = []string{
	"RIFF\xff\xff\xff\xff", // FFmpeg's WAV
	"RIFF\x24\x00\xff\x7f", // GStreamer's WAV
	"FORM\x7f\xff\x00\x2e", // GStreamer's AIFF
}

func (d *demuxer) isOpenEnded() bool {
	startsWith := func(start string) bool { return bytes.HasPrefix(d.reader.head, []byte(start)) }
	return slices.ContainsFunc(openEndedStarts, startsWith) || d.name == "caf" && d.reader.scanner.IsEndless()
}

func (d *demuxer) indexPassesEnd() bool {
	size := d.reader.size()
	for _, s := range d.streams() {
		last := C.avformat_index_get_entry(s, C.avformat_index_get_entries_count(s)-1)
		if last != nil && size >= 0 && int64(C.weft_entry_end(last)) > size {
			return true
		}
	}
	return false
}

// exactlyTimed are the containers whose headers count every sample or frame. Other durations may be guesses.
var exactlyTimed = []string{"flac", "aiff", "au", "mxf"}

// noteDurations must come before findStreamInfo, after which FFmpeg has a guess for any that is missing.
func (d *demuxer) noteDurations() {
	for _, t := range d.tracks {
		if slices.Contains(exactlyTimed, d.name) && !d.isOpenEnded() {
			t.declared = max(t.since(0, t.stream.duration), 0)
		}
	}
}

func (d *demuxer) isShorterThanDeclared() bool {
	return slices.ContainsFunc(d.tracks, func(t *track) bool { return t.declared > t.played+timeRounding })
}

// mayBeTrimmed reports whether a FLAC is an unbroken run of whole frames. "ffmpeg -t 1 -c copy" makes such a file, and
// leaves the old length in its header. A cut nearly always tears a frame.
func (d *demuxer) mayBeTrimmed() bool {
	return d.name == "flac" && !d.tracks[0].hasGap && !d.endsInsideFLACFrame()
}

// passesFLACChecksum relies on the sum of a frame and its own checksum being 0.
func passesFLACChecksum(p packet) bool {
	return C.av_crc(C.av_crc_get_table(C.AV_CRC_16_ANSI), 0, p.av.data, C.size_t(p.av.size)) == 0
}

func (d *demuxer) endsInsideFLACFrame() bool {
	return d.name == "flac" && d.tracks[0].last.isCutSound(d.tracks[0].stream.codecpar)
}

// skipJoin moves past the header of an FLV that is joined to the one that has just ended, and reports whether it did.
// FFmpeg takes that header for a tag of 5 MB, and so loses a shorter file.
func (d *demuxer) skipJoin() bool {
	const headerSize = 13
	if d.name != "flv" || d.reader.seeker == nil {
		return false
	}
	d.reader.scanTo(d.reader.size())
	for _, join := range d.reader.scanner.Joins() {
		if join > d.furthest {
			d.furthest = join
			return C.avio_seek(d.reader.io, C.int64_t(join+headerSize), io.SeekStart) >= 0
		}
	}
	return false
}

func (d *demuxer) endsInsideFrame(ending framing.Ending) bool {
	return slices.ContainsFunc(d.tracks, func(t *track) bool {
		return slices.Contains(ending.Unfinished, int(t.stream.id)) && t.last.isCut()
	})
}

package gst

// #include "gstreamer.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// epoch is where a stream's zero lies for GStreamer, whose timestamps cannot be negative, though a DTS can.
const epoch = time.Hour

// An inlet pushes buffers into a bin.
type inlet struct {
	inletSpec
	bin  *bin
	host *pipeline.Host

	pad       *C.GstPad
	converter converter
	format    buffers.Format // the latest
	inside    buffers.Format // what the bin was told of that
	frames    bufferMaker

	// Each file's timestamps start again, so they are moved to follow those of the file before.
	shift time.Duration // added to the timestamps of this file
	next  time.Duration // where the buffers so far end, and so the shift of the next file

	isNewFile bool          // the next buffer is its file's first
	lastPTS   time.Duration // of the latest buffer, before the shift
}

func (in *inlet) open() {
	in.pad = C.weft_inlet()
	join(in.pad, in.bin.pad(in.head, "sink"))
}

func (in *inlet) push(b *buffers.Buffer) error {
	select {
	case <-in.bin.ended:
		return in.bin.err
	default:
	}
	if b.Format.Media == buffers.RawVideo && b.Format.Color.Transfer != 0 && in.hasPhotoEncoder() {
		frame, err := toneMapped(b)
		if err != nil {
			return in.bin.finish(err)
		}
		in.host.Count(b.Stream, pipeline.Copies, 1)
		b = frame
	}
	if b.Format != in.format {
		if err := in.announce(b); err != nil {
			return in.bin.finish(err)
		}
	}
	buffer, copied, err := in.frames.buffer(b)
	if err != nil {
		return in.bin.finish(err)
	}
	in.stamp(buffer, b)
	flow := C.gst_pad_push(in.pad, buffer)
	if copied {
		in.host.Count(b.Stream, pipeline.Copies, 1)
	}
	if b.Format.Media == buffers.RawVideo && in.converter.redraws() {
		in.host.Count(b.Stream, pipeline.Copies, 1)
	}
	switch flow {
	case C.GST_FLOW_OK, C.GST_FLOW_EOS:
		return nil
	case C.GST_FLOW_NOT_NEGOTIATED:
		return in.bin.finish(fmt.Errorf("it does not take %v", b.Format))
	}
	return in.bin.finish(fmt.Errorf("it refused a buffer: %s", C.GoString(C.gst_flow_get_name(flow))))
}

func (in *inlet) nextFile() { in.isNewFile = true }

// shiftFor returns the shift of the file that begins with a buffer. A photo's time is its place in a sequence, and
// must not become a gap. But one of a muxer's inputs may really start late, and keeps that delay.
func (in *inlet) shiftFor(first *buffers.Buffer) time.Duration {
	runsOn := first.PTS > in.lastPTS
	isOnlyVideo := len(in.bin.in) == 1 && first.Format.Media == buffers.RawVideo
	if runsOn || isOnlyVideo {
		return in.next - first.PTS
	}
	return in.next
}

func (in *inlet) stamp(buffer *C.GstBuffer, b *buffers.Buffer) {
	if in.isNewFile {
		in.isNewFile = false
		in.shift = in.shiftFor(b)
	}
	in.lastPTS = b.PTS
	at := in.shift + b.PTS
	length := b.Duration
	if length <= 0 {
		length = b.Format.FrameRate.Period(1)
	}
	in.next = max(in.next, at+max(length, time.Millisecond))
	if len(in.bin.out) > 0 {
		in.bin.metadata.put(at, b)
	}
	if b.Format.Media == buffers.Bytes {
		return
	}
	if in.to.kind.is("Muxer") { // it would drop what an edit list hides, though what follows is predicted from that
		at = max(at, 0)
	}
	buffer.pts = C.GstClockTime(max(epoch+at, 0))
	if length > 0 {
		buffer.duration = C.GstClockTime(length)
	}
	if b.Format.IsCodedVideo() {
		buffer.dts = C.GstClockTime(max(epoch+in.shift+b.DTS, 0))
		if !b.Flags.Has(buffers.KeyFrame) {
			buffer.mini_object.flags |= C.GST_BUFFER_FLAG_DELTA_UNIT
		}
	}
	if b.Flags.Has(buffers.Discontinuous) {
		buffer.mini_object.flags |= C.GST_BUFFER_FLAG_DISCONT
	}
}

// announce tells the bin of a new format, and adds a converter if the bin does not take it.
func (in *inlet) announce(b *buffers.Buffer) error {
	if b.Format.Media == buffers.WholeFile {
		return errors.New(`it cannot read a whole file; put one "filesrc" straight before it`)
	}
	if err := in.checkOrientation(b.Format); err != nil {
		return err
	}
	in.inside = in.formatInside(b.Format)
	caps, err := capsFor(b, in.inside)
	if err != nil {
		return err
	}
	defer C.gst_caps_unref(caps)
	first := in.format.Media == ""
	timed := b.Format.Media != buffers.Bytes
	if first && in.deferred {
		if err := in.request(b.Format.Media); err != nil {
			return err
		}
	}
	if first {
		in.bin.fed.Store(true)
		in.begin()
	}
	in.format = b.Format
	if timed {
		if err := in.fit(caps); err != nil {
			return err
		}
		in.send(C.gst_event_new_caps(caps))
	}
	if first {
		in.send(newSegment(timed))
	}
	if f := b.Format; f.Media != buffers.RawVideo && f.Orientation != buffers.Upright {
		in.send(newOrientationTag(f.Orientation)) // for a decoder to pass on, or a sink to apply
	}
	return in.frames.expect(b.Format, caps, in.pad)
}

// formatInside returns the format under which buffers enter the bin. A broadcast may change its aspect ratio or its
// interlacing at any programme, but a file states them once, and a muxer fails if they change. So there the first stay.
func (in *inlet) formatInside(f buffers.Format) buffers.Format {
	if f.Media != buffers.RawVideo {
		return f
	}
	f = enteringFormat(f)
	if in.hasMuxer() && f.Width == in.inside.Width && f.Height == in.inside.Height {
		f.PixelAspect = in.inside.PixelAspect
		f.Interlace, f.FieldOrder = in.inside.Interlace, in.inside.FieldOrder
	}
	return f
}

func (in *inlet) hasMuxer() bool {
	return slices.ContainsFunc(in.bin.members, func(n *node) bool { return n.kind.is("Muxer") })
}

// hasPhotoEncoder reports whether the bin makes JPEG, PNG or the like. Those do not say that they hold HDR, which would
// then be shown pale.
func (in *inlet) hasPhotoEncoder() bool {
	return slices.ContainsFunc(in.bin.members, func(n *node) bool { return n.kind.is("Encoder") && n.kind.is("Image") })
}

// toneMapped returns an HDR frame as an ordinary, upright one. That shares its metadata, and needs no release.
func toneMapped(b *buffers.Buffer) (*buffers.Buffer, error) {
	img, err := b.Image()
	if err != nil {
		return nil, err
	}
	frame := buffers.FromImage(img)
	frame.Meta = b.Meta
	frame.Format.FrameRate = b.Format.FrameRate
	frame.Format.PixelAspect = b.Format.UprightPixelAspect()
	return frame, nil
}

// checkOrientation refuses coded video that is to be shown turned, on its way to a muxer. The muxers of GStreamer 1.22
// do not store the orientation, so the file would play on its side.
func (in *inlet) checkOrientation(f buffers.Format) error {
	if f.Media == buffers.RawVideo || f.Orientation == buffers.Upright || !in.hasMuxer() {
		return nil
	}
	return fmt.Errorf(`the video is to be shown with %v, which GStreamer's muxer may not keep; `+
		`put "decodebin ! x264enc" before it, which turns the frames upright`, f.Orientation)
}

func (in *inlet) send(event *C.GstEvent) { C.gst_pad_push_event(in.pad, event) }

func (in *inlet) begin() {
	event := C.gst_event_new_stream_start(cText(in.host.Name()))
	C.gst_event_set_group_id(event, 1)
	in.send(event)
}

func newOrientationTag(o buffers.Orientation) *C.GstEvent {
	text := "taglist," + orientationField + "=" + o.String()
	return C.gst_event_new_tag(C.gst_tag_list_new_from_string(cText(text)))
}

func newSegment(timed bool) *C.GstEvent {
	var segment C.GstSegment
	C.gst_segment_init(&segment, C.GST_FORMAT_BYTES)
	if timed {
		segment.format = C.GST_FORMAT_TIME
		segment.start = C.guint64(epoch)
		segment.position = C.guint64(epoch)
	}
	return C.gst_event_new_segment(&segment)
}

// request links the inlet to a new pad of its muxer. A template that takes anything is chosen by its name.
func (in *inlet) request(media string) error {
	family, _, _ := strings.Cut(strings.Replace(media, "image/", "video/", 1), "/")
	muxer := in.bin.find(in.bin.built, in.to)
	for _, t := range in.to.kind.requested() {
		takes := templateMedia([]template{t})
		fitsByName := len(takes) == 0 && strings.HasPrefix(t.name, family)
		if !slices.Contains(takes, media) && !fitsByName {
			continue
		}
		if pad := C.gst_element_request_pad_simple(muxer, cText(t.name)); pad != nil {
			join(in.bin.pad(in.head, "src"), pad)
			unref(pad)
			in.bin.linked()
			return nil
		}
	}
	return fmt.Errorf("it has no pad for %s", media)
}

// fit puts a converter before the bin if the bin does not take the caps, unless there is one already.
func (in *inlet) fit(caps *C.GstCaps) (err error) {
	head := in.bin.pad(in.head, "sink")
	media := in.format.Media
	if in.converter.sink != nil || converters[media] == "" || allows(head, caps) {
		return nil
	}
	in.converter, err = in.bin.addConverter(media)
	if err != nil {
		return err
	}
	C.gst_pad_unlink(in.pad, head)
	join(in.converter.src, head)
	join(in.pad, in.converter.sink)
	const remark = "adds GStreamer's %s, because %s does not take %v"
	in.host.Remark(fmt.Sprintf(remark, converters[media], in.to.name, in.format))
	return nil
}

// end sends the end of the stream, and reports whether every inlet has.
func (in *inlet) end() (last bool) {
	switch {
	case in.format.Media != "": // it has had buffers
		in.send(C.gst_event_new_eos())
	case !in.bin.fed.Load() && in.bin.feeding.Load() == 1 && in.bin.sources() == nil:
		_ = in.bin.finish(nil) // nothing has entered the bin, and many elements call an empty stream an error
	case in.deferred:
		in.bin.linked()
	default:
		in.begin()
		in.send(newSegment(true))
		in.send(C.gst_event_new_eos())
	}
	return in.bin.feeding.Add(-1) == 0
}

func (in *inlet) close() {
	if in.pad != nil {
		C.gst_pad_set_active(in.pad, 0)
		unref(in.pad)
	}
}

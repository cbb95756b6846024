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
	entrance
	bin  *bin
	host *pipeline.Host

	pad       *C.GstPad
	converter converter
	format    buffers.Format // the latest
	frames    framer

	shift, next time.Duration // each file's timestamps start again, and are moved to follow the last's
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
	for _, made := range []bool{copied, b.Format.Media == buffers.RawVideo && in.converter.redraws()} {
		if made {
			in.host.Count(b.Stream, pipeline.Copies, 1)
		}
	}
	switch flow {
	case C.GST_FLOW_OK, C.GST_FLOW_EOS:
		return nil
	case C.GST_FLOW_NOT_NEGOTIATED:
		return in.bin.finish(fmt.Errorf("it does not take %v", b.Format))
	}
	return in.bin.finish(fmt.Errorf("it refused a buffer: %s", C.GoString(C.gst_flow_get_name(flow))))
}

func (in *inlet) nextFile() { in.shift = in.next }

func (in *inlet) stamp(buffer *C.GstBuffer, b *buffers.Buffer) {
	at, length := in.shift+b.PTS, b.Duration
	if length <= 0 {
		length = b.Format.FrameRate.Period(1)
	}
	in.next = max(in.next, at+max(length, time.Millisecond))
	if len(in.bin.out) > 0 {
		in.bin.ledger.enter(at, b)
	}
	if b.Format.Media == buffers.Bytes {
		return
	}
	if in.to.kind.is("Muxer") { // it would drop what an edit list hides, though what follows is predicted from that
		at = max(at, 0)
	}
	if buffer.pts = C.GstClockTime(max(epoch+at, 0)); length > 0 {
		buffer.duration = C.GstClockTime(length)
	}
	if b.Format.IsCodedVideo() {
		if buffer.dts = C.GstClockTime(max(epoch+in.shift+b.DTS, 0)); !b.Flags.Has(buffers.KeyFrame) {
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
	caps, err := capsFor(b)
	if err != nil {
		return err
	}
	defer C.gst_caps_unref(caps)
	first, timed := in.format.Media == "", b.Format.Media != buffers.Bytes
	if first && in.deferred {
		if err := in.request(b.Format.Media); err != nil {
			return err
		}
	}
	if first {
		in.bin.fed.Store(true)
		in.begin()
	}
	if in.format = b.Format; timed {
		if err := in.fit(caps); err != nil {
			return err
		}
		in.send(C.gst_event_new_caps(caps))
	}
	if first {
		in.send(newSegment(timed))
	}
	if f := b.Format; f.Media != buffers.RawVideo && f.Orientation != buffers.Upright { // for a decoder to pass on, or a sink to apply
		in.send(C.gst_event_new_tag(C.gst_tag_list_new_from_string(cText("taglist," + orientationField + "=" + f.Orientation.String()))))
	}
	return in.frames.expect(b.Format, caps, in.pad)
}

// checkOrientation refuses coded video that is to be shown turned, on its way to a muxer. The muxers of GStreamer 1.22
// do not store the orientation, so the file would play on its side.
func (in *inlet) checkOrientation(f buffers.Format) error {
	hasMuxer := slices.ContainsFunc(in.bin.members, func(n *node) bool { return n.kind.is("Muxer") })
	if f.Media == buffers.RawVideo || f.Orientation == buffers.Upright || !hasMuxer {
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

func newSegment(timed bool) *C.GstEvent {
	var segment C.GstSegment
	if C.gst_segment_init(&segment, C.GST_FORMAT_BYTES); timed {
		segment.format, segment.start, segment.position = C.GST_FORMAT_TIME, C.guint64(epoch), C.guint64(epoch)
	}
	return C.gst_event_new_segment(&segment)
}

// request links the inlet to a new pad of its muxer. A template that takes anything is chosen by its name.
func (in *inlet) request(media string) error {
	family, _, _ := strings.Cut(strings.Replace(media, "image/", "video/", 1), "/")
	for _, t := range in.to.kind.requested() {
		takes := templateMedia([]template{t})
		if !slices.Contains(takes, media) && (len(takes) > 0 || !strings.HasPrefix(t.name, family)) {
			continue
		}
		if pad := C.gst_element_request_pad_simple(in.bin.find(in.bin.built, in.to), cText(t.name)); pad != nil {
			join(in.bin.pad(in.head, "src"), pad)
			unref(pad)
			in.bin.linked()
			return nil
		}
	}
	return fmt.Errorf("it has no pad for %s", media)
}

func (in *inlet) fit(caps *C.GstCaps) (err error) {
	head, media := in.bin.pad(in.head, "sink"), in.format.Media
	if in.converter.sink != nil || converters[media] == "" || allows(head, caps) {
		return nil
	}
	if in.converter, err = in.bin.addConverter(media); err != nil {
		return err
	}
	C.gst_pad_unlink(in.pad, head)
	join(in.converter.src, head)
	join(in.pad, in.converter.sink)
	in.host.Remark(fmt.Sprintf("adds GStreamer's %s, because %s does not take %v", converters[media], in.to.name, in.format))
	return nil
}

// end sends the end of the stream, and reports whether every inlet has.
func (in *inlet) end() (last bool) {
	switch starved := in.format.Media == ""; {
	case starved && !in.bin.fed.Load() && in.bin.feeding.Load() == 1 && in.bin.sources() == nil:
		_ = in.bin.finish(nil) // many elements call an empty stream an error
	case starved && in.deferred:
		in.bin.linked()
	case starved:
		in.begin()
		in.send(newSegment(true))
		fallthrough
	default:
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

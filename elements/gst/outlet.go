package gst

// #include "gstreamer.h"
import "C"

import (
	"runtime/cgo"
	"slices"
	"time"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/pipeline"
)

// An outlet takes buffers out of a bin, through an appsink.
type outlet struct {
	outletSpec
	bin  *bin
	host *pipeline.Host

	sink      *C.GstElement
	converter converter
	handle    cgo.Handle
	filled    signal

	caps   *C.GstCaps // the latest
	origin origin
	count  int64
	last   time.Duration // the latest timestamp, for buffers that have none
}

//export weftSample
func weftSample(handle C.uintptr_t) { cgo.Handle(handle).Value().(*outlet).filled.raise() }

// open ends the bin in what is wanted downstream. Raw video always passes a converter, which mostly does nothing:
// a decoder learns only from its stream whether it will give a format that Weft knows.
func (o *outlet) open() error {
	tail := o.bin.pad(o.tail, "src")
	offered := mediaOf(C.gst_pad_query_caps(tail, nil)) // nil if the bin does not know yet
	wanted := o.host.Outputs()[0].Wanted()
	media := wanted.Fixate(buffers.Format{}).Media
	wantsRaw := !wanted.Intersect(buffers.KnownVideo).IsEmpty()
	isRaw := wantsRaw && (slices.Contains(offered, buffers.RawVideo) || offered == nil && onlyRaw(wanted))
	if isRaw {
		wanted = buffers.KnownVideo
		media = buffers.RawVideo
	} else if offered == nil && wanted.Accepts(buffers.Format{Media: buffers.Bytes}) {
		wanted = buffers.Caps{}
	}
	caps, err := parseCaps(capsText(wanted))
	if err != nil {
		return err
	}
	defer C.gst_caps_unref(caps)
	if isRaw || converters[media] != "" && !allows(tail, caps) {
		o.converter, err = o.bin.addConverter(media)
		if err != nil {
			return err
		}
		join(tail, o.converter.sink)
		tail = o.converter.src
	}
	o.handle = cgo.NewHandle(o)
	o.sink = C.weft_outlet(o.bin.built, caps, C.uintptr_t(o.handle))
	join(tail, padOf(o.sink, "sink"))
	return nil
}

func onlyRaw(caps buffers.Caps) bool {
	return caps.Intersect(buffers.MustParseCaps(buffers.RawVideo)).String() == caps.String()
}

// pump pushes what comes out of the bin until done is closed. A failure downstream ends the bin.
func (o *outlet) pump(out pipeline.Output, done <-chan struct{}) error {
	for last := false; !last; {
		select {
		case <-o.filled:
		case <-done:
			last = true
		}
		if err := o.drain(out); err != nil {
			_ = o.bin.finish(err)
			<-done
			return err
		}
	}
	select {
	case <-o.bin.ended:
		return o.bin.err
	default:
		return nil
	}
}

func (o *outlet) drain(out pipeline.Output) error {
	for {
		sample := C.gst_app_sink_try_pull_sample((*C.GstAppSink)(unsafe.Pointer(o.sink)), 0)
		if sample == nil {
			return nil
		}
		b, err := o.buffer(sample)
		C.gst_sample_unref(sample)
		if err != nil {
			return err
		}
		err = out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
	}
}

func (o *outlet) buffer(sample *C.GstSample) (b *buffers.Buffer, err error) {
	buffer := C.gst_sample_get_buffer(sample)
	f := o.formatOf(C.gst_sample_get_caps(sample))
	if f.Media == buffers.RawVideo {
		b, err = borrow(buffer, o.caps, f)
	} else {
		b, err = extract(buffer, f)
	}
	if err != nil {
		return nil, err
	}
	o.describe(b, buffer, C.gst_sample_get_segment(sample))
	if f.Media != buffers.RawVideo {
		buffers.Attach(b, o.origin)
	} else if o.converter.redraws() {
		o.host.Count(nil, pipeline.Copies, 1)
	}
	return b, nil
}

func extract(buffer *C.GstBuffer, f buffers.Format) (*buffers.Buffer, error) {
	size := C.gst_buffer_get_size(buffer)
	if err := limit.CodedFrame.Check(int64(size)); err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // so that an empty one has an address
	C.gst_buffer_extract(buffer, 0, C.gpointer(&data[0]), size)
	return buffers.FromBytes(f, data[:size]), nil
}

func (o *outlet) formatOf(caps *C.GstCaps) buffers.Format {
	if caps != o.caps || o.count == 0 {
		o.forgetCaps()
		orientation := takeText(C.weft_orientation(padOf(o.sink, "sink")))
		o.origin = origin{format: formatOf(caps).With(orientationField, orientation)}
		if caps != nil {
			o.caps = C.gst_caps_ref(caps)
			o.origin.caps = takeText(C.gst_caps_to_string(caps))
		}
	}
	return o.origin.format
}

// describe gives a buffer its times and flags, and the metadata with which it entered the bin.
func (o *outlet) describe(b *buffers.Buffer, from *C.GstBuffer, segment *C.GstSegment) {
	pts := runningTime(segment, from.pts, runningTime(segment, from.dts, o.last))
	dts := runningTime(segment, from.dts, pts)
	meta, numbered := o.bin.metadata.take(pts)
	b.Meta = meta
	b.Holder = o.host.Name()
	if !numbered {
		b.Frame = o.count
	}
	o.count++
	o.last = pts
	b.DTS = b.PTS + dts - pts // b.PTS is the stream's own, which may be shifted from the bin's
	if int64(from.duration) >= 0 {
		b.Duration = time.Duration(from.duration)
	}
	flags := from.mini_object.flags
	if b.Format.Media != buffers.RawVideo {
		b.Flags &^= buffers.KeyFrame | buffers.Repeated
		if flags&C.GST_BUFFER_FLAG_DELTA_UNIT == 0 {
			b.Flags |= buffers.KeyFrame
		}
	}
	if flags&C.GST_BUFFER_FLAG_DISCONT != 0 && o.count > 1 { // every stream starts with one
		b.Flags |= buffers.Discontinuous
	}
	if flags&C.GST_BUFFER_FLAG_CORRUPTED != 0 {
		b.Flags |= buffers.Damaged
	}
}

// runningTime returns a timestamp as the time since the stream began, or another time if there is none.
func runningTime(segment *C.GstSegment, stamp C.GstClockTime, otherwise time.Duration) time.Duration {
	if int64(stamp) < 0 || segment == nil || segment.format != C.GST_FORMAT_TIME {
		return otherwise
	}
	var since C.guint64
	sign := C.gst_segment_to_running_time_full(segment, C.GST_FORMAT_TIME, stamp, &since)
	return time.Duration(sign) * time.Duration(since)
}

func (o *outlet) forgetCaps() {
	if o.caps != nil {
		C.gst_caps_unref(o.caps)
		o.caps = nil
	}
}

func (o *outlet) close() {
	o.forgetCaps()
	if o.handle != 0 {
		o.handle.Delete()
	}
}

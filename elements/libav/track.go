package libav

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"errors"
	"math"
	"time"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/framing"
)

// A track is one stream of a file.
type track struct {
	stream  *C.AVStream
	kind    kind
	timed   bool
	packets int64

	start       C.int64_t // the timestamp that becomes zero
	sharesStart bool      // with the file's other tracks; else it is that of its own first frame
	delay       C.int64_t // to add to an AVI's timestamps, for the packets that are lost
	clock       trackClock

	trackProgress
	declared   time.Duration // by the header, if that is exact; else 0
	played     time.Duration // the sum of its packets' durations
	due        time.Duration // when the latest packet ends
	hasGap     bool          // a packet began later than it was due, or a FLAC's first is damaged
	hasLengths bool          // its packets are units after their lengths
	jpegs      framing.JPEGChecker
	last       lastFrame
}

var nanoseconds = C.AVRational{1, C.int(time.Second)}

// shareStart makes the earliest start of any track the zero of all, so that they stay in step.
func shareStart(tracks []*track) {
	earliest := C.int64_t(math.MaxInt64)
	for _, t := range tracks {
		if t.timed && t.stream.start_time != C.AV_NOPTS_VALUE {
			earliest = min(earliest, C.av_rescale_q(t.stream.start_time, t.stream.time_base, nanoseconds))
		}
	}
	for _, t := range tracks {
		t.sharesStart = true
		if earliest != math.MaxInt64 {
			t.start = C.av_rescale_q(earliest, nanoseconds, t.stream.time_base)
		}
	}
}

// codec returns FFmpeg's name for the track's codec.
func (t *track) codec() string { return C.GoString(C.avcodec_get_name(t.stream.codecpar.codec_id)) }

// codecData returns what a decoder needs before the first packet.
func (t *track) codecData() []byte {
	return bytesAt(t.stream.codecpar.extradata, int(t.stream.codecpar.extradata_size))
}

// format returns what the container says of the pictures or sound.
func (t *track) format() (buffers.Format, error) {
	codec := t.stream.codecpar
	if t.kind == audio {
		rate, channels := int(codec.sample_rate), int(codec.ch_layout.nb_channels)
		return buffers.Format{Rate: max(rate, 0), Channels: max(channels, 0)}, nil
	}
	f := buffers.Format{
		Width:  max(int(codec.width), 0),
		Height: max(int(codec.height), 0),
		Color:  withHDR(colorOf(codec.color_space, codec.color_range), codec.color_trc, codec.color_primaries),

		PixelAspect: pixelAspect(t.stream.sample_aspect_ratio), // the bitstream's own comes with each frame
	}
	f = withFields(f, fieldOrders[codec.field_order])
	if matrix := C.weft_side_data(t.stream, C.AV_PKT_DATA_DISPLAYMATRIX); matrix != nil {
		f.Orientation = orientationOf(matrix)
	}
	if t.timed {
		f.FrameRate = cmp.Or(frameRate(t.stream.avg_frame_rate), frameRate(t.stream.r_frame_rate))
	}
	return f, cmp.Or(checkSize(codec.width, codec.height), t.checkDolbyVision())
}

// checkDolbyVision refuses profile 5. The others have an ordinary picture beneath, but it decodes to green and purple.
func (t *track) checkDolbyVision() error {
	record := (*C.AVDOVIDecoderConfigurationRecord)(unsafe.Pointer(C.weft_side_data(t.stream, C.AV_PKT_DATA_DOVI_CONF)))
	if record != nil && record.dv_profile == 5 {
		return errors.New("it is Dolby Vision profile 5, whose colours are not supported; " +
			"convert it with FFmpeg's libplacebo filter")
	}
	return nil
}

// describe counts the track's next packet, and returns its metadata, given the file's. A timestamp may be noTime.
func (t *track) describe(p packet, file buffers.Meta) buffers.Meta {
	if t.packets == 0 && !t.sharesStart {
		for _, start := range []C.int64_t{p.av.dts, p.av.pts, t.stream.start_time} { // the best last
			if start != C.AV_NOPTS_VALUE {
				t.start = start
			}
		}
	}
	m := file
	m.Frame, m.Arrived, m.Flags = t.packets, time.Now(), p.flags()
	m.PTS, m.DTS = t.since(t.start, p.av.pts), t.since(t.start, p.av.dts)
	m.Duration = max(t.since(0, p.av.duration), 0)
	t.packets++
	return m
}

func (t *track) since(start, stamp C.int64_t) time.Duration {
	if !t.timed || stamp == C.AV_NOPTS_VALUE {
		return noTime
	}
	return time.Duration(C.av_rescale_q(stamp-start, t.stream.time_base, nanoseconds))
}

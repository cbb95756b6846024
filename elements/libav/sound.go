package libav

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// soundDecoding is one source's sound, on its way through a decoder.
type soundDecoding struct {
	host    *pipeline.Host
	context *C.AVCodecContext // nil between streams
	frame   *C.AVFrame
	format  buffers.Format // of the coded frames
	failure error          // of the latest packet that had one
	failing bool           // no sound has come since
	// failedLate is set if that packet gave sound first, as the last of a FLAC does that has a tag after it.
	failedLate bool
	warned     bool // of this file

	// bare is the file, if it is nothing but frames and tags. FFmpeg makes packets of all tags but the first.
	bare *reader

	meta   buffers.Meta // of the latest packet
	pushed int64
	last   struct{ pts, duration time.Duration }
}

func (s *soundDecoding) open(file *demuxer, t *track, _ pipeline.Output) error {
	if slices.Contains([]string{"mp3", "aac", "ac3", "eac3"}, file.name) {
		s.bare = file.reader
	}
	return s.openFor(t.stream.codecpar)
}

func (s *soundDecoding) openFor(parameters *C.AVCodecParameters) error {
	name := C.GoString(C.avcodec_get_name(parameters.codec_id))
	codec := C.avcodec_find_decoder(parameters.codec_id)
	if codec == nil {
		return fmt.Errorf("it holds sound that this FFmpeg has no decoder for (codec: %s)", name)
	}
	s.context, s.frame = C.avcodec_alloc_context3(codec), C.av_frame_alloc()
	s.context.pkt_timebase = nanoseconds // so that a timestamp moves with the samples that the decoder trims
	opened := call(func() C.int {
		if code := C.avcodec_parameters_to_context(s.context, parameters); code < 0 {
			return code
		}
		return C.avcodec_open2(s.context, codec, nil)
	})
	if opened.failed() {
		s.close()
		return fmt.Errorf("it has a header that the %s decoder refuses: %v", name, opened)
	}
	return nil
}

func (s *soundDecoding) close() {
	context, frame := s.context, s.frame
	C.avcodec_free_context(&context)
	C.av_frame_free(&frame)
	s.context, s.frame = nil, nil
}

// process decodes a coded frame from another element.
func (s *soundDecoding) process(b *buffers.Buffer, out pipeline.Output) error {
	if len(b.Bytes()) == 0 { // FFmpeg would take it for the end
		return nil
	}
	err := checkPacketSize(len(b.Bytes()))
	if err == nil && (s.context == nil || b.Format != s.format || b.FileNumber != s.meta.FileNumber) {
		err = s.reopen(b, out)
	}
	if err != nil {
		return inStream(b, err)
	}
	p, err := packetOf(b)
	if err != nil {
		return err
	}
	defer p.free()
	return s.decode(p, b.Meta, out)
}

func (s *soundDecoding) reopen(b *buffers.Buffer, out pipeline.Output) error {
	if err := s.drain(out); err != nil {
		return err
	}
	codec, codecData, err := codecOf(b.Format)
	if err != nil {
		return err
	}
	s.format = b.Format
	if b.FileNumber != s.meta.FileNumber {
		s.pushed, s.failing, s.warned = 0, false, false
	}
	parameters := newParameters(codec, codecData)
	defer C.avcodec_parameters_free(&parameters)
	// Only A-law and µ-law cannot tell these themselves, and their callers often leave the telephone's unsaid.
	parameters.sample_rate = C.int(cmp.Or(b.Format.Rate, 8000))
	C.av_channel_layout_default(&parameters.ch_layout, C.int(cmp.Or(b.Format.Channels, 1)))
	return s.openFor(parameters)
}

func (s *soundDecoding) decode(p packet, meta buffers.Meta, out pipeline.Output) error {
	s.meta = meta
	p.av.pts, p.av.dts = C.int64_t(meta.PTS), C.int64_t(meta.PTS)
	p.av.duration = C.int64_t(meta.Duration)
	return s.send(p.av, out)
}

// drain pushes the samples that the decoder still holds, and closes it.
func (s *soundDecoding) drain(out pipeline.Output) error {
	if s.context == nil {
		return nil
	}
	defer s.close()
	err := s.send(nil, out)
	if s.bare == nil && !s.failedLate {
		s.warnOfFailure()
	}
	return err
}

func (s *soundDecoding) fileError() error {
	if s.pushed == 0 {
		return undecodable(s.failure)
	}
	return nil
}

func (s *soundDecoding) send(p *C.AVPacket, out pipeline.Output) error {
	before := s.pushed
	step := call(func() C.int { return C.avcodec_send_packet(s.context, p) })
	for failures := 0; failures < mostFailures && step.code != -C.EAGAIN && step.code != C.AVERROR_EOF; {
		if step.failed() {
			s.failure = fmt.Errorf("%w: %v", errCorrupt, step)
			s.host.Count(nil, pipeline.Corrupt, 1)
			s.failing = s.failing || p != nil && !packet{p}.isHeader()
			s.failedLate = s.pushed > before
			failures++
		} else if s.frame.buf[0] != nil {
			if err := s.push(out); err != nil {
				return err
			}
		}
		step = call(func() C.int { return C.avcodec_receive_frame(s.context, s.frame) })
	}
	return nil
}

// warnOfFailure is silent before the first sound: it is normal to join a stream where it cannot be decoded yet.
func (s *soundDecoding) warnOfFailure() {
	mayBeTag := s.bare != nil && s.bare.followsJoin(s.bare.offset)
	if s.failing && s.pushed > 0 && !s.warned && !mayBeTag {
		s.warned = true
		warnAt(s.host, s.meta.File, s.last.pts, skipWarning, "cause", s.failure)
	}
	s.failing = false
}

func (s *soundDecoding) push(out pipeline.Output) error {
	defer C.av_frame_unref(s.frame)
	b, err := samplesOf(s.frame)
	if err != nil {
		return err
	}
	s.warnOfFailure()
	pts := time.Duration(s.frame.pts)
	if pts == noTime || s.pushed > 0 && pts <= s.last.pts && !s.host.Live() {
		pts = s.last.pts + s.last.duration
	}
	b.Meta = s.meta
	b.Frame = s.pushed
	b.PTS, b.DTS = pts, pts
	b.Flags &^= buffers.KeyFrame
	b.Duration = buffers.Fraction{Num: b.Format.Rate, Den: 1}.Period(int64(s.frame.nb_samples))
	s.pushed++
	s.last.pts, s.last.duration = b.PTS, b.Duration
	return out.Push(b)
}

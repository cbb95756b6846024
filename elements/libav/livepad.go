package libav

// #include "ffmpeg.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// successorWait is how long a track must have been silent before one that has appeared since takes its place,
// as when a sender of MPEG-TS starts again with other PIDs.
const successorWait = time.Second

// missingWait is how long a track that is linked may be missing before a warning says so. It may yet appear.
const missingWait = 5 * time.Second

// A livePad is an outlet of a stream that comes in pieces, and the track that it carries at present.
type livePad struct {
	outlet
	isShared bool // with a pad of the other kind
	clock    liveClock

	pad      pad // its track is nil until the connection has shown one
	codec    string
	since    time.Time // the connection began
	isMissed bool      // a warning has said that it has no track
	streams  int       // that the connection had when the track was chosen
}

// livePadsOf gives a decodebin what each of its own outlets is for, all through the one link that leads to it.
func livePadsOf(h *pipeline.Host) (pads []*livePad) {
	outlets := outletsOf(h, codedVideo, codedSound)
	decoders := pipeline.Downstream[*DecodeBin](h)
	if len(outlets) == 1 && outlets[0].Pad() == "" && len(outlets[0].kinds) > 1 && len(decoders) == 1 {
		outlets = decoders[0].outletsThrough(outlets[0].Output)
	}
	for _, o := range outlets {
		pads = append(pads, &livePad{outlet: o, isShared: len(outlets) > len(h.Outputs())})
	}
	return pads
}

// outletsThrough returns an outlet for each kind of stream that the element decodes, as one upstream should see them.
func (e *DecodeBin) outletsThrough(out pipeline.Output) (outlets []outlet) {
	for _, o := range e.outlets {
		if !slices.ContainsFunc(outlets, func(other outlet) bool { return other.kinds[0] == o.kinds[0] }) {
			outlets = append(outlets, outlet{Output: out, kinds: o.kinds})
		}
	}
	return outlets
}

func (p *livePad) reset() {
	p.pad, p.since = pad{out: p.Output}, time.Now()
	p.clock.isBroken = true
}

// readContainer pushes the frames of one connection. The name's extension is a hint of the format.
func (s *streamDemuxing) readContainer(r io.Reader, name string) error {
	d := newDemuxer(context.Background(), r) // it never waits but for the next piece
	defer d.close()
	if err := d.readHeader(name, false); err != nil {
		return err
	}
	s.holdsFrames = d.name == "mpegts"
	for !s.discards {
		if err := d.readLive(); err != nil {
			return err
		}
		for _, p := range s.pads {
			if err := s.offer(d, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// readLive reads the next packet of any stream, and finds the tracks that have appeared.
func (d *demuxer) readLive() error {
	for {
		C.av_packet_unref(d.packet.av)
		d.reader.expectPacket()
		start := d.reader.tell()
		read := call(func() C.int { return C.av_read_frame(d.context, d.packet.av) })
		switch {
		case d.reader.err != nil:
			return d.reader.err
		case !read.failed():
			d.findTracks()
			return checkPacketSize(int(d.packet.av.size))
		case read.code == C.AVERROR_EOF, d.reader.tell() == start:
			return errors.New(read.String())
		}
	}
}

// offer pushes the demuxer's latest packet, if it is for the pad.
func (s *streamDemuxing) offer(d *demuxer, p *livePad) error {
	if err := p.follow(d); err != nil {
		return err
	}
	if p.pad.track == nil && !p.isMissed && time.Since(p.since) > missingWait {
		p.isMissed = true
		s.host.Log().Warn(fmt.Sprintf("the stream has shown no %s_%d so far, only other tracks", p.kinds[0], p.index))
	}
	t, coded := p.pad.track, d.packet
	if t == nil || t.stream.index != coded.av.stream_index || coded.av.size == 0 || s.discards {
		return nil
	}
	if p.codec != t.codec() {
		format, err := codedFormat(t, t.codecData())
		if err != nil {
			return err
		}
		p.codec, p.pad.format = t.codec(), format
	}
	meta := s.latest
	meta.PTS, meta.DTS = t.since(0, coded.av.pts), t.since(0, coded.av.dts)
	meta.Duration, meta.Flags = max(t.since(0, coded.av.duration), 0), coded.flags()
	if p.isShared && t.kind == audio { // or a queue would take it for the video's key frame
		meta.Flags &^= buffers.KeyFrame
	}
	p.clock.stamp(&meta)
	return p.pad.push(coded, meta)
}

// follow chooses the pad's track as soon as there is one, and again if another has taken its place.
func (p *livePad) follow(d *demuxer) error {
	if current := p.pad.track; current != nil {
		i := slices.IndexFunc(d.tracks, func(t *track) bool { return t.stream.index == d.packet.av.stream_index })
		isNewcomer := i >= 0 && d.tracks[i] != current && int(d.packet.av.stream_index) >= p.streams
		isSilent := time.Since(p.clock.arrived) > successorWait
		if isNewcomer && d.tracks[i].kind == current.kind && isSilent && d.packet.isKey() {
			p.take(d, d.tracks[i])
		}
		return nil
	}
	// In FLV and its like a stream appears with its first packet, so the best kind may be yet to come.
	wanted := p.outlet
	mayGainStreams := d.context.ctx_flags&C.AVFMTCTX_NOHEADER != 0
	if mayGainStreams {
		wanted.kinds = wanted.kinds[:1]
	}
	t, err := wanted.choose(d.tracks, nil)
	if err == nil {
		p.take(d, t)
	}
	if mayGainStreams {
		return nil
	}
	return err
}

func (p *livePad) take(d *demuxer, t *track) {
	p.reset()
	p.pad.track, p.codec, p.streams = t, "", len(d.streams())
}

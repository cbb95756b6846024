//go:build cgo

package libav

import (
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func demuxerRule() pipeline.Rule {
	return pipeline.Rule{
		Takes: files.Union(containers), Gives: codedVideo.Union(codedSound), Pads: padNames,
		Traits: pipeline.Quick | pipeline.PerSource,
	}
}

// demuxing is what the demuxing elements share.
type demuxing struct {
	host      *pipeline.Host
	container string // FFmpeg's name for the one that the element reads
	title     string // what errors call it
	files     fileReading
	stream    streamDemuxing
}

// inspected is attached to coded frames whose demuxer will find out whether their file is cut short.
type inspected struct{}

// A pad is an output, with the track of the present file that it carries.
type pad struct {
	out    pipeline.Output
	track  *track
	format buffers.Format
	next   time.Duration // when the latest packet's successor is due
}

func (d *demuxing) process(b *buffers.Buffer) error {
	if b.Format.IsContainer() {
		return d.stream.process(b)
	}
	return d.files.read(d.host, b, func(file *demuxer) error {
		pads, err := d.padsFor(file)
		if err != nil {
			return err
		}
		push := func(i int, p packet, meta buffers.Meta) error { return pads[i].push(p, meta) }
		return eachPacket(d.host.Context(), file, b.Meta, push)
	})
}

func (d *demuxing) padsFor(file *demuxer) (pads []*pad, err error) {
	if file.name != d.container {
		found := strings.TrimSuffix(file.name, "_pipe")
		return nil, fmt.Errorf(`it is not %s, but %s; give it straight to "decodebin"`, d.title, found)
	}
	outlets := outletsOf(d.host, codedVideo, codedSound)
	tracks, err := file.choose(outlets, true)
	if err != nil {
		return nil, err
	}
	for i, t := range tracks {
		f, err := codedFormat(t, t.codecData())
		if err != nil {
			return nil, err
		}
		pads = append(pads, &pad{out: outlets[i].Output, track: t, format: f})
	}
	return pads, nil
}

func (p *pad) push(coded packet, meta buffers.Meta) (err error) {
	if codecData := coded.newCodecData(); codecData != nil {
		p.format, err = codedFormat(p.track, codecData)
		if err != nil {
			return err
		}
	}
	if meta.DTS == noTime {
		meta.DTS = p.next
	}
	if meta.PTS == noTime {
		meta.PTS = meta.DTS
	}
	p.next = meta.DTS + meta.Duration
	b, err := coded.buffer(p.format, meta)
	if err != nil {
		return err
	}
	defer b.Release()
	buffers.Attach(b, inspected{})
	return p.out.Push(b)
}

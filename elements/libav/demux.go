//go:build cgo

package libav

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Demux takes the coded video and sound out of one kind of file, under one of the names below.
//
//	filesrc location=clip.mp4 ! qtdemux name=demux demux.video_0 ! decodebin ! fakesink
type Demux[C interface {
	names() (ffmpegs, title string)
}] struct{ demuxing demuxing }

type (
	// QTDemux reads MP4 and QuickTime.
	QTDemux = Demux[readsMP4]
	// MatroskaDemux reads Matroska and WebM.
	MatroskaDemux = Demux[readsMatroska]
	// TSDemux reads MPEG transport streams.
	TSDemux = Demux[readsTS]
)

type (
	readsMP4      struct{}
	readsMatroska struct{}
	readsTS       struct{}
)

func (readsMP4) names() (string, string)      { return "mov", "an MP4 or QuickTime file" }
func (readsMatroska) names() (string, string) { return "matroska", "a Matroska or WebM file" }
func (readsTS) names() (string, string)       { return "mpegts", "an MPEG transport stream" }

// Rule implements [pipeline.Ruled].
func (e *Demux[C]) Rule() pipeline.Rule { return demuxerRule() }

// Start implements [pipeline.Starter].
func (e *Demux[C]) Start(h *pipeline.Host) error {
	var container C
	e.demuxing.host, e.demuxing.stream.host = h, h
	e.demuxing.container, e.demuxing.title = container.names()
	return nil
}

// Process implements [pipeline.Filter].
func (e *Demux[C]) Process(b *buffers.Buffer, _ pipeline.Output) error { return e.demuxing.process(b) }

// Wake implements [pipeline.Waker].
func (e *Demux[C]) Wake(pipeline.Output) error { return e.demuxing.stream.interrupt() }

// Flush implements [pipeline.Flusher].
func (e *Demux[C]) Flush(pipeline.Output) error { return e.demuxing.stream.endConnection() }

// Close implements [io.Closer].
func (e *Demux[C]) Close() error {
	e.demuxing.stream.close()
	return e.demuxing.files.loss
}

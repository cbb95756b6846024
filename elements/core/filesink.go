package core

import (
	"fmt"
	"io"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[FileSink]("filesink", `Writes each buffer's bytes to a file.

Raw frames are written plane by plane, with no padding. Nothing on the way to it drops a buffer to keep up.
If a pipe's reader falls 64 MiB behind a live source, buffers are dropped for it, and the line fails at its end.

	videotestsrc num-buffers=30 ! filesink location=frames.yuv`)
}

// FileSink writes each buffer's bytes to a file.
type FileSink struct {
	Location string `doc:"the file to write, or - for standard output" required:"true" file:"write"`

	host   *pipeline.Host
	output io.WriteCloser // one of the two below
	file   *fileio.Output
	spool  *fileio.Spool // for a live line's pipe, whose reader must not hold up the rest of the line

	waits    bool // the buffer at hand is a file's, so it waits for room in the spool
	lost     int  // buffers that the spool had no room for
	needsKey bool // a buffer was lost, and no key frame has been written since
}

// spooledBytes is how much of a live stream may wait for a pipe's reader.
const spooledBytes = 64 << 20

// Rule implements [pipeline.Ruled].
func (*FileSink) Rule() pipeline.Rule {
	return pipeline.Rule{Uses: pipeline.NoResults, Traits: pipeline.Records}
}

// Start implements [pipeline.Starter].
func (s *FileSink) Start(h *pipeline.Host) (err error) {
	s.host = h
	if h.OnlyLive() && fileio.IsStream(s.Location) {
		s.spool, err = fileio.CreateSpool(h.Context(), s.Location, spooledBytes)
		s.output = s.spool
		return err
	}
	s.file, err = fileio.Create(h.Context(), s.Location, h.Aborted())
	s.output = s.file
	return err
}

// Consume implements [pipeline.Sink]. All streams share the file, so a failure to write it ends them all.
func (s *FileSink) Consume(b *buffers.Buffer) error {
	s.waits = s.spool != nil && !b.Stream.Live()
	if s.spool != nil && !s.waits && s.mustDrop(b) {
		s.lost++
		s.host.Count(b.Stream, pipeline.Dropped, 1)
		return nil
	}
	if err := s.write(b); err != nil {
		return err
	}
	if s.file != nil && s.host.Live() {
		return pipeline.Fatal(s.file.Flush())
	}
	return nil
}

func (s *FileSink) write(b *buffers.Buffer) error {
	if file, ok := buffers.Attached[buffers.File](b); ok && b.Format.Media == buffers.WholeFile {
		return readChunks(s.host.Context(), file, s.writeBytes)
	}
	if b.Format.Media == buffers.RawVideo {
		return s.writeFrame(b)
	}
	for _, plane := range b.Planes {
		if err := s.writeBytes(plane.Data); err != nil {
			return err
		}
	}
	return nil
}

// writeBytes fails every stream if it fails, since they share the file.
func (s *FileSink) writeBytes(data []byte) error {
	if s.waits {
		if err := s.spool.AwaitRoom(s.host.Aborted()); err != nil {
			return err
		}
	}
	_, err := s.output.Write(data)
	return pipeline.Fatal(err)
}

// mustDrop reports whether the spool is full, or the buffer is coded video that depends on a frame that was dropped.
func (s *FileSink) mustDrop(b *buffers.Buffer) bool {
	isUseless := s.needsKey && b.Format.IsCodedVideo() && !b.Flags.Has(buffers.KeyFrame)
	s.needsKey = isUseless || !s.spool.HasRoom()
	return s.needsKey
}

func (s *FileSink) writeFrame(b *buffers.Buffer) error {
	p, err := rawframe.Picture(b)
	if err != nil {
		return err
	}
	for i, layout := range p.Layout.Planes {
		plane := p.Planes[i]
		rowBytes, rows := layout.Size(p.Width, p.Height)
		for y := range rows {
			row := plane.Data[y*plane.Stride:][:rowBytes]
			if err := s.writeBytes(row); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush implements [pipeline.Flusher].
func (s *FileSink) Flush(pipeline.Output) error {
	if s.spool == nil {
		return s.file.Flush()
	}
	err := s.spool.Drain(s.host.Context().Done(), s.host.Aborted())
	if err == nil && s.lost > 0 {
		return fmt.Errorf("%d buffers are lost, because what reads its output did not keep up", s.lost)
	}
	return err
}

// Close implements [io.Closer].
func (s *FileSink) Close() error { return s.output.Close() }

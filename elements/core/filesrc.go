package core

import (
	"context"
	"io"
	"strconv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[FileSrc]("filesrc", `Reads a file, or standard input.

	filesrc location=clip.mp4 ! decodebin ! preprocess ! infer ! nms ! jsonsink`)

	pipeline.Register[FDSrc]("fdsrc", `Reads standard input, or another file that is open already.

	fdsrc ! decodebin ! preprocess ! infer ! nms ! jsonsink`)
}

// FileSrc reads a file, or standard input.
type FileSrc struct {
	Location string `doc:"the file to read, or - for standard input" required:"true" file:"read"`

	host  *pipeline.Host
	input *fileio.Input
}

// Rule implements [pipeline.Ruled].
func (*FileSrc) Rule() pipeline.Rule { return pipeline.Rule{Gives: fileCaps} }

// Start implements [pipeline.Starter].
func (s *FileSrc) Start(h *pipeline.Host) (err error) {
	s.host = h
	s.input, err = fileio.Open(h.Context(), s.Location)
	return err
}

// Run implements [pipeline.Source].
func (s *FileSrc) Run(ctx context.Context, out pipeline.Output) error {
	file := buffers.File{Name: s.input.Name, Open: s.open, Unreadable: s.unreadable}
	return pushFile(ctx, out, fileFormat(out), file, "")
}

func (s *FileSrc) open() (io.ReadCloser, error) {
	return s.input.Reader(s.host.Progress, func() error {
		if s.host.Context().Err() == nil { // a demuxer need not read every byte
			s.host.Progress(1)
		}
		return nil
	})
}

func (s *FileSrc) unreadable(err error) error {
	if s.host.Context().Err() != nil { // being stopped makes any pipe look cut short
		return nil
	}
	return withFileName(s.input.Name, err)
}

// Close implements [io.Closer]. The file stays open until now, since its buffer may wait in a queue after Run.
func (s *FileSrc) Close() error { return s.input.Close() }

// FDSrc reads standard input, or another file that is open already.
type FDSrc struct {
	FD int `doc:"the file descriptor" name:"fd" min:"0"`

	file FileSrc
}

// Rule implements [pipeline.Ruled].
func (s *FDSrc) Rule() pipeline.Rule { return s.file.Rule() }

func (s *FDSrc) location() string {
	if s.FD == 0 {
		return "-"
	}
	return "/dev/fd/" + strconv.Itoa(s.FD)
}

// Files implements [pipeline.FileUser].
func (s *FDSrc) Files() []pipeline.File { return []pipeline.File{{Path: s.location()}} }

// Start implements [pipeline.Starter].
func (s *FDSrc) Start(h *pipeline.Host) error {
	s.file.Location = s.location()
	return s.file.Start(h)
}

// Run implements [pipeline.Source].
func (s *FDSrc) Run(ctx context.Context, out pipeline.Output) error { return s.file.Run(ctx, out) }

// Close implements [io.Closer].
func (s *FDSrc) Close() error { return s.file.Close() }

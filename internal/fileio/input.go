package fileio

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

var errEmpty = errors.New("it is empty")

// An Input is a file or a pipe that is open for reading.
type Input struct {
	// Name is for errors.
	Name string

	file    *os.File
	info    os.FileInfo
	ctx     context.Context
	drained atomic.Bool
}

// Open opens a file, or for "-" standard input. It refuses a folder or an empty file.
// Once ctx is done, reading a pipe returns ctx's error.
func Open(ctx context.Context, location string) (_ *Input, err error) {
	in := &Input{Name: location, ctx: ctx}
	if location == "-" || location == "/dev/stdin" {
		in.Name, in.file = "standard input", os.Stdin
	} else {
		in.file, err = open(ctx, location, os.O_RDONLY)
	}
	if err != nil {
		return nil, cannot("read", in.Name, err)
	}
	in.info, err = in.file.Stat()
	switch {
	case err != nil:
	case in.info.IsDir():
		err = errors.New("it is a folder")
	case in.info.Mode().IsRegular() && in.info.Size() == 0:
		err = errEmpty
	default:
		return in, nil
	}
	in.Close()
	return nil, cannot("read", in.Name, err)
}

// Reader returns the contents from the start. Unless they come from a pipe, they implement [io.Seeker], may be
// asked for again, and tell progress what share of them has been read. Closing them calls done.
func (in *Input) Reader(progress func(share float64), done func() error) (io.ReadCloser, error) {
	if in.info.Mode().IsRegular() {
		section := io.NewSectionReader(in.file, 0, in.info.Size())
		return &fileReader{section: section, closer: done, progress: progress}, nil
	}
	if in.drained.Swap(true) {
		return nil, cannot("read", in.Name, errors.New("it is a pipe, which can be read only once"))
	}
	return &pipeReader{in: in, closer: done}, nil
}

// Close closes the file, unless it is standard input.
func (in *Input) Close() error {
	if in.file == os.Stdin {
		return nil
	}
	return in.file.Close()
}

type closer func() error

func (c closer) Close() error { return c() }

type fileReader struct {
	closer
	section  *io.SectionReader
	progress func(float64)
	total    int64 // not the position, since a demuxer may well look at the end first
}

func (r *fileReader) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	r.total += int64(n)
	r.progress(min(float64(r.total)/float64(r.section.Size()), 1))
	return n, err
}

func (r *fileReader) Seek(offset int64, whence int) (int64, error) {
	return r.section.Seek(offset, whence)
}

type pipeReader struct {
	closer
	in      *Input
	scratch [64 << 10]byte
	begun   bool
}

func (r *pipeReader) Read(p []byte) (int, error) {
	if err := r.in.ctx.Err(); err != nil {
		return 0, err
	}
	scratch := r.scratch[:min(len(p), len(r.scratch))]
	n, err := await(r.in.ctx.Done(), func() (int, error) { return r.in.file.Read(scratch) })
	r.begun = r.begun || n > 0
	if !r.begun && errors.Is(err, io.EOF) {
		err = cannot("read", r.in.Name, errEmpty)
	}
	return copy(p, scratch[:n]), err
}

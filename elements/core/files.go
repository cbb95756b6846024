package core

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// fileCaps is the forms in which a source can give a file, in its order of preference.
// Its pieces are cut anywhere, so "alignment=none" keeps them from a decoder that needs whole frames.
var fileCaps = buffers.MustParseCaps(buffers.Bytes + ";" + buffers.WholeFile +
	";video/x-h264,stream-format=byte-stream,alignment=none" +
	";video/x-h265,stream-format=byte-stream,alignment=none")

const chunkSize = 64 << 10

func fileFormat(out pipeline.Output) buffers.Format {
	return fileCaps.Intersect(out.Wanted()).Fixate(buffers.Format{})
}

// pushFile pushes one buffer that stands for the file, or else its bytes. The name is for Meta.File.
func pushFile(ctx context.Context, out pipeline.Output, format buffers.Format, file buffers.File, name string) error {
	if format.Media == buffers.WholeFile {
		b := file.Buffer()
		b.File = name
		return out.Push(b)
	}
	return readChunks(ctx, file, func(chunk []byte) error {
		b := buffers.FromBytes(format, bytes.Clone(chunk))
		b.File = name
		return out.Push(b)
	})
}

// readChunks lends each piece of a file to use, until the file ends or ctx is done.
func readChunks(ctx context.Context, file buffers.File, use func([]byte) error) error {
	r, err := file.Open()
	if err != nil {
		return file.Unreadable(err)
	}
	defer r.Close()
	chunk := make([]byte, chunkSize)
	for ctx.Err() == nil {
		n, err := r.Read(chunk)
		if n > 0 {
			if err := use(chunk[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return file.Unreadable(err)
		}
	}
	return nil
}

// withFileName makes sure that an error names the file.
func withFileName(name string, err error) error {
	if strings.Contains(err.Error(), name+":") {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

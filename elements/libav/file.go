//go:build cgo

package libav

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

var files = buffers.MustParseCaps(buffers.WholeFile)

// fileReading is what the elements that read files share.
type fileReading struct {
	// loss is the error for a file that gave only a part. It waits until the element is closed, because to fail at once
	// would stop the line's other files and branches short.
	loss error
}

// read calls use with a demuxer for the file that b stands for. Errors that are the file's fault go to its source.
func (r *fileReading) read(h *pipeline.Host, b *buffers.Buffer, use func(*demuxer) error) error {
	file, ok := buffers.Attached[buffers.File](b)
	if !ok {
		return errors.New(buffers.WholeFile + " must come from filesrc or multifilesrc")
	}
	ctx, gavePart := h.Context(), false
	err := demux(ctx, file, func(d *demuxer) error {
		err := use(d)
		if err == nil && d.losses.warning != "" {
			h.Log().Warn("frames may be lost", "file", file.Name, "cause", d.losses.warning)
		}
		gavePart = slices.ContainsFunc(d.tracks, func(t *track) bool { return t.packets > 0 })
		return err
	})
	switch {
	case err != nil && !isInputFault(err):
		return err
	case err == nil, ctx.Err() != nil: // a file that was left unfinished is not a bad one
		return nil
	case gavePart:
		loss := file.Unreadable(err) // the source hears of every such file, though only the first error is kept
		r.loss = cmp.Or(r.loss, loss)
		return nil
	}
	return file.Unreadable(err)
}

// isInputFault tells an error in what is being read from one in the pipeline.
func isInputFault(err error) bool {
	_, fromDownstream := errors.AsType[*pipeline.Error](err)
	return !fromDownstream && !errors.Is(err, allocator.ErrExhausted)
}

func demux(ctx context.Context, file buffers.File, use func(*demuxer) error) error {
	if ctx.Err() != nil {
		return nil
	}
	contents, err := file.Open()
	if err != nil {
		return err
	}
	defer contents.Close()
	d, err := openDemuxer(ctx, contents, file.Name)
	if err != nil {
		return err
	}
	defer d.close()
	return use(d)
}

// eachPacket calls use for each packet of a file, until it ends or ctx is done. A packet comes once for each outlet
// that it is for, with that outlet's index, and is valid only during the call.
func eachPacket(ctx context.Context, d *demuxer, file buffers.Meta, use func(int, packet, buffers.Meta) error) error {
	for ctx.Err() == nil {
		t, p, err := d.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		meta := t.describe(p, file)
		d.timeline.correct(&t.clock, &meta, d.mayRestartAt(p))
		d.inspect(t, p, &meta)
		for i, chosen := range d.tracks {
			if chosen != t {
				continue
			}
			if err := use(i, p, meta); err != nil {
				return err
			}
		}
	}
	return nil
}

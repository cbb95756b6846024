package shm

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// A Reader borrows buffers from a writer. It checks every size and offset that the writer sends.
type Reader struct {
	// StreamEnded, if set, is called from Read with the name of each stream that ends before the writer does.
	StreamEnded func(name string)
	// StreamOffline, if set, is called likewise for each stream that goes offline.
	StreamOffline func(name string)

	path    string
	conn    *net.UnixConn
	open    *allocator.Memory // keeps conn open; each frame has a reference, or the writer would draw over it
	unwatch func() bool
	files   map[uint64]*allocator.Memory
	caps    capsCache
}

// Dial waits for a writer, for ever if timeout is zero. Once ctx is done, reading fails.
func Dial(ctx context.Context, path string, timeout time.Duration) (*Reader, error) {
	conn, err := connect(ctx, path, timeout)
	if err != nil {
		return nil, err
	}
	r := newReader(ctx, path, conn)
	err = greet(conn)
	if err == nil {
		err = readGreeting(conn)
	}
	if err != nil {
		r.Close()
		return nil, r.explain(err)
	}
	return r, nil
}

func newReader(ctx context.Context, path string, conn *net.UnixConn) *Reader {
	r := &Reader{path: path, conn: conn, files: map[uint64]*allocator.Memory{}}
	r.open = allocator.Wrap(nil, func() { conn.Close() })
	r.unwatch = context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now()) // fails only once it is closed
	})
	return r
}

// Read returns the next buffer, which the caller must release, or [io.EOF] at the end of the stream.
func (r *Reader) Read() (*buffers.Buffer, error) {
	for {
		if b, err := r.readPacket(); b != nil || err != nil {
			return b, err
		}
	}
}

// readPacket returns neither a buffer nor an error for the end or the outage of one stream.
func (r *Reader) readPacket() (*buffers.Buffer, error) {
	var p packet
	var m message
	err := p.read(r.conn)
	if p.file != nil {
		defer p.file.Close() // the mapping does without it
	}
	if err == nil {
		err = json.Unmarshal(p.text, &m)
	}
	switch {
	case err != nil:
		return nil, r.explain(err)
	case m.End:
		return nil, io.EOF
	case m.Ended != "":
		if r.StreamEnded != nil {
			r.StreamEnded(m.Ended)
		}
		return nil, nil
	case m.Offline != "":
		if r.StreamOffline != nil {
			r.StreamOffline(m.Offline)
		}
		return nil, nil
	case m.Refusal != "":
		return nil, fmt.Errorf("the writer at %s refuses: %.200s", r.path, m.Refusal)
	}
	b, err := r.unpack(m, p)
	if err != nil {
		return nil, fmt.Errorf("the writer at %s sent a bad buffer: %w", r.path, err)
	}
	return b, nil
}

func (r *Reader) explain(err error) error {
	for _, gone := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, gone) {
			return fmt.Errorf("the writer at %s went away without ending its stream", r.path)
		}
	}
	return fmt.Errorf("reading %s: %w", r.path, err)
}

func (r *Reader) unpack(m message, p packet) (b *buffers.Buffer, err error) {
	if m.Buffer == nil {
		return nil, errors.New("it has no description")
	}
	format, err := r.caps.formatOf(m.Buffer.Caps)
	if err != nil {
		return nil, err
	}
	if err := r.remap(m, p.file); err != nil {
		return nil, err
	}
	isFrame := format.Media == buffers.RawVideo
	switch {
	case isFrame && len(p.bytes) > 0, !isFrame && m.File != 0:
		return nil, errors.New("raw frames, and they alone, must lie in shared memory")
	case m.File != 0:
		b, err = r.borrow(m, format)
		if err != nil {
			return nil, err
		}
	case len(p.bytes) > 0:
		b = buffers.FromBytes(format, p.bytes)
		r.giveBack(m.Serial)
	default:
		b = buffers.New(format, nil)
		r.giveBack(m.Serial)
	}
	if err := m.Buffer.fill(b); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// remap lets go of the files that the writer has freed, and maps the new one, if there is one.
func (r *Reader) remap(m message, file *os.File) error {
	for _, name := range m.Freed {
		if memory := r.files[name]; memory != nil {
			memory.Release()
			delete(r.files, name)
		}
	}
	if file == nil {
		return nil
	}
	if r.files[m.File] != nil {
		return fmt.Errorf("the descriptor of memory %d came twice", m.File)
	}
	if err := mappingLimit.Check(int64(len(r.files) + 1)); err != nil {
		return err
	}
	memory, err := mapFile(file)
	if err == nil {
		r.files[m.File] = memory
	}
	return err
}

// borrow returns a frame over the writer's own memory. Being wrapped, it is never taken for writable.
func (r *Reader) borrow(m message, format buffers.Format) (*buffers.Buffer, error) {
	layout, err := rawframe.Describe(format).Layout()
	switch {
	case err != nil:
		return nil, err
	case r.files[m.File] == nil:
		return nil, fmt.Errorf("it lies in memory %d, whose descriptor never came", m.File)
	case len(m.Planes) != len(layout.Planes):
		return nil, fmt.Errorf("it has %d planes, but %s has %d", len(m.Planes), layout.Name, len(layout.Planes))
	}
	whole := r.files[m.File].Bytes()
	planes := make([]buffers.Plane, len(m.Planes))
	for i, p := range m.Planes {
		if p.Offset < 0 || p.Size < 0 || p.Size > len(whole)-p.Offset || int64(p.Stride) > memoryLimit.Max {
			const text = "plane %d has %d bytes at %d, with a stride of %d, but its memory has %d"
			return nil, fmt.Errorf(text, i, p.Size, p.Offset, p.Stride, len(whole))
		}
		planes[i] = buffers.Plane{Data: whole[p.Offset:][:p.Size], Stride: p.Stride}
	}
	if _, err := rawframe.Picture(buffers.New(format, nil, planes...)); err != nil {
		return nil, err
	}
	// The frame keeps its mapping and the connection, even after the reader is closed.
	mapped := r.files[m.File].Retain("")
	open := r.open.Retain("")
	memory := allocator.Wrap(whole, func() {
		r.giveBack(m.Serial)
		mapped.Release()
		open.Release()
	})
	return buffers.New(format, memory, planes...), nil
}

// giveBack never waits for a writer that keeps to mostHeld. If the writer has gone, Read will tell.
func (r *Reader) giveBack(serial uint64) {
	_ = r.conn.SetWriteDeadline(time.Now().Add(replyTimeout))
	_, err := r.conn.Write(binary.LittleEndian.AppendUint64(nil, serial))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.conn.Close()
	}
}

// Close stops reading. Frames that are still retained stay valid, and the last of them hangs up.
func (r *Reader) Close() {
	r.unwatch()
	_ = r.conn.CloseRead() // fails only if the writer has gone
	for _, memory := range r.files {
		memory.Release()
	}
	r.open.Release()
}

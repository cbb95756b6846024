package libav

// #include "ffmpeg.h"
import "C"

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"unsafe"

	"github.com/weft/weft/elements/internal/framing"
)

const (
	// A pipe can go back only within what was last read. A file is read in small steps, as its progress is shown.
	pipeReadSize, fileReadSize = 64 << 10, 8 << 10
	headSize                   = 64
	// readAhead is how much more than a packet a demuxer may read to find its end.
	readAhead = 1 << 20
)

// A reader is FFmpeg's only way to a file's bytes.
type reader struct {
	io     *C.AVIOContext
	ctx    context.Context
	source io.Reader
	seeker io.Seeker // nil for a pipe

	head  []byte // the first bytes, by which errors tell what the file is
	total int64  // bytes read
	err   error  // the first, which FFmpeg would turn into a number, or take for the end

	offset  int64            // of the next byte from source
	ended   bool             // source has given its last
	probing bool             // the format is not yet known, so head keeps every byte
	scanner *framing.Scanner // sees all that FFmpeg reads; nil if the container has none

	limited     bool
	packetStart int64 // total, when the search for the present packet began
}

func newReader(ctx context.Context, source io.Reader) *reader {
	r := &reader{ctx: ctx, source: source, probing: true}
	var seek *[0]byte
	size := pipeReadSize
	if seeker, ok := source.(io.Seeker); ok {
		r.seeker = seeker
		seek = (*[0]byte)(C.weftSeek)
		size = fileReadSize
	}
	buffer := (*C.uchar)(C.av_malloc(C.size_t(size)))
	r.io = C.avio_alloc_context(buffer, C.int(size), 0, newOpaque(r), (*[0]byte)(C.weftRead), nil, seek)
	return r
}

func (r *reader) close() {
	freeOpaque(r.io.opaque)
	C.av_free(unsafe.Pointer(r.io.buffer))
	C.avio_context_free(&r.io)
}

// expectPacket allows one packet's worth of reading. FFmpeg has no such limit, and would gather a packet of any size.
func (r *reader) expectPacket() { r.limited, r.packetStart = true, r.total }

// size returns the length of the file; for a pipe, so far.
func (r *reader) size() int64 {
	if r.seeker == nil {
		return r.total
	}
	return int64(C.avio_size(r.io))
}

// tell returns the offset of the next byte that the demuxer will take.
func (r *reader) tell() int64 { return int64(C.avio_seek(r.io, 0, io.SeekCurrent)) }

// startScan takes FFmpeg's name for the container, once the probe has found it.
func (r *reader) startScan(container string) {
	r.scanner = framing.NewScanner(container)
	if r.scanner != nil {
		r.scanner.Scan(0, r.head)
	}
}

// endProbe lets go of the bytes that were kept for startScan.
func (r *reader) endProbe() {
	r.probing = false
	r.head = bytes.Clone(r.head[:min(len(r.head), headSize)])
}

// scanTo shows the scanner the headers before an offset that FFmpeg has jumped over. If the chain of headers is broken,
// it reads on to where that resumes. A pipe cannot go back, but nor can FFmpeg jump over any of it.
func (r *reader) scanTo(offset int64) {
	if r.scanner == nil || r.seeker == nil {
		return
	}
	isBehind := func() bool { return r.scanner.Wanted() < offset || r.scanner.Searching() }
	if !isBehind() || r.scanner.Wanted() >= r.size() {
		return
	}
	data := make([]byte, fileReadSize)
	for isBehind() && r.err == nil {
		wanted := r.scanner.Wanted()
		n, err := r.readAt(data, wanted)
		if errors.Is(err, io.EOF) {
			break
		}
		r.scanner.Scan(wanted, data[:n])
		r.err = cmp.Or(err, r.ctx.Err())
	}
	_, err := r.seeker.Seek(r.offset, io.SeekStart)
	r.err = cmp.Or(r.err, err)
}

func (r *reader) readAt(data []byte, offset int64) (int, error) {
	if _, err := r.seeker.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.ReadAtLeast(r.source, data, 1)
}

// followsJoin reports whether another file was joined on before an offset.
func (r *reader) followsJoin(offset int64) bool {
	return r.scanner != nil && len(r.scanner.Joins()) > 0 && r.scanner.Joins()[0] < offset
}

// mayHaveMetJoin reports whether FFmpeg, in reading on from an offset, may have met a join or a trailer. That would
// explain an error in its log. If it turns out to be damage, the scanner tells of it.
func (r *reader) mayHaveMetJoin(from int64) bool {
	if r.scanner == nil {
		return false
	}
	joins := r.scanner.Joins()
	return r.scanner.Searching() || len(joins) > 0 && joins[len(joins)-1] >= from
}

// isZeroedAt reports whether zeros begin before an offset and run on past it. If that is the end of the last frame,
// they are no padding, but room that was reserved for the rest of the file.
func (r *reader) isZeroedAt(offset int64) bool {
	var data, zeros [32]byte
	start := offset - int64(len(data)/2)
	if r.seeker == nil || start < 0 {
		return false
	}
	n, err := r.readAt(data[:], start)
	return err == nil && n == len(data) && data == zeros
}

// finishScan returns what the framing says of the file's end. FFmpeg must read no more.
// StopsAtJoin is set if its demuxer ends where the first file does, without a look at what follows.
func (r *reader) finishScan(stopsAtJoin bool) framing.Ending {
	if r.scanner == nil {
		return framing.Ending{}
	}
	// A pipe that FFmpeg has finished with may never end, so it is read on only if FFmpeg may have stopped early.
	mayHaveMore := func() bool { return r.scanner.Searching() || stopsAtJoin && r.scanner.LastJoin() == 0 }
	data := make([]byte, pipeReadSize)
	for r.seeker == nil && mayHaveMore() && !r.ended && r.err == nil {
		r.read(data)
	}
	if r.seeker == nil && !r.ended {
		return framing.Ending{Join: r.scanner.LastJoin()}
	}
	size := r.size()
	r.scanTo(size)
	return r.scanner.Finish(size)
}

//export weftRead
func weftRead(opaque unsafe.Pointer, buffer *C.uint8_t, size C.int) C.int {
	r := valueOf[*reader](opaque)
	data := bytesAt(buffer, int(size))
	wanted := int(r.total-r.packetStart) + len(data) // for the present packet, with this read
	if r.err == nil && r.limited && checkPacketSize(wanted-readAhead) != nil {
		r.err = checkPacketSize(wanted)
	}
	n := r.read(data)
	switch {
	case r.err != nil:
		return C.AVERROR_EXIT
	case n == 0:
		return C.AVERROR_EOF
	}
	return C.int(n)
}

// read takes the source's next bytes, and returns how many they are: 0 at the end, or after an error.
func (r *reader) read(data []byte) int {
	r.err = cmp.Or(r.err, r.ctx.Err())
	if r.err != nil {
		return 0
	}
	n, err := io.ReadAtLeast(r.source, data, 1)
	if errors.Is(err, io.EOF) {
		r.ended = true
		return 0
	}
	if r.probing {
		r.head = append(r.head, data[:n]...)
	} else if r.scanner != nil {
		r.scanner.Scan(r.offset, data[:n])
	}
	r.offset += int64(n)
	r.total += int64(n)
	r.err = err
	return n
}

//export weftSeek
func weftSeek(opaque unsafe.Pointer, offset C.int64_t, whence C.int) C.int64_t {
	if whence&C.AVSEEK_SIZE != 0 {
		return -C.ENOSYS // FFmpeg then seeks to the end and back
	}
	r := valueOf[*reader](opaque)
	position, err := r.seeker.Seek(int64(offset), int(whence&^C.AVSEEK_FORCE))
	if err != nil {
		return -C.EINVAL
	}
	r.offset = position
	return C.int64_t(position)
}

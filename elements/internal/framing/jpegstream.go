package framing

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/weft/weft/internal/limit"
)

const markerStart = 0xff

var jpegStart = []byte{markerStart, 0xd8, markerStart}

// IsMotionJPEG reports whether the first thing in a stream that is not text is a JPEG. The text would be the headers
// of a multipart reply. It takes nothing from the stream.
func IsMotionJPEG(r *bufio.Reader) bool {
	for size := len(jpegStart); size <= r.Size(); size++ {
		head, err := r.Peek(size)
		if err != nil {
			return false
		}
		tail := head[size-len(jpegStart):]
		isText := tail[0] >= ' ' && tail[0] <= '~' || tail[0] == '\r' || tail[0] == '\n' || tail[0] == '\t'
		if !isText {
			return bytes.Equal(tail, jpegStart)
		}
	}
	return false
}

// ReadJPEG returns the next JPEG in a stream as soon as it is whole, and skips whatever lies between them.
//
// It goes by the picture's own markers (ITU-T T.81, B.1), since cameras get the boundaries and lengths of a multipart
// reply wrong in every way. A picture that lacks its end marker ends where the next begins.
func ReadJPEG(r *bufio.Reader) ([]byte, error) {
	const startOfImage, endOfImage, firstSegment, firstRestart = 0xd8, 0xd9, 0xc0, 0xd0
	if err := skipToJPEG(r); err != nil {
		return nil, err
	}
	var jpeg bytes.Buffer
	for length := int64(2); ; {
		if _, err := io.CopyN(&jpeg, r, length); err != nil {
			return nil, err
		}
		if err := copyToMarker(&jpeg, r); err != nil {
			return nil, err
		}
		head, err := r.Peek(2)
		if err != nil {
			return nil, err
		}
		switch marker := head[1]; {
		case marker == startOfImage:
			return jpeg.Bytes(), nil
		case marker == endOfImage:
			_, err := io.CopyN(&jpeg, r, 2)
			return jpeg.Bytes(), err
		case marker == markerStart: // padding
			length = 1
		case marker < firstSegment, marker >= firstRestart && marker < startOfImage: // these are within coded data
			length = 2
		default: // a segment is taken whole, as it may hold a thumbnail with markers of its own
			head, err = r.Peek(4)
			if err != nil {
				return nil, err
			}
			length = 2 + int64(binary.BigEndian.Uint16(head[2:]))
		}
	}
}

func skipToJPEG(r *bufio.Reader) error {
	for {
		head, err := r.Peek(len(jpegStart))
		if err != nil || bytes.Equal(head, jpegStart) {
			return err
		}
		_, _ = r.Discard(1) // it has been peeked at
	}
}

// copyToMarker copies up to the next byte that may start a marker.
func copyToMarker(to *bytes.Buffer, r *bufio.Reader) error {
	for {
		if err := limit.CodedFrame.Check(int64(to.Len())); err != nil {
			return err
		}
		data, err := r.ReadSlice(markerStart)
		to.Write(data)
		if err == nil {
			to.Truncate(to.Len() - 1)
			return r.UnreadByte()
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

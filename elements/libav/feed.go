//go:build cgo

package libav

import (
	"io"

	"github.com/weft/weft/internal/panics"
)

// A feed lets a function that reads, as FFmpeg's demuxers do, be given its bytes piece by piece.
//
// The function has a goroutine of its own, but runs only while the feed's owner waits in one of these calls. So it may
// do whatever the owner may, and needs no lock.
type feed struct {
	pieces chan []byte
	idle   chan struct{} // the function has used all that it was given; closed once it has returned
	rest   []byte
	ended  bool
	err    error
}

func startFeed(read func(io.Reader) error) *feed {
	f := &feed{pieces: make(chan []byte), idle: make(chan struct{})}
	go func() {
		defer close(f.idle)
		defer panics.Recover(&f.err)
		f.err = read(f)
	}()
	<-f.idle
	return f
}

// give lends the function a piece, and reports whether it wants more. If not, it must be given no more.
func (f *feed) give(piece []byte) bool {
	f.pieces <- piece
	_, wantsMore := <-f.idle
	return wantsMore
}

// end tells the function that nothing more will come, and returns its error.
func (f *feed) end() error {
	close(f.pieces)
	<-f.idle
	return f.err
}

// Read is for the function.
func (f *feed) Read(to []byte) (int, error) {
	for len(f.rest) == 0 {
		if f.ended {
			return 0, io.EOF
		}
		f.idle <- struct{}{}
		piece, isOpen := <-f.pieces
		f.rest, f.ended = piece, !isOpen
	}
	n := copy(to, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}

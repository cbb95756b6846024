package buffers

import "io"

// A File is attached to a buffer of the media type [WholeFile]. Such a buffer has no bytes, because a demuxer must read
// at its own pace, and seek.
type File struct {
	// Name is for errors, and its extension is a hint of the format.
	Name string
	// Open returns the contents from the start. They also implement io.Seeker, unless they come from a pipe.
	Open func() (io.ReadCloser, error)
	// Unreadable takes the reason why the file cannot be read to its end. The reader returns what it returns,
	// which is nil if the source goes on to other files.
	Unreadable func(error) error
}

// Buffer returns the buffer that stands for the file.
func (f File) Buffer() *Buffer {
	b := New(Format{Media: WholeFile}, nil)
	Attach(b, f)
	return b
}

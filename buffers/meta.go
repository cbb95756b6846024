package buffers

import (
	"slices"
	"time"
)

// Meta is what travels with a buffer's bytes. It is ordinary Go values, safe to keep.
type Meta struct {
	// Stream is the stream that the buffer is part of. The pipeline fills it in.
	Stream Stream `json:"-"`
	// Source is the stream's name, which for most is that of the source element.
	Source string
	// File is the file's name, where a source reads several.
	File string
	// FileNumber counts those files from 0. The pipeline fills it in.
	FileNumber int
	// Frame counts the frames of the source, or file, from 0, dropped ones included.
	// Raw frames count in display order, and coded ones in decoding order.
	Frame int64
	// PTS is when the frame is shown, and DTS when it is decoded, from the start of the stream.
	PTS, DTS time.Duration
	// Duration is zero where it is unknown.
	Duration time.Duration
	// Time is when a live source's frame was taken, as near as is known. For a file it is zero.
	Time time.Time
	// Arrived is when the last of its bytes entered the pipeline. Latency counts from here.
	Arrived time.Time
	Flags   Flags
	Results
	// Value is what the caller gave appsrc with the frame.
	Value any

	attached []any // never changed in place, so copies of a Meta share it
}

// Place returns where and when the buffer is in its stream, with no flags, results or attachments.
func (m Meta) Place() Meta {
	m.Flags = 0
	m.Results = Results{}
	m.Value = nil
	m.attached = nil
	return m
}

// Flags are facts about a buffer.
type Flags uint16

// The flags.
const (
	// KeyFrame marks a coded frame at which decoding can start, and the raw frame that comes of it.
	KeyFrame Flags = 1 << iota
	// Discontinuous marks the first buffer after some were lost or dropped.
	Discontinuous
	// Damaged marks a frame that lacks data, or was predicted from one that did.
	Damaged
	// Repeated marks a frame on which no model runs: it gets its source's last results, and has no tensors.
	// If nothing downstream reads its pixels, it may have no planes.
	Repeated
	// EventsOnly marks a buffer that is no frame of the stream. It brings the events for which no frame was left, at
	// the end of a stream or file, or as a stream goes offline. Only elements that read events get it.
	// Its picture, if it has one, is plain grey.
	EventsOnly
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// Attach adds metadata of the caller's own type to a buffer, in place of any of that type.
// Branches of a tee share the value, so attach a new one rather than change it.
func Attach[T any](b *Buffer, value T) {
	sameType := func(v any) bool {
		_, same := v.(T)
		return same
	}
	b.attached = slices.DeleteFunc(slices.Clone(b.attached), sameType)
	b.attached = append(b.attached, value)
}

// Attached returns the buffer's metadata of type T.
func Attached[T any](b *Buffer) (value T, ok bool) {
	for _, v := range b.attached {
		if found, ok := v.(T); ok {
			return found, true
		}
	}
	return value, false
}

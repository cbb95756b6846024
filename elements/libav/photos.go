//go:build cgo

package libav

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/sequence"
	"github.com/weft/weft/pipeline"
)

var errNoPhoto = errors.New("it is not a photo, as the caps say; leave them out, or choose the files by extension")

// mayHoldOnePicture lists the containers that are a video, unless they have one picture or caps call them a photo.
var mayHoldOnePicture = []string{"jpeg_pipe", "mjpeg", "gif", "apng"}

// squarePixels are those of every photo, as in imread. FFmpeg takes the ratio of a JPEG's or PNG's two DPI tags for the
// shape of its pixels, but cameras and editors write anything there.
var squarePixels = buffers.Fraction{Num: 1, Den: 1}

// holdsPhoto reports whether a buffer is all the bytes of a photo's file.
func holdsPhoto(b *buffers.Buffer) bool {
	_, hasFile := buffers.Attached[buffers.File](b)
	return hasFile && sequence.IsPhoto(b.Format)
}

// decodePhoto reads such a buffer as the file that it is, so that it gives the same picture and the same errors.
func (e *DecodeBin) decodePhoto(b *buffers.Buffer) error {
	file, _ := buffers.Attached[buffers.File](b)
	file.Open = func() (io.ReadCloser, error) { return memoryFile{bytes.NewReader(b.Bytes())}, nil }
	return e.files.read(e.host, file.Buffer(), func(d *demuxer) error {
		if !d.photo && !slices.Contains(mayHoldOnePicture, d.name) {
			return errNoPhoto
		}
		d.photo = true
		return e.decodeFile(d, b)
	})
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// placePhoto returns the metadata of a photo as a frame of a sequence, given the buffer of its file.
func (d *decoding) placePhoto(file *buffers.Buffer, packet buffers.Meta, out pipeline.Output) buffers.Meta {
	rate := file.Format.FrameRate
	if rate.Num == 0 { // then each file counts for one frame
		rate = sequence.WantedRate(out.Wanted(), buffers.Format{Media: buffers.RawVideo})
		packet.PTS = cmp.Or(rate, sequence.DefaultRate).Period(int64(file.FileNumber))
	} else {
		packet.PTS = file.PTS
	}
	packet.DTS = packet.PTS
	packet.Duration = rate.Period(1)
	packet.Frame = file.Frame
	d.format.FrameRate = rate
	d.frames.fromZero = false
	return packet
}

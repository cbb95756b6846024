package framing_test

import (
	"bufio"
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/weft/weft/elements/internal/framing"
)

// drawJPEG makes a picture of noise, which may hold another as its thumbnail.
func drawJPEG(t *rapid.T, mayHaveThumbnail bool) []byte {
	const side = 16
	picture := image.NewGray(image.Rect(0, 0, side, side))
	picture.Pix = rapid.SliceOfN(rapid.Byte(), side*side, side*side).Draw(t, "pixels")
	var coded bytes.Buffer
	if err := jpeg.Encode(&coded, picture, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	if !mayHaveThumbnail || !rapid.Bool().Draw(t, "has a thumbnail") {
		return coded.Bytes()
	}
	thumbnail := drawJPEG(t, false)
	length := len(thumbnail) + 2
	return slices.Insert(coded.Bytes(), 2, append([]byte{0xff, 0xe1, byte(length >> 8), byte(length)}, thumbnail...)...)
}

func TestEachJPEGIsReadAsSoonAsItIsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		r := bufio.NewReader(iotest.HalfReader(&stream))
		for i := range 3 {
			want := drawJPEG(t, true)
			stream.WriteString(rapid.StringMatching(`[ -~\r\n]{0,80}`).Draw(t, "headers"))
			stream.Write(want)
			if i == 0 && !framing.IsMotionJPEG(r) {
				t.Fatal("it is not recognised")
			}
			if got, err := framing.ReadJPEG(r); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %d bytes and %v, want %d", len(got), err, len(want))
			}
		}
	})
}

func TestAJPEGWithNoEndIsBounded(t *testing.T) {
	endless := io.MultiReader(bytes.NewReader([]byte{0xff, 0xd8, 0xff, 0}), bytes.NewReader(make([]byte, 33<<20)))
	if _, err := framing.ReadJPEG(bufio.NewReader(endless)); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the limit's error", err)
	}
}

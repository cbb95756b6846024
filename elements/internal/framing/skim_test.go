package framing_test

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/elements/internal/framing"
)

func FuzzSkim(f *testing.F) {
	for _, start := range []string{
		"\x47\x41\x00\x10\x00\x00\x01\xe0\x00\x00\x80\x80\x05", "FLV\x01\x01\x00\x00\x00\x09\x00\x00\x00\x00\x09",
		"\x1a\x45\xdf\xa3\x80\x18\x53\x80\x67\xff\xe7\x81\x01\xa3\x84", "\xff\xd8\xff\xd9",
		"\x00\x00\x00\x08ftyp\x00\x00\x00\x08mvex\x00\x00\x00\x08tfdt\x00\x00\x00\x01mdat",
	} {
		f.Add([]byte(start + strings.Repeat("\x00", 200)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		framing.HasIndexLast(data)
		if framing.Skim(bufio.NewReader(bytes.NewReader(data)), func(time.Duration) {}) == nil {
			t.Error("it stopped with no cause")
		}
	})
}

package nal_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/elements/internal/nal"
)

func TestRecords(t *testing.T) {
	hevcHeader := "01" + strings.Repeat("00", 20)
	for _, c := range []struct {
		name         string
		parse        func([]byte) (nal.Record, error)
		record, tail string // the tail may be left out
		want         string
	}{
		{"baseline", nal.ParseAVCC, "0142c01e ff e1 0002 6742 01 0001 68", "", "4 [6742 68]"},
		{"reserved bits clear", nal.ParseAVCC, "0142c01e 01 01 0001 67 02 0000 0001 68", "", "2 [67 68]"},
		{"no sets", nal.ParseAVCC, "0142c01e ff e0 00", "", "4 []"},
		{"high", nal.ParseAVCC, "0164001e ff e1 0001 67 01 0001 68", "fdf8f800", "4 [67 68]"},
		{"high, with a bad tail", nal.ParseAVCC, "0164001e ff e1 0001 67 01 0001 68", "ffffffff", "4 [67 68]"},
		{"H.265", nal.ParseHVCC, hevcHeader + "0f 02 a0 0001 0002 4001 22 0001 0002 4401", "00", "4 [4001 4401]"},
	} {
		record, err := c.parse(fromHex(t, c.record+c.tail))
		if got := fmt.Sprintf("%d %x", record.LengthSize, record.Units); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
		data := fromHex(t, c.record)
		for size := range data {
			if _, err := c.parse(data[:size]); !errors.Is(err, nal.ErrCutShort) {
				t.Errorf("%s: the first %d bytes give %v", c.name, size, err)
			}
		}
	}
}

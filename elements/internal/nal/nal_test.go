package nal_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/elements/internal/nal"
)

func fromHex(t *testing.T, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestUnits(t *testing.T) {
	for _, c := range []struct {
		name       string
		lengthSize int
		data, want string
	}{
		{"both start codes", 0, "00000001 6742 000001 68", "6742 68"},
		{"bytes before the first", 0, "ffff 000001 65", "65"},
		{"padding and empty units", 0, "000001 000001 65 0000 000001", "65"},
		{"no start code", 0, "6588", ""},
		{"lengths of one byte", 1, "02 6742 00 01 68", "6742 68"},
		{"zeros within a length", 4, "00000002 6500", "6500"},
		{"a unit cut short", 2, "0001 67 0009 6588", "67 6588 cut"},
		{"a length cut short", 4, "00000001 67 0000", "67  cut"},
		{"the greatest length", 4, "ffffffff 65", "65 cut"},
	} {
		var got []string
		for unit, err := range nal.Units(fromHex(t, c.data), c.lengthSize) {
			got = append(got, hex.EncodeToString(unit))
			if errors.Is(err, nal.ErrCutShort) {
				got = append(got, "cut")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestManyUnitsAllocateNothing(t *testing.T) {
	const units = 1000
	frame := bytes.Repeat([]byte{0, 0, 0, 1, 0x65}, units) // valid in both layouts
	for _, lengthSize := range []int{0, 4} {
		count := 0
		allocations := testing.AllocsPerRun(10, func() {
			count = 0
			for range nal.Units(frame, lengthSize) {
				count++
			}
		})
		if count != units || allocations != 0 {
			t.Errorf("length size %d: %d units, with %v allocations", lengthSize, count, allocations)
		}
	}
}

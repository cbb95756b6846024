//go:build cgo

package libav

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A recovery says which of the pictures that follow a packet are not predicted from any before it.
type recovery uint8

const (
	noRecovery      recovery = iota // none
	recoveryPoint                   // those that are shown after it, once any gradual refresh is over
	instantRecovery                 // all, as after an IDR picture
)

// recoveryCount finds a recovery point among SEI messages, and returns its first field as an unsigned Exp-Golomb code.
// It follows H.264, 7.3.2.3.1 and D.1.8, which H.265 repeats.
func recoveryCount(sei []byte) (count int, found bool) {
	const recoveryPointSEI = 6
	sei = bytes.ReplaceAll(sei, []byte{0, 0, 3}, []byte{0, 0})
	// A message's type and size are each a sum of bytes, which ends at the first that is not 0xff.
	number := func() (n int) {
		for more := true; more && len(sei) > 0; sei = sei[1:] {
			n += int(sei[0])
			more = sei[0] == 0xff
		}
		return n
	}
	for len(sei) > 2 {
		kind, size := number(), number()
		if size > len(sei) {
			break
		}
		if kind == recoveryPointSEI {
			var first [8]byte
			copy(first[:], sei[:size])
			code := binary.BigEndian.Uint64(first[:])
			zeros := min(bits.LeadingZeros64(code), 17)
			return int(code>>(63-2*zeros)) - 1, zeros < 17
		}
		sei = sei[size:]
	}
	return 0, false
}

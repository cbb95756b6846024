//go:build cgo

package libav_test

import (
	"bytes"
	"testing"
)

func TestDolbyVisionWithNoOrdinaryPictureIsRefused(t *testing.T) {
	whole := contents(t, clip(t, "a.mp4", "64x48", 2, "-c:v libx264"))
	// The record takes the place of a box that tells only the bit rate.
	withProfile := func(profile byte) string {
		at := bytes.LastIndex(whole, []byte("btrt"))
		marked := bytes.Clone(whole)
		copy(marked[at:], []byte{'d', 'v', 'c', 'C', 1, 0, profile << 1, 5, 0, 0, 0, 0})
		return write(t, "marked.mp4", marked)
	}
	decodeFile(t, withProfile(8)).succeeded(t, 2)
	decodeFile(t, withProfile(5)).failed(t, "Dolby Vision profile 5")
}

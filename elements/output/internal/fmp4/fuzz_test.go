package fmp4_test

import (
	"bytes"
	"encoding/hex"
	"testing"
	"time"

	mp4 "github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
)

// FuzzStream takes frames that "|" separates. Whatever it makes of them must read back.
func FuzzStream(f *testing.F) {
	for isH265, frames := range map[bool]string{
		false: "0000016764000aacd9447b011000000300100000030320f122596000000168ebe3cb22c0000001658884002ffffe" +
			"7c000001419a216c42bffe",
		true: "00000140010c01ffff01600000030090000003000003001e959809" +
			"00000142010101600000030090000003000003001ea02083165959ae4caf016808000003000800000300c840" +
			"0000014401c173d0890000012801af1d80ee237c0000010201d0097e10c6",
	} {
		seed, _ := hex.DecodeString(frames)
		f.Add(seed, isH265)
	}
	f.Fuzz(func(t *testing.T, frames []byte, isH265 bool) {
		var stream fmp4.Stream
		for i, frame := range bytes.Split(frames, []byte("|")) {
			b := buffers.FromBytes(map[bool]buffers.Format{false: h264, true: h265}[isH265], frame)
			b.PTS = time.Duration(i) * time.Second
			if s, err := stream.Add(b); s != nil && err == nil {
				var parts mp4.Parts
				if err := parts.Unmarshal(fmp4.Fragment(0, s)); err != nil || len(parts) != 1 {
					t.Fatalf("frame %d gives %d fragments: %v", i, len(parts), err)
				}
			}
		}
	})
}

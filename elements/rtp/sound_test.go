package rtp_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestReceivesSoundFromFFmpeg(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ depay, options, file, raw string }{
		{"rtpdepay", "-ar 8000 -c:a pcm_alaw", "a.wav", "alaw"},
		{"rtppcmudepay", "-ar 8000 -c:a pcm_mulaw", "u.wav", "mulaw"},
		{"application/x-rtp,config=1188 ! rtpmp4gdepay", "-ar 48000 -c:a aac", "a.m4a", "data"},
	} {
		clip := save(t, test.file)
		execute(t, "ffmpeg -y -v error -f lavfi -i sine=duration=0.5 "+test.options+" %v", clip)
		listener := receive(t, "! "+test.depay)
		execute(
			t,
			strings.NewReplacer("-bsf:v h264_mp4toannexb ", "", "-re ", "").Replace(senders["ffmpeg"]),
			clip,
			listener.address.Port(),
		)
		got := slices.Concat(listener.stop(t).data()...)
		want := []byte(execute(t, "ffmpeg -v error -i %v -map 0 -c copy -f "+test.raw+" -", clip))
		// FFmpeg never sends the last packet of AAC that it was filling.
		equal(t, test.file+" came", bytes.HasPrefix(want, got) && len(want)-len(got) < 1500 && len(got) > 2000, true)
	}
}

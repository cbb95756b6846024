package fmp4_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	mp4 "github.com/bluenviron/mediacommon/v2/pkg/formats/fmp4"
	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/output/internal/fmp4"
	"github.com/weft/weft/internal/test/testenv"
)

var h264, h265 = buffers.Format{Media: "video/x-h264"}, buffers.Format{Media: "video/x-h265"}

func output(t *testing.T, tool, args string) []byte {
	t.Helper()
	data, err := exec.Command(testenv.Tool(t, tool), strings.Fields("-v error "+args)...).Output()
	if err != nil {
		t.Fatalf("%s %s: %v", tool, args, err)
	}
	return data
}

func keyFrame(t *testing.T, options string) []byte {
	return output(t, "ffmpeg", "-nostdin -f lavfi -i testsrc2=s=64x48 -frames:v 1 "+options+" -")
}

const (
	asH264 = "-profile:v high -level 3.1 -f h264"
	asH265 = "-x265-params log-level=none:pools=none:level-idc=31 -f hevc"
)

func TestCodecNamesAndRotation(t *testing.T) {
	turned := h264
	turned.Orientation = buffers.Rotate90
	for want, b := range map[string]*buffers.Buffer{
		"avc1.64001f -90": buffers.FromBytes(turned, keyFrame(t, asH264)),
		"hvc1.1.6.L93.90": buffers.FromBytes(h265, keyFrame(t, asH265)),
	} {
		s, err := new(fmp4.Stream).Add(b)
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "a.mp4")
		if err := os.WriteFile(path, slices.Concat(s.Track.Init, fmp4.Fragment(0, s)), 0o666); err != nil {
			t.Fatal(err)
		}
		rotation := output(t, "ffprobe", "-show_entries stream_side_data=rotation -of default=nw=1:nk=1 "+path)
		if got := strings.TrimSpace(s.Track.Codec + " " + string(rotation)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPixelsKeepTheirShape(t *testing.T) {
	for _, c := range []struct {
		format    buffers.Format
		options   string
		container string
		want      string
	}{
		{h264, asH264, "2/1", "2:1"},
		{h264, "-vf setsar=16/11 " + asH264, "", "16:11"},
		{h264, "-vf setsar=2 " + asH264, "1/1", "1:1"},
		{h265, "-vf setsar=5/7 " + asH265, "", "5:7"},
	} {
		f := c.format.With("pixel-aspect-ratio", c.container)
		s, err := new(fmp4.Stream).Add(buffers.FromBytes(f, keyFrame(t, c.options)))
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "a.mp4")
		if err := os.WriteFile(path, slices.Concat(s.Track.Init, fmp4.Fragment(0, s)), 0o666); err != nil {
			t.Fatal(err)
		}
		const entries = "-count_frames -show_entries stream=sample_aspect_ratio,nb_read_frames -of csv=p=0 "
		got := strings.TrimSpace(string(output(t, "ffprobe", entries+path)))
		if got != c.want+",1" || !bytes.Contains(s.Track.Init, []byte("pasp")) {
			t.Errorf("%v with %s: got %s, want %s in a pasp box, and 1 frame", f, c.options, got, c.want)
		}
	}
}

func TestFragmentsJoinWhateverTheTimestamps(t *testing.T) {
	key, other := keyFrame(t, asH264), []byte{0, 0, 1, 0x41, 0x9a}
	rapid.Check(t, func(r *rapid.T) {
		var stream fmp4.Stream
		var pts time.Duration
		var end uint64
		for i := range 20 {
			b := buffers.FromBytes(h264, rapid.SampledFrom([][]byte{key, other}[:min(i+1, 2)]).Draw(r, "frame"))
			steps := []time.Duration{0, time.Second / 30, -time.Second / 15, time.Second, time.Hour, -time.Hour}
			pts += rapid.SampledFrom(steps).Draw(r, "step")
			b.PTS, b.DTS = pts, rapid.SampledFrom([]time.Duration{0, pts, pts - time.Second/10}).Draw(r, "dts")
			s, err := stream.Add(b)
			var parts mp4.Parts
			if err != nil || parts.Unmarshal(fmp4.Fragment(0, s)) != nil {
				r.Fatalf("frame %d cannot be read: %v", i, err)
			}
			run := parts[0].Tracks[0]
			if sample := run.Samples[0]; run.BaseTime != end || sample.Duration == 0 ||
				s.Shown > time.Duration(i+5)*time.Second*5 {
				r.Fatalf(
					"frame %d is shown at %v and decoded at %d for %d, after %d",
					i,
					s.Shown,
					run.BaseTime,
					sample.Duration,
					end,
				)
			}
			end += uint64(run.Samples[0].Duration)
		}
	})
}

func TestDamagedFramesAreRefusedOrPassed(t *testing.T) {
	keys := map[buffers.Format][]byte{h264: keyFrame(t, asH264), h265: keyFrame(t, asH265)}
	rapid.Check(t, func(r *rapid.T) {
		f := rapid.SampledFrom([]buffers.Format{h264, h265}).Draw(r, "format")
		bad := buffers.FromBytes(f, bytes.Clone(keys[f]))
		copy(bad.Bytes()[rapid.IntRange(0, 80).Draw(r, "at"):], rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(r, "damage"))
		if record := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(r, "codec_data"); len(record) > 5 {
			bad.Format = f.With("codec_data", hex.EncodeToString(record))
		}
		var stream fmp4.Stream
		_, _ = stream.Add(bad)
		if s, err := stream.Add(buffers.FromBytes(f, keys[f])); err != nil || s == nil || !s.Key {
			r.Fatalf("a good key frame then gives %v, %v", s, err)
		}
	})
}

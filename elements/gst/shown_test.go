//go:build cgo

package gst_test

import (
	"image/color"
	"os"
	"path/filepath"
	"testing"
)

const interlaced = "tinterlace=interleave_bottom,setfield=bff -r 25 -flags +ildct -top 0"

func TestHowAFrameIsShownCrossesGStreamer(t *testing.T) {
	const hdr = "null -pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
	for _, c := range []struct{ name, options, remux, field, want, probed string }{
		{"wide", "setsar=2", "", "pixel-aspect-ratio", "2/1", "2:1,smpte170m,progressive"},
		{"turned", "setsar=2", "-metadata:s:v rotate=90", "pixel-aspect-ratio", "1/2", "1:2,smpte170m,progressive"},
		{"fields", interlaced, "", "field-order", "bottom-field-first", "1:1,smpte170m,bb"},
		{"turned fields", interlaced, "-metadata:s:v rotate=90", "field-order", "", "1:1,smpte170m,progressive"},
		{"hdr", hdr, "", "colorimetry", "bt2100-pq", "1:1,smpte2084,progressive"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			tool(t, "ffmpeg", "-f lavfi -i testsrc2=s=64x48 -frames:v 3 -vf %s coded.mp4", c.options)
			tool(t, "ffmpeg", "-i coded.mp4 -c copy %s in.mp4", c.remux)
			got := frames(t, parse(t, "filesrc location=in.mp4 ! decodebin ! videobalance"))[0].Format
			if got.Field(c.field) != c.want {
				t.Errorf("got %v, want %s=%s", got, c.field, c.want)
			}
			run(t, "filesrc location=in.mp4 ! decodebin ! x264enc ! mp4mux ! filesink location=out.mp4")
			const entries = "-show_entries stream=sample_aspect_ratio,color_transfer,field_order -of csv=p=0 out.mp4"
			if got := tool(t, "ffprobe", entries); got != c.probed {
				t.Errorf("ffprobe gives %s, want %s", got, c.probed)
			}
		})
	}
}

func TestPhotosOfHDRAreToneMapped(t *testing.T) {
	t.Chdir(t.TempDir())
	const hdr = "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
	tool(t, "ffmpeg", "-f lavfi -i color=0x907060:s=64x48 -frames:v 1 %s in.mp4", hdr)
	shown := func(file string) color.RGBA {
		img, err := frames(t, parse(t, "filesrc location=%s ! decodebin", file))[0].Image()
		if err != nil {
			t.Fatal(err)
		}
		return img.At(32, 24).(color.RGBA)
	}
	want := shown("in.mp4")
	for _, encoder := range []string{"jpegenc", "videoconvert ! pngenc"} {
		run(t, "filesrc location=in.mp4 ! decodebin ! %s ! filesink location=photo", encoder)
		got := shown("photo")
		if red := int(got.R) - int(want.R); max(red, -red) > 4 {
			t.Errorf("%s: got %v, want %v", encoder, got, want)
		}
	}
}

func TestBroadcastsCanBeRecorded(t *testing.T) {
	for name, programmes := range map[string][]string{
		"the shape changes":      {"setsar=1", "setdar=16/9"},
		"interlacing starts":     {"null", interlaced},
		"fields have odd height": {"scale=64:50," + interlaced},
	} {
		t.Run(name, func(t *testing.T) {
			var broadcast []byte
			in := filepath.Join(t.TempDir(), "in.m2v")
			for _, options := range programmes {
				tool(t, "ffmpeg", "-y -f lavfi -i testsrc2=s=64x48 -frames:v 5 -vf %s %s", options, in)
				programme, err := os.ReadFile(in)
				if err != nil {
					t.Fatal(err)
				}
				broadcast = append(broadcast, programme...)
			}
			if err := os.WriteFile(in, broadcast, 0o600); err != nil {
				t.Fatal(err)
			}
			t.Chdir(filepath.Dir(in))
			run(t, "filesrc location=in.m2v ! decodebin ! x264enc ! matroskamux ! filesink location=out.mkv")
		})
	}
}

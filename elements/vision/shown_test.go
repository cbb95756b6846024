//go:build cgo

package vision_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/testenv"
)

// These tests hold what a model sees of a file against what FFmpeg shows of it. Each works in a folder of its own.

// runFFmpeg returns the command's standard output.
func runFFmpeg(t *testing.T, format string, args ...any) []byte {
	t.Helper()
	var log strings.Builder
	words := strings.Fields("-nostdin -v error -y " + fmt.Sprintf(format, args...))
	command := exec.Command(testenv.Tool(t, "ffmpeg"), words...)
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("ffmpeg %v: %v\n%s", words, err, &log)
	}
	return output
}

// shownByFFmpeg returns the frames of a file after some filters, as planes of red, green and blue.
func shownByFFmpeg(t *testing.T, file, filters string) (values []float64) {
	t.Helper()
	const exact = "-sws_flags bilinear+accurate_rnd+full_chroma_int"
	const asRGB = "format=gbrp,shuffleplanes=2:0:1,format=gbrp"
	for _, v := range runFFmpeg(t, "-i %s %s -vf %s,%s -vsync passthrough -f rawvideo -", file, exact, filters, asRGB) {
		values = append(values, float64(v))
	}
	return values
}

// modelInputs returns the tensors of all that a line gives, one after another.
func modelInputs(t *testing.T, format string, args ...any) (values []float64) {
	t.Helper()
	p := parse(t, fmt.Sprintf(format, args...)+" ! appsink tensors=true")
	each(t, p, func(b *buffers.Buffer) { values = append(values, valuesOf(t, b.Tensors[0])...) })
	return values
}

// wantAlike checks the mean difference between two sets of pictures, in levels of 255.
func wantAlike(t *testing.T, what string, got, want []float64, most float64) {
	t.Helper()
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	sum := 0.0
	for i := range got {
		sum += math.Abs(got[i] - want[i])
	}
	mean := sum / float64(len(got))
	t.Logf("%s: off by %.2f", what, mean)
	if mean > most {
		t.Errorf("%s: off by %.2f levels on average, want at most %v", what, mean, most)
	}
}

const smoothPattern = "-f lavfi -i testsrc2=s=128x64,gblur=sigma=3"

func TestModelsSeePixelsInTheirShownShape(t *testing.T) {
	const (
		wide    = "scale=64:32,pad=64:64:0:16"
		tall    = "scale=32:64,pad=64:64:16:0"
		fromMP4 = "qtdemux ! avdec_h264"
	)
	for _, c := range []struct{ file, coded, remux, decoder, shown string }{
		{"bitstream.ts", "2", "", "decodebin", wide},
		{"bitstream.mp4", "2", "", fromMP4, wide},
		{"pasp.mp4", "1", "-aspect 2", "decodebin", wide},
		{"demuxed.mp4", "1", "-aspect 2", fromMP4, wide},
		{"display-size.mkv", "1", "-aspect 2", "matroskademux ! avdec_h264", wide},
		{"container-wins.mp4", "2", "-aspect 1", fromMP4, "null"},
		{"narrow.mkv", "1/2", "", "decodebin", tall},
		{"turned.mp4", "2", "-metadata:s:v rotate=90", "decodebin", tall},
		{"scaled.mp4", "2", "", "decodebin ! videoscale ! video/x-raw,width=96,height=32", wide},
		{"squared.mp4", "2", "", "decodebin ! video/x-raw,pixel-aspect-ratio=1/1", wide},
		{"converted.mp4", "2", "", "decodebin ! videoconvert ! video/x-raw,format=RGB", wide},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Chdir(t.TempDir())
			runFFmpeg(t, "%s,scale=64:64,setsar=%s -frames:v 2 -qp 4 coded.mp4", smoothPattern, c.coded)
			runFFmpeg(t, "-i coded.mp4 -c copy %s %s", c.remux, c.file)
			const line = "filesrc location=%s ! %s ! preprocess width=64 height=64 color=rgb fit=letterbox fill=0"
			got := modelInputs(t, line, c.file, c.decoder)
			wantAlike(t, c.file, got, shownByFFmpeg(t, c.file, "format=yuv444p,"+c.shown), 2)
		})
	}
}

func TestScalingKeepsTheShownShape(t *testing.T) {
	for caps, want := range map[string]string{
		"width=32":                                  "32x36 2/1",
		"width=128,height=72":                       "128x72 1/1",
		"width=48,height=48":                        "48x48 16/9",
		"pixel-aspect-ratio=1/1":                    "128x72 1/1",
		"width=64,pixel-aspect-ratio=1/1":           "64x36 1/1",
		"width=48,height=48,pixel-aspect-ratio=1/1": "48x48 1/1",
	} {
		const source = "videotestsrc num-buffers=1 ! video/x-raw,width=64,height=72,pixel-aspect-ratio=2/1"
		each(t, parse(t, source+" ! videoscale ! video/x-raw,"+caps), func(b *buffers.Buffer) {
			if got := fmt.Sprintf("%dx%d %v", b.Format.Width, b.Format.Height, b.Format.PixelAspect); got != want {
				t.Errorf("%s: got %s, want %s", caps, got, want)
			}
		})
	}
}

// movingPattern moves 8 pixels from each frame to the next.
const movingPattern = "-f lavfi -i testsrc2=s=256x64,gblur=sigma=2,crop=128:64:8*n:0"

func TestModelsSeeTheFirstField(t *testing.T) {
	const (
		topFirst    = "tinterlace=interleave_top,setfield=tff -top 1"
		bottomFirst = "tinterlace=interleave_bottom,setfield=bff -top 0"
		h264        = " -flags +ildct -qp 4"
	)
	for _, c := range []struct{ file, options, remux, between string }{
		{"top.mp4", topFirst + h264, "", "identity"},
		{"bottom.ts", bottomFirst + h264, "", "identity"},
		{"mpeg2.mpg", bottomFirst + " -flags +ildct -c:v mpeg2video -q 1", "", "identity"},
		{"container.mkv", topFirst + " -c:v huffyuv -field_order tt", "", "identity"},
		{"turned.mp4", bottomFirst + h264, "-metadata:s:v rotate=90", "identity"},
		{"scaled.mp4", topFirst + h264, "", "videoscale ! video/x-raw,height=96"},
		{"converted.mp4", topFirst + h264, "", "video/x-raw,interlace-mode=progressive"},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Chdir(t.TempDir())
			runFFmpeg(t, "%s,%s -frames:v 3 -vsync passthrough coded-%s", movingPattern, c.options, c.file)
			runFFmpeg(t, "-i coded-%s -c copy %s %[1]s", c.file, c.remux)
			shown := "yadif"
			if c.remux != "" {
				shown += ",transpose=cclock"
			}
			const line = "filesrc location=%s ! decodebin ! %s ! preprocess width=64 height=64 color=rgb"
			got := modelInputs(t, line, c.file, c.between)
			wantAlike(t, c.file, got, shownByFFmpeg(t, "coded-"+c.file, shown+",scale=64:64"), 3)
		})
	}
}

func TestProgressiveFramesKeepAllRowsThoughFlaggedInterlaced(t *testing.T) {
	t.Chdir(t.TempDir())
	runFFmpeg(t, "-f lavfi -i testsrc2=s=320x240,setfield=tff -frames:v 3 -flags +ildct flagged.mp4")
	runFFmpeg(t, "-i flagged.mp4 -vf setfield=prog -qp 0 plain.mp4")
	const line = "filesrc location=%s ! decodebin ! video/x-raw,interlace-mode=%s ! " +
		"preprocess width=160 height=240 color=rgb"
	got := modelInputs(t, line, "flagged.mp4", "interleaved")
	if !slices.Equal(got, modelInputs(t, line, "plain.mp4", "progressive")) {
		t.Error("the flag changes the model's input")
	}
}

func TestHDRIsToneMappedAsByFFmpeg(t *testing.T) {
	// The peak is 1000 cd/m², in units of the reference white.
	const toneMap = "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709," +
		"tonemap=mobius:desat=0:peak=4.926,zscale=t=bt709"
	if !bytes.Contains(runFFmpeg(t, "-filters"), []byte("zscale")) {
		testenv.Missing(t, "FFmpeg's zscale filter")
	}
	for _, c := range []struct {
		transfer, primaries string
		white               int // in cd/m²
	}{
		{"smpte2084", "bt2020", 100},
		{"smpte2084", "bt2020", 900},
		{"smpte2084", "smpte432", 203},
		{"arib-std-b67", "bt2020", 203},
		{"arib-std-b67", "bt709", 900},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Chdir(t.TempDir())
			const toHDR = "%s,eq=saturation=0.6,format=yuv444p," +
				"zscale=tin=bt709:pin=bt709:min=bt709:t=%s:p=%s:m=bt2020nc:npl=%d,format=yuv444p10le " +
				"-color_trc %[2]s -color_primaries %[3]s -colorspace bt2020nc -frames:v 1 -qp 0 hdr.mp4"
			runFFmpeg(t, toHDR, smoothPattern, c.transfer, c.primaries, c.white)
			want := shownByFFmpeg(t, "hdr.mp4", toneMap)
			for _, decoder := range []string{"decodebin", "qtdemux ! avdec_h264"} {
				const line = "filesrc location=hdr.mp4 ! %s ! preprocess width=128 height=64 color=rgb"
				wantAlike(t, decoder, modelInputs(t, line, decoder), want, 3) // mostly from 8-bit chroma
			}
			for _, caps := range []string{"format=Y444", "format=RGBA", "colorimetry=bt709", "format=NV12"} {
				p := parse(t, "filesrc location=hdr.mp4 ! decodebin ! video/x-raw,"+caps)
				each(t, p, func(b *buffers.Buffer) { wantAlike(t, caps, planesOfImage(t, b), want, 3) })
			}
		})
	}
}

func planesOfImage(t *testing.T, b *buffers.Buffer) (values []float64) {
	t.Helper()
	img, err := b.Image()
	if err != nil {
		t.Fatal(err)
	}
	for channel := range 3 {
		for pixel := range slices.Chunk(img.(*image.RGBA).Pix, 4) {
			values = append(values, float64(pixel[channel]))
		}
	}
	return values
}

func TestOrdinaryVideoIsNotLabelledHDR(t *testing.T) {
	const line = "videotestsrc num-buffers=1 ! video/x-raw,colorimetry=bt709 ! " +
		"videoconvert ! video/x-raw,colorimetry=bt2100-pq ! fakesink"
	wantError(t, parse(t, line).Run(t.Context()), "cannot make the HDR colorimetry bt2100-pq")
}

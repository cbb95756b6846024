//go:build cgo

package libav_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const period = 40 * time.Millisecond

func TestPlanesEqualFFmpegs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, size, options string
		format              string
		convertedTo         string
	}{
		{"b-frames.mp4", "128x96", withB, "format=I420,framerate=25/1", ""},
		{"1088-rows.mp4", "160x1080", withB, "format=I420", ""},
		{"cropped.mp4", "130x98", withoutB, "format=I420", ""},
		{"422.mp4", "130x97", withB + " -pix_fmt yuv422p", "format=Y42B", ""},
		{"444.mp4", "129x97", withB + " -pix_fmt yuv444p", "format=Y444", ""},
		{"full.mp4", "128x96", withB + " -pix_fmt yuvj420p -colorspace bt709", "format=I420,colorimetry=1:3:0:0", ""},
		{"601.mp4", "128x96", withB + " -colorspace smpte170m", "colorimetry=bt601", ""},
		{"pal.mkv", "128x96", withB + " -colorspace bt470bg", "colorimetry=bt601,framerate=25/1", ""},
		{"709.ts", "128x96", withB + " -colorspace bt709", "colorimetry=bt709,framerate=25/1", ""},
		{"2020.flv", "128x96", withB + " -colorspace bt2020nc", "colorimetry=bt2020", ""},
		{"bare.h264", "128x96", withB, "framerate=25/1", ""},
		{"h264.avi", "128x96", withB, "framerate=25/1", ""},
		{"mpeg4.avi", "129x97", "-c:v mpeg4 -bf 2", "format=I420", ""},
		{"mpeg2.mpg", "128x96", "-c:v mpeg2video -bf 2", "format=I420", ""},
		{"h265.mp4", "130x98", "-c:v libx265 -x265-params log-level=none", "format=I420", ""},
		{"vp9.webm", "129x97", "-c:v libvpx-vp9 -deadline realtime", "format=I420", ""},
		{"jpegs.mjpeg", "129x97", "-pix_fmt yuvj422p", "format=Y42B,colorimetry=1:4:0:0", ""},
		{"drawn-over.mov", "128x96", "-c:v qtrle -pix_fmt rgb24", "format=RGB", ""},
		{"10-bit.mp4", "130x98", withB + " -pix_fmt yuv420p10le", "format=I420", "yuv420p"},
		{"planar-rgb.mp4", "129x97", "-c:v libx264rgb", "format=RGB", "rgb24"},
		{"palette.mov", "129x97", "-c:v png -pix_fmt pal8", "format=RGBA", "rgba"},
		{"deep-grey.mov", "129x97", "-c:v png -pix_fmt gray16be", "format=GRAY8", "gray"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			const frames = 12
			path := clip(t, c.name, c.size, frames, c.options)
			got := decodeFile(t, path).succeeded(t, frames)
			options, copies := "", int64(0)
			if c.convertedTo != "" {
				options, copies = "-pix_fmt "+c.convertedTo, frames
			}
			if !bytes.Equal(got.pixels(), reference(t, path, options)) {
				t.Error("the planes differ from ffmpeg's")
			}
			if got.stats.Copies != copies || got.pooled != frames {
				t.Errorf("%d copies, %d frames in a pool; want %d and all", got.stats.Copies, got.pooled, copies)
			}
			f := got.buffers[0].Format
			for field := range strings.SplitSeq(c.format, ",") {
				if name, want, _ := strings.Cut(field, "="); f.Field(name) != want {
					t.Errorf("the format is %v, want %s", f, field)
				}
			}
			if fmt.Sprintf("%dx%d", f.Width, f.Height) != c.size ||
				f.Color.Matrix != 0 && !strings.Contains(c.format, "colorimetry") {
				t.Errorf("the format is %v, want %s and %s", f, c.size, c.format)
			}
			for i, b := range got.buffers {
				if b.Frame != int64(i) || b.PTS != time.Duration(i)*period || b.Source != "filesrc0" ||
					b.Flags&^buffers.KeyFrame != 0 {
					t.Fatalf("frame %d has %+v", i, b.Meta)
				}
			}
		})
	}
}

func TestSharedMedia(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		frames      int
		orientation buffers.Orientation
		convertedTo string
	}{
		{name: "images/astronaut.png", frames: 1},
		{name: "images/chelsea.png", frames: 1},
		{name: "images/concert-grey.jpg", frames: 1},
		{name: "images/hopper.jpg", frames: 1},
		{name: "images/hopper_orientation_5.jpg", frames: 1, orientation: buffers.Transpose},
		{name: "images/hopper_orientation_6.jpg", frames: 1, orientation: buffers.Rotate90},
		{name: "images/london-progressive.jpg", frames: 1},
		{name: "images/tulips-alpha.png", frames: 1},
		{name: "video/Zhling_1280x720.264", frames: 19},
		{name: "video/asl-book.mkv", frames: 109},
		{name: "video/car-detection.mp4", frames: 377},
		{name: "video/odd/bear-vp9-odd-dimensions.webm", frames: 30},
		{name: "video/odd/bt601.mov", frames: 30},
		{name: "video/odd/dolbyVision-hdr.MOV", frames: 4, orientation: buffers.Rotate90, convertedTo: "yuv420p"},
		{name: "video/odd/h264_10bits.mp4", frames: 30, convertedTo: "yuv420p"},
		{name: "video/odd/resolution_change_500frames-vp9.ivf", frames: 500},
		{name: "video/odd/sample.mp4", frames: 30},
		{name: "video/odd/sample_av1.mp4", frames: 30},
		{name: "video/odd/sample_fragmented.mp4", frames: 30},
		{name: "video/odd/sample_h265.ts", frames: 30},
		{name: "video/odd/sample_rotate_and_reflect.mp4", frames: 30, orientation: buffers.Transpose},
		{name: "video/odd/test-25fps-interlaced.h264", frames: 250},
		{name: "video/odd/testsrc2_odd_height_and_width_444.mp4", frames: 25},
		{name: "video/one-by-one-person-detection.mp4", frames: 1394},
		{name: "video/street-1080p.mp4", frames: 300},
	} {
		t.Run(filepath.Base(c.name), func(t *testing.T) {
			t.Parallel()
			path := testenv.Shared(t, "media/"+c.name)
			const compared = 30 // of the first frames, to save time
			var got []uint32
			p := build(t, pipeline.Chain{file(path), &libav.DecodeBin{}})
			for b, err := range p.Frames(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				if b.Frame != int64(len(got)) || b.Format.Orientation != c.orientation ||
					b.Flags&^buffers.KeyFrame != 0 {
					t.Fatalf("frame %d has %v and %+v", len(got), b.Format, b.Meta)
				}
				var data []byte
				if len(got) == 0 {
					sameAsShown(t, b, path)
				}
				if len(got) < compared {
					data, _ = packed(b)
				}
				got = append(got, crc32.ChecksumIEEE(data))
			}
			if len(got) != c.frames || (p.Stats().Copies != 0) != (c.convertedTo != "") {
				t.Fatalf("got %d frames and %d copies, want %d frames", len(got), p.Stats().Copies, c.frames)
			}
			if want := checksums(t, path, compared, c.convertedTo); !slices.Equal(got[:min(compared, c.frames)], want) {
				t.Error("the planes differ from ffmpeg's")
			}
		})
	}
}

// sameAsShown requires of a file's first frame the upright picture that the ffmpeg command gives, in RGB.
func sameAsShown(t *testing.T, b *buffers.Buffer, path string) {
	t.Helper()
	options := "-frames:v 1 -sws_flags bilinear+accurate_rnd+full_chroma_int -pix_fmt rgb24"
	switch {
	case b.Format.Color.Transfer != 0:
		options += " -vf zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709," +
			"tonemap=mobius:desat=0:peak=4.926,zscale=t=bt709,format=gbrp"
	case b.Format.FieldOrder == buffers.BottomFieldFirst:
		options += " -vf vflip,pp=li,vflip" // which interpolates between the rows of the bottom field
	case b.Format.Color.Matrix == 0 && b.Format.Height > 576: // ffmpeg assumes BT.601 at any size; players do not
		options += " -vf scale=in_color_matrix=bt709"
	}
	img, err := b.Image()
	want := ffmpeg(t, "-i FILE "+options+" -f rawvideo -", path)
	if err != nil || len(want) != 3*b.Format.Width*b.Format.Height {
		t.Fatalf("got error %v, and from ffmpeg %d bytes", err, len(want))
	}
	got, total := img.(*image.RGBA).Pix, 0
	for i, sample := range want {
		difference := int(got[i/3*4+i%3]) - int(sample)
		total += max(difference, -difference)
	}
	if mean := float64(total) / float64(len(want)); mean > 1.5 {
		t.Errorf("%v differs from what ffmpeg shows by %.2f on average", b.Format, mean)
	}
}

// checksums returns the CRC-32 of the first frames, as the ffmpeg command decodes them.
func checksums(t *testing.T, path string, frames int, pixels string) (sums []uint32) {
	t.Helper()
	if pixels != "" {
		pixels = "-pix_fmt " + pixels
	}
	options := fmt.Sprintf("-map 0:v:0 -vsync passthrough -autoscale 0 -frames:v %d %s", frames, pixels)
	hashes := ffmpeg(t, "-noautorotate -i FILE "+options+" -f framehash -hash crc32 -", path)
	for line := range strings.Lines(string(hashes)) {
		var sum uint32
		if fields := strings.Split(line, ","); line[0] != '#' {
			if _, err := fmt.Sscanf(fields[5], "%x", &sum); err != nil {
				t.Fatal(err)
			}
			sums = append(sums, sum)
		}
	}
	return sums
}

// A frame that is turned by its orientation must be what ffmpeg shows.
func TestDisplayMatrix(t *testing.T) {
	t.Parallel()
	const one = 1 << 16
	data := contents(t, clip(t, "a.mp4", "32x16", 1, withoutB+" -pix_fmt yuv444p"))
	matrix := data[bytes.Index(data, []byte("tkhd"))+44:]
	for want, abcd := range map[buffers.Orientation][4]int32{
		buffers.Upright: {one, 0, 0, one}, buffers.MirrorLeftRight: {-one, 0, 0, one},
		buffers.Rotate180: {-one, 0, 0, -one}, buffers.MirrorTopBottom: {one, 0, 0, -one},
		buffers.Transpose: {0, one, one, 0}, buffers.Rotate90: {0, one, -one, 0},
		buffers.Transverse: {0, -one, -one, 0}, buffers.Rotate270: {0, -one, one, 0},
	} {
		for i, at := range []int{0, 4, 12, 16} {
			binary.BigEndian.PutUint32(matrix[at:], uint32(abcd[i]))
		}
		path := write(t, "turned.mp4", data)
		got := run(t, file(path), &libav.QTDemux{}, &libav.AVDecH264{}).succeeded(t, 1).buffers[0]
		if direct := decodeFile(t, path).succeeded(t, 1).buffers[0]; got.Format.Orientation != want ||
			direct.Format != got.Format {
			t.Errorf("%v: got %v through qtdemux and %v without", want, got.Format, direct.Format)
		}
		if shown := ffmpeg(t, "-i FILE -f rawvideo -", path); !bytes.HasPrefix(shown, uprightLuma(t, got)) {
			t.Errorf("%v: ffmpeg shows another picture", want)
		}
	}
}

func uprightLuma(t *testing.T, b *buffers.Buffer) (luma []byte) {
	t.Helper()
	plane := buffers.Plane{Data: b.Bytes(), Stride: b.Format.Width}
	p, err := rawframe.Picture(buffers.New(b.Format, nil, plane, plane, plane))
	if err != nil {
		t.Fatal(err)
	}
	width, height := b.Format.Upright()
	for y := range height {
		for x := range width {
			luma = append(
				luma,
				plane.Data[p.Tap(0, picture.X, float64(x)+0.5).First+p.Tap(0, picture.Y, float64(y)+0.5).First],
			)
		}
	}
	return luma
}

func TestEXIFOrientation(t *testing.T) {
	t.Parallel()
	photo := contents(t, clip(t, "a.jpg", "32x16", 1, ""))
	for want := range buffers.Orientation(8) {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
			"\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(want+1)) + "\x00\x00\x00\x00\x00\x00"
		got := decodeFile(t, write(t, "a.jpg", slices.Concat(photo[:2], []byte(exif), photo[2:]))).succeeded(t, 1)
		if f := got.buffers[0].Format; f.Orientation != want {
			t.Errorf("got %v, want %v", f, want)
		}
	}
}

// flatJPEG returns one block of four components, each 32 times the given number from the middle, which is ±2 or ±3.
func flatJPEG(adobeTransform byte, levels [4]int) []byte {
	header := "\xff\xd8\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00" + string(rune(adobeTransform)) +
		"\xff\xdb\x00\x43\x00" + strings.Repeat("\xff", 64) +
		"\xff\xc0\x00\x14\x08\x00\x08\x00\x08\x04\x01\x11\x00\x02\x11\x00\x03\x11\x00\x04\x11\x00" +
		"\xff\xc4\x00\x14\x00\x01" + strings.Repeat("\x00", 15) + "\x02" + // the one code for DC: two bits follow
		"\xff\xc4\x00\x14\x10\x01" + strings.Repeat("\x00", 15) + "\x00" + // and for AC: the block ends
		"\xff\xda\x00\x0e\x04\x01\x00\x02\x00\x03\x00\x04\x00\x00\x3f\x00"
	var scan uint16
	for _, level := range levels {
		scan = scan<<4 | uint16(slices.Index([]int{-3, -2, 2, 3}, level))<<1
	}
	return append(binary.BigEndian.AppendUint16([]byte(header), scan), 0xff, 0xd9)
}

func TestCMYK(t *testing.T) {
	t.Parallel()
	for name, transform := range map[string]byte{"cmyk.jpg": 0, "ycck.jpg": 2} {
		data := flatJPEG(transform, [4]int{2, -2, 2, 3})
		want, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		p := build(t, pipeline.Chain{file(write(t, name, data)), &libav.DecodeBin{}})
		for b, err := range p.Frames(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			got, _ := b.Image()
			r, g, blue, _ := want.At(4, 4).RGBA()
			for i, sample := range []uint32{r, g, blue} {
				if difference := int(got.(*image.RGBA).Pix[i]) - int(sample>>8); max(difference, -difference) > 4 {
					t.Fatalf("%s: got %v, want %d %d %d", name, got.At(0, 0), r>>8, g>>8, blue>>8)
				}
			}
		}
	}
}

func TestVariableFrameRate(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a.mp4", "a.mkv"} {
		path := clip(t, name, "64x48", 8, withB+" -vf setpts=N*N -vsync passthrough")
		for i, b := range decodeFile(t, path).succeeded(t, 8).buffers {
			if b.PTS != time.Duration(i*i)*period {
				t.Errorf("%s: frame %d is at %v", name, i, b.PTS)
			}
		}
	}
}

func TestPhotoWithASecondPictureIsOneFrame(t *testing.T) {
	t.Parallel()
	photo, depth := contents(t, clip(t, "a.jpg", "64x48", 1, "")), contents(t, clip(t, "b.jpg", "32x24", 1, ""))
	decodeFile(t, write(t, "phone.JPG", slices.Concat(photo, depth))).succeeded(t, 1)
}

func TestRowsThatRunUpwards(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.avi", "128x96", 3, "-c:v rawvideo -pix_fmt bgr24 -flipped_raw_rgb 1")
	if got := decodeFile(t, path).succeeded(t, 3); !bytes.Equal(got.pixels(), reference(t, path, "")) {
		t.Error("the planes differ from ffmpeg's")
	}
}

func TestEditListIsHonoured(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "cut.mp4")
	ffmpeg(t, "-ss 0.2 -i FILE -c copy FILE", clip(t, "whole.mp4", "128x96", 20, withB), path)
	for _, got := range []*result{decodeFile(t, path), run(t, file(path), &libav.QTDemux{}, &libav.AVDecH264{})} {
		got.succeeded(t, 15)
		if !bytes.Equal(got.pixels(), reference(t, path, "")) || !slices.Equal(got.numbers(), count(0, 15)) ||
			got.buffers[0].PTS != 0 {
			t.Errorf("got frames %v from %v on, or other planes than ffmpeg's", got.numbers(), got.buffers[0].PTS)
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var want []string
	for i, size := range []string{"128x96", "64x48", "64x48"} {
		path := filepath.Join(folder, fmt.Sprintf("%d.mp4", i))
		ffmpeg(t, "-f lavfi -i testsrc2=s="+size+" -frames:v 6 "+withB+" FILE", path)
		for frame := range 6 {
			want = append(want, fmt.Sprintln("multifilesrc0", path, size, frame, time.Duration(frame)*period))
		}
	}
	for _, chain := range []pipeline.Chain{{&libav.DecodeBin{}}, {&libav.QTDemux{}, &libav.AVDecH264{}}} {
		source := pipeline.Chain{&core.MultiFileSrc{Location: filepath.Join(folder, "*")}}
		for i, b := range run(t, append(source, chain...)...).succeeded(t, len(want)).buffers {
			got := fmt.Sprintln(b.Source, b.File, fmt.Sprintf("%dx%d", b.Format.Width, b.Format.Height), b.Frame, b.PTS)
			if got != want[i] {
				t.Errorf("got %swant %s", got, want[i])
			}
		}
	}
}

func TestPipe(t *testing.T) {
	t.Parallel()
	clips := map[string]string{"a.mkv": "", "a.ts": "", "a.h264": "", "a.mp4": "-movflags faststart"}
	for name, options := range clips {
		run(
			t,
			piped(bytes.NewReader(contents(t, clip(t, name, "128x96", 12, withB+" "+options)))),
			&libav.DecodeBin{},
		).succeeded(t, 12)
	}
	indexLast := contents(t, clip(t, "a.mp4", "640x480", 12, withoutB+" -preset ultrafast -qp 0"))
	run(t, piped(bytes.NewReader(indexLast)), &libav.DecodeBin{}).failed(t, "cannot be read from a pipe")
}

func TestStoppingDrains(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "128x96", 40, withB)
	got := &result{}
	var p *pipeline.Pipeline
	p = build(t, pipeline.Chain{file(path), &libav.DecodeBin{}, &tap{func(*buffers.Buffer) { p.Stop() }}, got})
	got.err = p.Run(t.Context())
	got.succeeded(t, 3) // the first comes out once two more have gone in
}

func TestThreads(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "128x96", 40, withB)
	got := run(t, file(path), &libav.DecodeBin{MaxThreads: 4}).succeeded(t, 40)
	if !bytes.Equal(got.pixels(), reference(t, path, "")) || got.pooled != 40 || got.buffers[39].PTS != 39*period {
		t.Errorf("%d frames in a pool, the last at %v, or other planes than ffmpeg's", got.pooled, got.buffers[39].PTS)
	}
}

//go:build cgo

package libav_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/test/testenv"
)

const wrongKind = "is not a video or photo that FFmpeg can read"

func encodePNG(t *testing.T, width, height int) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// claimingPNG returns a small file whose header gives a size.
func claimingPNG(t *testing.T, width, height uint32) []byte {
	t.Helper()
	data := encodePNG(t, 8, 8)
	binary.BigEndian.PutUint32(data[16:], width)
	binary.BigEndian.PutUint32(data[20:], height)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	video := clip(t, "a.mp4", "128x96", 12, withB)
	mp4, text := contents(t, video), []byte(strings.Repeat("It was a dark and stormy night.\n", 400))
	jpeg, photo := contents(t, clip(t, "a.jpg", "128x96", 1, "")), contents(t, clip(t, "a.png", "128x96", 1, ""))
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"empty.mp4", nil, "is empty"},
		{"notes.txt", text, wrongKind},
		{"notes.mp4", text, wrongKind},
		{"notes.jpg", text, wrongKind},
		{"zeros.bin", make([]byte, 4000), wrongKind},
		{"zeros.yuv", make([]byte, 4000), wrongKind},
		{
			"drawing.svg",
			[]byte(`<?xml version="1.0"?>` + "\n" + `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`),
			wrongKind,
		},
		{"lfs.mp4", []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"), "Git LFS pointer"},
		{"words.srt", []byte("1\n00:00:01,000 --> 00:00:02,000\nHello\n"), "has no video or sound"},
		{"unfinished.mp4", mp4[:len(mp4)/2], "no moov atom"},
		{"half.jpg", jpeg[:len(jpeg)/2], "is truncated"},
		{"half.png", photo[:len(photo)/2], "is truncated"},
		{"wide.png", encodePNG(t, 16385, 2), `16385 pixels is past the "frame side" limit`},
		{"vast.png", claimingPNG(t, 100_000, 100_000), `100000 pixels is past the "frame side" limit`},
		{"wide.y4m", []byte("YUV4MPEG2 W20000 H2 F25:1 C420\nFRAME\n"), `"frame side" limit`},
		{"list.ffconcat", []byte("ffconcat version 1.0\nfile '" + video + "'\n"), "is a playlist"},
		{
			"list.m3u8",
			[]byte("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + video + "\n#EXT-X-ENDLIST\n"),
			"is a playlist",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := decodeFile(t, write(t, c.name, c.data))
			got.failed(t, c.want)
			got.failed(t, c.name)
			if len(got.buffers) > 0 {
				t.Errorf("got %d frames", len(got.buffers))
			}
		})
	}
	run(t, piped(strings.NewReader("")), &libav.DecodeBin{}).failed(t, "is empty")
}

func TestPacketPastTheLimitIsNotRead(t *testing.T) {
	t.Parallel()
	rest := bytes.NewReader(make([]byte, 6000*6000))
	header := strings.NewReader("YUV4MPEG2 W6000 H6000 F25:1 Cmono\nFRAME\n")
	run(t, piped(io.MultiReader(header, rest)), &libav.DecodeBin{}).failed(t, `"coded frame" limit`)
	if read := int(rest.Size()) - rest.Len(); read > 1<<20 {
		t.Errorf("%d bytes of it were read", read)
	}
}

func TestModelsAreNotVideo(t *testing.T) {
	t.Parallel()
	models, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "models"), "*.*"))
	for _, path := range models {
		decodeFile(t, path).failed(t, wrongKind)
	}
}

func TestFrameAtTheLimit(t *testing.T) {
	t.Parallel()
	decodeFile(t, write(t, "a.png", encodePNG(t, int(limit.FrameSide.Max), 2))).succeeded(t, 1)
	decodeFile(t, clip(t, "a.mp4", fmt.Sprintf("16x%d", limit.FrameSide.Max), 1, withoutB)).succeeded(t, 1)
}

func TestTruncatedVideoGivesWhatItCan(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"a.mp4": withoutB + " -movflags faststart", "fragments.mp4": withoutB + " -movflags frag_keyframe+empty_moov",
		"a.mkv": withoutB, "a.avi": withoutB, "a.flv": withoutB, "a.ts": withoutB, "a.h264": withoutB,
		"a.ivf": "-c:v libvpx-vp9 -deadline realtime",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := clip(t, name, "128x96", 30, options)
			data, whole := contents(t, path), decodeFile(t, path).succeeded(t, 30)
			cut := write(t, name, data[:len(data)*3/5])
			got := decodeFile(t, cut)
			got.failed(t, "is truncated")
			want := len(reference(t, cut, "")) / whole.buffers[0].Size()
			if len(got.buffers) != want {
				t.Fatalf("got %d frames, and ffmpeg %d", len(got.buffers), want)
			}
			if intact := (&result{buffers: got.buffers[:want-1]}).pixels(); !bytes.HasPrefix(whole.pixels(), intact) {
				t.Error("the frames before the cut differ")
			}
		})
	}
}

func TestMP4CutBetweenFrames(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "128x96", 12, withB+" -movflags faststart")
	data, coded := contents(t, path), run(t, file(path), &libav.QTDemux{}).succeeded(t, 12).buffers
	got := decodeFile(t, write(t, "cut.mp4", data[:len(data)-coded[11].Size()]))
	got.failed(t, "is truncated")
	if len(got.buffers) != 11 {
		t.Errorf("got %d frames, want 11", len(got.buffers))
	}
}

func TestReadErrorIsKept(t *testing.T) {
	t.Parallel()
	data, broken := contents(t, clip(t, "a.mkv", "128x96", 12, withB)), errors.New("the disk broke")
	for _, good := range []int{0, 100, len(data) - 100} {
		source := piped(io.MultiReader(bytes.NewReader(data[:good]), iotest.ErrReader(broken)))
		if got := run(t, source, &libav.DecodeBin{}); !errors.Is(got.err, broken) {
			t.Errorf("after %d bytes: got %v", good, got.err)
		}
	}
}

func TestOtherFilesFollowABadOne(t *testing.T) {
	t.Parallel()
	bad := write(t, "1.png", []byte("no photo"))
	for _, name := range []string{"0.png", "2.png"} {
		if err := os.WriteFile(filepath.Join(filepath.Dir(bad), name), encodePNG(t, 8, 8), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := run(t, &core.MultiFileSrc{Location: filepath.Join(filepath.Dir(bad), "*")}, &libav.DecodeBin{})
	got.failed(t, "1 of 3")
	if len(got.buffers) != 2 || !strings.Contains(got.log.String(), wrongKind) {
		t.Errorf("got %d frames, and the log:\n%s", len(got.buffers), &got.log)
	}
}

func TestDamagedFilesGiveFramesOrAnError(t *testing.T) {
	t.Parallel()
	var samples [][]byte
	clips := map[string]string{"a.mp4": withB, "a.mkv": withB, "a.ts": withB, "a.avi": "-c:v mpeg4", "a.mjpeg": ""}
	for name, options := range clips {
		samples = append(samples, contents(t, clip(t, name, "64x48", 6, options)))
	}
	slices.SortFunc(samples, bytes.Compare)
	path := filepath.Join(t.TempDir(), "damaged")
	rapid.Check(t, func(r *rapid.T) {
		data := bytes.Clone(samples[rapid.IntRange(0, len(samples)-1).Draw(r, "sample")])
		for range rapid.IntRange(1, 20).Draw(r, "changes") {
			data[rapid.IntRange(0, len(data)-1).Draw(r, "at")] = rapid.Byte().Draw(r, "byte")
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			r.Fatal(err)
		}
		got := decodeFile(t, path)
		if got.err == nil && len(got.buffers) == 0 ||
			got.err != nil && !strings.Contains(got.err.Error(), path) {
			r.Fatalf("got %d frames and error %v", len(got.buffers), got.err)
		}
	})
}

func TestFFmpegIsSilent(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(os.Args[0], "-test.run=^TestMP4CutBetweenFrames$|^TestCorruptPacket").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(output), "PASS\n") {
		t.Errorf("%v:\n%s", err, output)
	}
}

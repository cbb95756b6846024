//go:build cgo

package rtp_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// A picture is what tells one decoded frame from another.
type picture struct {
	luma    string // its checksum
	damaged bool
}

func lumaSum(luma buffers.Plane, width, height int) string {
	sum := crc32.NewIEEE()
	for y := range height {
		sum.Write(luma.Data[y*luma.Stride:][:width])
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func decodeLine(t *testing.T, line string) (pictures []picture) {
	t.Helper()
	p, err := pipeline.Parse(line + " ! decodebin")
	if err != nil {
		t.Fatal(err)
	}
	p.Log = new(result).logger()
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		pictures = append(
			pictures,
			picture{lumaSum(b.Planes[0], b.Format.Width, b.Format.Height), b.Flags.Has(buffers.Damaged)},
		)
	}
	return pictures
}

func decodeCapture(t *testing.T, path, fields string) []picture {
	t.Helper()
	return decodeLine(t, "filesrc location="+pipeline.Quote(path)+" ! pcapparse ! application/x-rtp"+fields)
}

func decodePackets(t *testing.T, packets [][]byte, fields string) []picture {
	t.Helper()
	file := pcapOf(binary.LittleEndian, 101)
	for i, p := range packets {
		p = overIPv4(9, p)
		file = append(append(file, numbers(binary.LittleEndian, 0, i*100, len(p), len(p))...), p...)
	}
	return decodeCapture(t, save(t, "sent.pcap", file), fields)
}

func TestCapturesGiveGStreamersPictures(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		encoding       string
		payload, least int
		sizes          []image.Point
	}{
		"h265-dog":             {"H265", 104, 276, []image.Point{{640, 480}}},
		"vp8-webrtc":           {"VP8", 96, 101, []image.Point{{240, 180}}},
		"h264-webrtc":          {"H264", 126, 264, []image.Point{{494, 370}, {640, 480}}},
		"h264-reordered-lossy": {"H264", 96, 70, nil}, // of which GStreamer gives nothing
	} {
		path := testenv.Shared(t, "media/rtp/"+name+".pcap")
		fields := fmt.Sprintf(",media=video,clock-rate=90000,payload=%d,encoding-name=%s", test.payload, test.encoding)
		got := decodeCapture(t, path, fields)
		if len(got) < test.least {
			t.Errorf("%s gave %d frames, not %d", name, len(got), test.least)
		}
		if test.sizes == nil {
			continue
		}
		folder := t.TempDir()
		execute(
			t,
			"gst-launch-1.0 -q filesrc location=%v ! pcapparse ! application/x-rtp%v ! rtp%vdepay ! "+
				"avdec_%[3]v max-threads=1 ! multifilesink location=%v",
			path,
			fields,
			strings.ToLower(test.encoding),
			filepath.Join(folder, "%d"),
		)
		want := lumaSumsIn(folder, test.sizes)
		for i, p := range got {
			equal(t, fmt.Sprintf("%s: frame %d is GStreamer's, or is marked", name, i), want[p.luma] || p.damaged, true)
		}
	}
}

// lumaSumsIn reads GStreamer's numbered I420 frames, whose rows are padded to four bytes.
func lumaSumsIn(folder string, sizes []image.Point) map[string]bool {
	sums := map[string]bool{}
	for i := 0; ; i++ {
		frame, err := os.ReadFile(filepath.Join(folder, strconv.Itoa(i)))
		if err != nil {
			return sums
		}
		for _, size := range sizes {
			if stride := (size.X + 3) &^ 3; len(frame) == (stride+(size.X/2+3)&^3)*size.Y {
				sums[lumaSum(buffers.Plane{Data: frame, Stride: stride}, size.X, size.Y)] = true
			}
		}
	}
}

// overhear returns the RTP packets that a sender gives for a clip.
func overhear(t *testing.T, sender, clip string) (packets [][]byte) {
	t.Helper()
	conn, port := socket(t)
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for {
			data := make([]byte, 2000)
			n, err := conn.Read(data)
			if err != nil || n == 1 {
				return
			} else if data[1] < 200 || data[1] > 204 {
				packets = append(packets, data[:n])
			}
		}
	}()
	execute(t, sender, clip, port)
	equal(t, "deadline", conn.SetReadDeadline(time.Now().Add(patience)), nil)
	send(t, conn.LocalAddr().(*net.UDPAddr).AddrPort(), []byte{0})
	<-heard
	return packets
}

func TestPeersPacketsDecodeAsTheirClips(t *testing.T) {
	t.Parallel()
	ffmpeg := regexp.MustCompile(`-bsf:v \S+`).ReplaceAllString(senders["ffmpeg"], "-strict experimental")
	for encoding, test := range map[string]struct{ options, pay string }{
		"H264": {"-x264-params repeat-headers=1 ", "h264parse ! rtph264pay"},
		"H265": {
			strings.Replace(x265, "keyint", "repeat-headers=1:keyint", 1),
			"h265parse ! rtph265pay aggregate-mode=max",
		},
		"VP8":  {"-c:v libvpx -deadline realtime -slices 1 ", "rtpvp8pay"},
		"VP9":  {"-c:v libvpx-vp9 -deadline realtime -cpu-used 8 ", "rtpvp9pay"},
		"JPEG": {"-c:v mjpeg -huffman default -force_duplicated_matrix 1 -bf 0 -slices 1 -s 160x120 ", "rtpjpegpay"},
	} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			clip := makeClip(t, "clip.mkv", test.options)
			want, fields := decodeLine(t, "filesrc location="+pipeline.Quote(clip)), ",encoding-name="+encoding
			gstreamer := "gst-launch-1.0 -q filesrc location=%v ! matroskademux ! " + test.pay +
				" ! udpsink host=127.0.0.1 bind-address=127.0.0.1 port=%v"
			var packets [][]byte
			for _, sender := range []string{gstreamer, ffmpeg} {
				packets = overhear(t, sender, clip)
				equal(t, sender, fmt.Sprint(decodePackets(t, packets, fields)), fmt.Sprint(want))
			}
			for lost := 6; lost < len(packets)/3; lost += len(packets) / 12 {
				got := decodePackets(t, without(packets, lost), fields)
				for i, p := range got {
					equal(
						t,
						fmt.Sprintf("without packet %d, frame %d is exact or is marked", lost, i),
						p.damaged || slices.Contains(want, p),
						true,
					)
				}
				equal(t, "from the next key frame on", fmt.Sprint(got[len(got)-12:]), fmt.Sprint(want[12:]))
			}
		})
	}
}

func TestResolutionChangesInMidStream(t *testing.T) {
	t.Parallel()
	for encoding, options := range map[string]string{"H264": "", "H265": x265} {
		var want []picture
		var packets [][]byte
		c, parser := newCamera(1, 0, 0), strings.ToLower(encoding)+"parse"
		for _, size := range []string{"96x64", "160x96"} {
			line := "filesrc location=" + pipeline.Quote(makeClip(t, "clip.mp4", options+"-s "+size+" "))
			want = append(want, decodeLine(t, line)...)
			p, err := pipeline.Parse(line + " ! qtdemux ! " + parser)
			if err != nil {
				t.Fatal(err)
			}
			for b, err := range p.Frames(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				c.Timestamp = uint32((len(want)-clipFrames)*1800) + uint32(b.PTS*90000/time.Second)
				packets = append(packets, c.frame(dialects[encoding].fragments(b.Bytes()[4:], 500)...)...)
			}
		}
		equal(t, encoding, fmt.Sprint(decodePackets(t, packets, ",encoding-name="+encoding)), fmt.Sprint(want))
	}
}

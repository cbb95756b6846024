package rtp_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

const (
	mainLine   = "! " + rtpCaps + " ! rtph264depay ! h264parse"
	clipFrames = 24
)

// command splits its line at spaces before it fills in each %v, so that a path stays one argument.
func command(t *testing.T, line string, values ...any) *exec.Cmd {
	t.Helper()
	words := strings.Split(fmt.Sprintf(strings.ReplaceAll(line, " ", "\x00"), values...), "\x00")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, testenv.Tool(t, words[0]), words[1:]...)
}

func execute(t *testing.T, line string, values ...any) string {
	t.Helper()
	var errors strings.Builder
	cmd := command(t, line, values...)
	cmd.Stderr = &errors
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &errors)
	}
	return string(output)
}

// makeClip encodes a test pattern, by default with B-frames and two slices to a picture.
func makeClip(t *testing.T, name, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	execute(
		t,
		"ffmpeg -v error -f lavfi -i testsrc2=size=322x242:rate=50 -frames:v %v "+
			"-c:v libx264 -preset veryfast -threads 1 -g 12 -bf 3 -b_strategy 0 -slices 2 "+options+"%v",
		clipFrames,
		path,
	)
	return path
}

func save(t *testing.T, name string, pieces ...[]byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, slices.Concat(pieces...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var checksum = regexp.MustCompile(`0x[0-9a-f]{8}`)

// samePictures decodes two files with FFmpeg.
func samePictures(t *testing.T, got, want string) {
	t.Helper()
	pictures := func(path string) string {
		return strings.Join(
			checksum.FindAllString(execute(t, "ffmpeg -v error -i %v -vsync passthrough -f framecrc -", path), -1),
			" ",
		)
	}
	sums := pictures(want)
	equal(t, "pictures", pictures(got), sums)
	equal(t, "their number", len(strings.Fields(sums)), clipFrames)
}

// showTimes returns the PTS of a file's frames in decoding order, as FFmpeg reads them.
func showTimes(t *testing.T, path string) (times []time.Duration) {
	t.Helper()
	listed := execute(t, "ffprobe -v error -show_entries packet=pts_time -of default=nw=1:nk=1 %v", path)
	for text := range strings.FieldsSeq(listed) {
		pts, err := time.ParseDuration(text + "s")
		if err != nil {
			t.Fatal(err)
		}
		times = append(times, pts)
	}
	return times
}

// senders take a file and a port. FFmpeg's RTCP goes to that port too, since the next is not the test's.
var senders = map[string]string{
	"ffmpeg": "ffmpeg -v error -re -i %v -c copy -bsf:v h264_mp4toannexb " +
		"-f rtp rtp://127.0.0.1:%[2]v?rtcpport=%[2]v&localaddr=127.0.0.1",
	"GStreamer": "gst-launch-1.0 -q filesrc location=%v ! qtdemux ! h264parse ! rtph264pay config-interval=-1 ! " +
		"udpsink host=127.0.0.1 bind-address=127.0.0.1 port=%v",
}

func TestReceivesFromPeers(t *testing.T) {
	t.Parallel()
	clip := makeClip(t, "clip.mp4", "")
	for name, sender := range senders {
		t.Run(name, func(t *testing.T) {
			listener := receive(t, mainLine)
			execute(t, sender, clip, listener.address.Port())
			r := listener.stop(t)
			samePictures(t, save(t, "got.264", r.data()...), clip)
			sameTimes(t, "PTS", each(r, ptsOf), showTimes(t, clip))
			equal(t, "format", r.buffers[0].Format, formatOf(frameCaps+",width=322,height=242,framerate=50/1"))
		})
	}
}

func TestReceivesAllOfA1080pStream(t *testing.T) {
	clip := testenv.Shared(t, "media/video/street-1080p.mp4")
	listeners, running := map[string]*receiver{}, map[string]*exec.Cmd{}
	for name, sender := range senders {
		listeners[name] = receive(t, mainLine)
		running[name] = command(t, sender, clip, listeners[name].address.Port())
		if err := running[name].Start(); err != nil {
			t.Fatal(err)
		}
	}
	t.Parallel() // other tests run while the clip plays
	for name, listener := range listeners {
		equal(t, name+"'s exit", running[name].Wait(), nil)
		r := listener.stop(t)
		equal(t, "frames from "+name, len(r.buffers), 300)
		equal(t, "lost", r.stats.PacketsLost, 0)
		for i, b := range r.buffers {
			equal(t, "PTS", b.PTS, time.Duration(i)*period)
			equal(t, "key", b.Flags.Has(buffers.KeyFrame), i%50 == 0)
			equal(t, "other flags", b.Flags&^buffers.KeyFrame, 0)
		}
	}
}

func TestWarnsWhenFFmpegSendsNoParameterSets(t *testing.T) {
	t.Parallel()
	clip, listener := makeClip(t, "clip.mp4", ""), receive(t, mainLine)
	execute(t, strings.Replace(senders["ffmpeg"], "-bsf:v h264_mp4toannexb ", "", 1), clip, listener.address.Port())
	r := listener.stop(t)
	equal(t, "held back", r.count("frames_without_parameter_sets"), clipFrames)
	equal(t, "warnings", strings.Count(r.log, "h264_mp4toannexb"), 1)
}

// startPeer starts a program, and returns once it has printed the given words.
func startPeer(t *testing.T, cmd *exec.Cmd, ready string) {
	t.Helper()
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err != nil {
		t.Fatal(err)
	} else if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), ready) {
			return
		}
	}
	t.Fatalf("%v ended before it was ready: %v", cmd, cmd.Wait())
}

// freePair returns a port that is free, as is the next.
func freePair(t *testing.T) int {
	t.Helper()
	for range 20 {
		conn, port := socket(t)
		next, err := net.ListenPacket("udp4", loopback+":"+strconv.Itoa(port+1))
		conn.Close()
		if err == nil {
			next.Close()
			return port
		}
	}
	t.Fatal("no two ports in a row are free")
	return 0
}

func TestSendsToPeers(t *testing.T) {
	t.Parallel()
	clip := makeClip(t, "clip.264", "")
	sendTo := func(t *testing.T, port int, peer *exec.Cmd) {
		line := fmt.Sprintf(
			"filesrc location=%s ! h264parse ! rtph264pay mtu=600 ! udpsink host=%s port=%d",
			pipeline.Quote(clip),
			loopback,
			port,
		)
		equal(t, "sending", runLine(t, line), nil)
		equal(t, "the peer's exit", peer.Wait(), nil)
	}
	t.Run("GStreamer", func(t *testing.T) {
		port, got := freePair(t), save(t, "got.264")
		packets := len(run(t, &core.FileSrc{Location: clip}, &rtp.H264Parse{}, &rtp.H264Pay{MTU: 600}).buffers)
		peer := command(
			t,
			"gst-launch-1.0 udpsrc address=127.0.0.1 port=%v num-buffers=%v buffer-size=200000 ! %v ! "+
				"rtph264depay ! %v ! filesink location=%v",
			port,
			packets,
			rtpCaps,
			frameCaps,
			got,
		)
		peer.Env = append(os.Environ(), "LC_ALL=C")
		startPeer(t, peer, "to PLAYING")
		sendTo(t, port, peer)
		samePictures(t, got, clip)
	})
	t.Run("ffmpeg", func(t *testing.T) {
		port, got := freePair(t), save(t, "got.264")
		sdp := save(
			t,
			"in.sdp",
			fmt.Appendf(nil, "v=0\nc=IN IP4 127.0.0.1\nm=video %d RTP/AVP 96\na=rtpmap:96 H264/90000\n", port),
		)
		peer := command(
			t,
			"ffmpeg -y -v verbose -nostats -protocol_whitelist file,udp,rtp -localaddr 127.0.0.1 "+
				"-listen_timeout 2 -i %v -c copy %v",
			sdp,
			got,
		)
		startPeer(t, peer, "jitter buffer")
		sendTo(t, port, peer)
		samePictures(t, got, clip)
	})
}

func TestParsesRawStreamsAsFFmpegDoes(t *testing.T) {
	t.Parallel()
	for _, options := range []string{
		"", "-pix_fmt gray ", "-pix_fmt yuv422p -x264-params open-gop=1 ", "-vf scale=322:244 -flags +ildct ",
	} {
		clip, raw := makeClip(t, "clip.mp4", options), filepath.Join(t.TempDir(), "clip.264")
		execute(t, "ffmpeg -v error -i %v -c copy %v", clip, raw)
		r := run(t, &core.FileSrc{Location: raw}, &rtp.H264Parse{})
		sameTimes(t, options+"PTS", each(r, ptsOf), showTimes(t, clip))
		f := r.buffers[0].Format
		equal(
			t,
			options+"size",
			fmt.Sprintf("%d,%d\n", f.Width, f.Height),
			execute(t, "ffprobe -v error -show_entries stream=width,height -of csv=p=0 %v", clip),
		)
		equal(
			t,
			options+"second key frame",
			slices.IndexFunc(r.buffers[1:], func(b *buffers.Buffer) bool { return b.Flags.Has(buffers.KeyFrame) }) > 0,
			true,
		)
	}
}

func TestParsesRawFiles(t *testing.T) {
	for name, frames := range map[string]int{"Zhling_1280x720.264": 19, "odd/test-25fps-interlaced.h264": 250} {
		r := run(t, &core.FileSrc{Location: testenv.Shared(t, "media/video/"+name)}, &rtp.H264Parse{})
		slices.SortFunc(r.buffers, func(a, b *buffers.Buffer) int { return cmp.Compare(a.PTS, b.PTS) })
		var end time.Duration
		for _, b := range r.buffers {
			equal(t, name+" PTS", b.PTS, end)
			end += b.Duration
		}
		equal(t, name+" length", end, time.Duration(frames)*period)
	}
}

//go:build linux && cgo

package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
)

func (d desk) listen() (socket *net.UDPConn, port int) {
	d.Helper()
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	d.must(err)
	return socket, socket.LocalAddr().(*net.UDPAddr).Port
}

// receive starts the main job on a free port of loopback.
func (d desk) receive() (p *process, port int) {
	d.Helper()
	d.writeDetector()
	p = d.command("pipe-launch --stats stats.json udpsrc address=127.0.0.1 port=0" +
		` ! application/x-rtp,payload=96,media="video",encoding-name="H264",clock-rate="90000"` +
		` ! rtph264depay ! h264parse ! avdec_h264` + detect)
	const listening = "udpsrc0: listening address=127.0.0.1:"
	_, after, _ := strings.Cut(p.start().untilWritten(&p.stderr, listening).stderr.String(), listening)
	_, err := fmt.Sscan(after, &port)
	d.must(err)
	return p, port
}

// ffmpegSends sends its reports to the same port, which makes them stray packets.
const ffmpegSends = "-v error -re -i clip.mp4 -c copy -bsf:v %s -f rtp rtp://127.0.0.1:%d?rtcpport=%[2]d"

func TestMainJob(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	each(d, map[string]func(desk, int){
		"from FFmpeg": func(d desk, port int) { d.tool("ffmpeg", fmt.Sprintf(ffmpegSends, "h264_mp4toannexb", port)) },
		"from GStreamer": func(d desk, port int) {
			d.tool("gst-launch-1.0", "filesrc location=clip.mp4 ! qtdemux ! h264parse ! rtph264pay config-interval=-1"+
				fmt.Sprintf(" ! udpsink host=127.0.0.1 port=%d", port))
		},
		"from Weft": func(d desk, port int) {
			d.command("pipe-launch filesrc location=clip.mp4 ! qtdemux ! h264parse ! identity sync=true ! rtph264pay" +
				fmt.Sprintf(" ! udpsink host=127.0.0.1 port=%d", port)).exits(0)
		},
	}, func(d desk, send func(desk, int)) {
		p, port := d.receive()
		send(d, port)
		p.signal(os.Interrupt).exits(0) // at once, so that the last frames are still in flight
		// A starved machine may drop frames, but none may go uncounted.
		s := d.stats()
		if s.Frames == 0 || s.Frames+s.Dropped != clipFrames || s.Copies != 0 || s.PacketsLost != 0 {
			d.Errorf("got %+v\n%s", s.Totals, &p.stderr)
		}
		d.wantColours(p.stdout.String(), int(s.Frames))
	})
}

func TestStrayPacketsAreCountedAndSkipped(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	p, port := d.receive()
	socket, _ := d.listen()
	defer socket.Close()
	strays := []string{"hello", "\x80", strings.Repeat("\xff", 1400)}
	for _, stray := range strays {
		_, err := socket.WriteToUDP([]byte(stray), &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		d.must(err)
	}
	d.tool("ffmpeg", fmt.Sprintf(ffmpegSends, "h264_mp4toannexb -rtpflags skip_rtcp", port))
	p.signal(os.Interrupt).exits(0, fmt.Sprint("stray packets ", len(strays)))
	d.wantColours(p.stdout.String(), clipFrames-int(d.stats().Dropped))
}

func TestStreamWithoutParameterSets(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	p, port := d.receive()
	d.tool("ffmpeg", fmt.Sprintf(ffmpegSends, "null", port))
	p.signal(os.Interrupt).exits(0, "warning: ", "parameter sets")
}

func TestFileFusedOrNot(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	const line = " filesrc location=clip.mp4 ! decodebin" + detect
	fused := d.command("pipe-launch"+line).exits(0, "30 frames", "0 copies").stdout.String()
	d.wantColours(fused, clipFrames)
	if apart := d.command("pipe-launch --no-fuse" + line).exits(0).stdout.String(); apart != fused {
		t.Errorf("--no-fuse gave\n%s\nwant\n%s", apart, fused)
	}
}

func TestDefaultDetector(t *testing.T) {
	d := newDesk(t)
	path, ok := models.Cached(models.Default)
	if !ok {
		testenv.Missing(t, "the default model")
	}
	model, err := os.ReadFile(path)
	d.must(err)
	d.command("pipe-model list").exits(0).prints("objects 10.0 MB Apache-2.0 no")
	d.write("cache/models/objects.tflite", string(model))
	d.command("pipe-model list").exits(0).prints("objects 10.0 MB Apache-2.0 yes")
	d.command("pipe-model pull objects").exits(0).prints(d.path("cache/models/objects.tflite"))

	photo := testenv.Shared(t, "media/images/chelsea.png")
	d.command("pipe-launch filesrc", "location="+photo, "!", "decodebin ! preprocess ! infer ! nms ! jsonsink").
		exits(0).prints(`"label":"cat"`)
}

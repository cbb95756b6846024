package main

import (
	"bytes"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	pion "github.com/pion/rtp"

	"github.com/weft/weft/internal/test/testenv"
)

// An rtspCamera gives every client the same stream.
type rtspCamera struct{ stream *gortsplib.ServerStream }

var _ interface {
	gortsplib.ServerHandlerOnDescribe
	gortsplib.ServerHandlerOnSetup
	gortsplib.ServerHandlerOnPlay
} = (*rtspCamera)(nil)

func (c *rtspCamera) OnDescribe(
	*gortsplib.ServerHandlerOnDescribeCtx,
) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: base.StatusOK}, c.stream, nil
}

func (c *rtspCamera) OnSetup(*gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: base.StatusOK}, c.stream, nil
}

func (*rtspCamera) OnPlay(*gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	return &base.Response{StatusCode: base.StatusOK}, nil
}

// startCamera returns the URL of a camera that plays a clip over and over, and whose clock is off by skew.
func startCamera(t *testing.T, clip string, skew time.Duration) string {
	t.Helper()
	camera := &rtspCamera{}
	server := &gortsplib.Server{Handler: camera, RTSPAddress: fmt.Sprint("127.0.0.1:", testenv.FreePort(t))}
	must(t, server.Start())
	t.Cleanup(server.Close)
	video := &description.Media{
		Type: description.MediaTypeVideo, Formats: []format.Format{&format.H264{PayloadTyp: 96, PacketizationMode: 1}},
	}
	session := &description.Session{Medias: []*description.Media{video}}
	camera.stream = &gortsplib.ServerStream{Server: server, Desc: session}
	must(t, camera.stream.Initialize())
	t.Cleanup(camera.stream.Close)

	packets, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	port := packets.LocalAddr().(*net.UDPAddr).Port
	ffmpeg := exec.CommandContext(t.Context(), testenv.Tool(t, "ffmpeg"), "-v", "error", "-nostdin", "-re",
		"-stream_loop", "-1", "-i", clip, "-c", "copy", "-f", "rtp", "-rtpflags", "skip_rtcp",
		fmt.Sprintf("rtp://127.0.0.1:%d?pkt_size=1200", port))
	must(t, ffmpeg.Start())
	var relaying sync.WaitGroup
	relaying.Go(func() {
		for {
			data, packet := make([]byte, 1500), &pion.Packet{}
			n, _, err := packets.ReadFrom(data)
			if err != nil {
				return
			}
			if packet.Unmarshal(data[:n]) == nil {
				_ = camera.stream.WritePacketRTPWithNTP(video, packet, time.Now().Add(skew)) // the test sees a loss
			}
		}
	})
	t.Cleanup(func() {
		_ = ffmpeg.Wait() // it was killed
		packets.Close()
		relaying.Wait()
	})
	return "rtsp://" + server.RTSPAddress + "/"
}

func TestEventsAndClipsGoByThisMachinesClock(t *testing.T) {
	clip, began := street(t, "2"), time.Now()
	o := optionsFor(t, startCamera(t, clip, 8*time.Hour), startCamera(t, clip, -8*time.Hour))
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	r := launch(t, o)
	for _, camera := range get[status](r, "cameras") {
		everywhere := shape{"everywhere", [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}
		r.call("PUT", "cameras/"+camera.ID+"/shapes", shapes{Zones: []shape{everywhere}})
		var entered event
		r.await("someone to enter, with a clip", func() bool {
			for _, entered = range get[event](r, "events?limit=100") {
				if entered.Camera == camera.ID && entered.Zone == everywhere.Name && entered.Clip != "" {
					return true
				}
			}
			return false
		})
		const layout = "2006-01-02_15-04-05"
		named, err := time.ParseInLocation(layout, path.Base(entered.Clip)[:len(layout)], time.Local)
		if err != nil || time.Since(named).Abs() > 2*time.Hour {
			t.Errorf("the clip is named %s: %v", entered.Clip, err)
		}
		if entered.Time.Before(began) || entered.Time.After(time.Now()) {
			t.Errorf("the event is at %v, though the test began at %v", entered.Time, began)
		}
	}
	r.stop()
	if strings.Count(logged.String(), "its clock is 8h0m0s from") != 2 {
		t.Errorf("it does not warn of each clock once:\n%s", &logged)
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/pipeline"
)

// A quirkyCamera is a mock camera with several quirks at once.
type quirkyCamera struct {
	name      string
	protocol  mockcamera.Protocol
	transport string // of RTSP
	quirks    string
	// outages happen in turn, over and over. A camera that has none is steady, and must lose no frame.
	outages []outage

	*mockcamera.Camera
	final mockcamera.Counts
}

type outage func(*mockcamera.Camera)

var (
	dies       outage = (*mockcamera.Camera).Die
	hangs      outage = (*mockcamera.Camera).Hang
	reboots    outage = (*mockcamera.Camera).Reboot
	stopsVideo outage = (*mockcamera.Camera).StopVideo
)

var quirkyCameras = []*quirkyCamera{
	{name: "steady-rtsp", protocol: mockcamera.RTSP, transport: "tcp",
		quirks: "stale-in-play tls-rsa-key-exchange bare-lf vendor-track stray-garbage rtcp-garbage requests-in-play"},
	{name: "steady-mjpeg", protocol: mockcamera.MJPEG,
		quirks: "digest-qop chunked boundary-with-dashes part-no-length jpeg-thumbnail"},
	{name: "wrong-codec", protocol: mockcamera.RTSP, transport: "udp", outages: []outage{dies, stopsVideo, reboots},
		quirks: "says-h265-sends-h264 digest-md5-sess redirect-to-port server-ports-wrong stray-ssrc sound"},
	{name: "firewalled", protocol: mockcamera.RTSP, transport: "udp+tcp", outages: []outage{hangs, dies},
		quirks: "h265 udp-silent stale-at-setup cseq-wrong many-headers sdp-junk-lines"},
	{name: "mpegts", protocol: mockcamera.RTSP, transport: "tcp", outages: []outage{stopsVideo, dies, hangs},
		quirks: "mpegts-sound basic unknown-channel padding"},
	{name: "flv", protocol: mockcamera.FLV, outages: []outage{dies, stopsVideo, hangs},
		quirks: "sound redirect-302 false-content-length flv-late-start"},
	{name: "mjpeg", protocol: mockcamera.MJPEG, outages: []outage{hangs, dies, reboots},
		quirks: "digest http-1.0 part-length-huge jpeg-no-huffman-tables"},
}

// startQuirkyCameras returns the part of the launch line that watches them.
func startQuirkyCameras(ctx context.Context) (line string, err error) {
	for _, c := range quirkyCameras {
		c.Camera, err = mockcamera.Start(mockcamera.Config{Protocol: c.protocol, Quirks: strings.Fields(c.quirks)})
		if err != nil {
			return "", err
		}
		context.AfterFunc(ctx, c.Close)
		element := "souphttpsrc"
		if c.protocol == mockcamera.RTSP {
			element = "rtspsrc protocols=" + c.transport
		}
		funnel := "all"
		if c.protocol == mockcamera.MJPEG {
			funnel = "jpegs" // which records no clips, since those need H.264 or H.265
		}
		const camera = "%s name=%s location=%s %s ! decodebin ! %s.\n"
		line += fmt.Sprintf(camera, element, c.name, pipeline.Quote(c.URL()), c.Properties(), funnel)
		if !c.isSteady() {
			go c.suffer(ctx)
		}
	}
	return line, nil
}

func (c *quirkyCamera) isSteady() bool {
	return len(c.outages) == 0
}

// suffer lets the camera send ten seconds of video, and then has the next outage for six.
func (c *quirkyCamera) suffer(ctx context.Context) {
	for turn := 0; ctx.Err() == nil; turn++ {
		goal := c.Counts().Frames + 10*mockcamera.FrameRate
		for c.Counts().Frames < goal && ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
		c.outages[turn%len(c.outages)](c.Camera)
		time.Sleep(6 * time.Second)
		c.Return()
	}
}

// endQuirkyCameras takes their counts. It first silences the steady ones, so that all that they sent can arrive.
func endQuirkyCameras() {
	for _, c := range quirkyCameras {
		if c.isSteady() {
			c.Hang()
		}
	}
	time.Sleep(time.Second)
	for _, c := range quirkyCameras {
		c.final = c.Counts()
	}
}

// reportQuirkyCameras fails if a steady camera lost a frame, or if another did not come back.
func reportQuirkyCameras(done *work) (err error) {
	fmt.Println("\n| Camera | Streams | Failed logins | Frames sent | Results | Dropped to keep up | Longest gap |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, c := range quirkyCameras {
		got := done.framesOf(c.name)
		gap := max(got.longestGap, time.Since(got.last)).Round(100 * time.Millisecond)
		fmt.Printf("| %s | %d | %d | %d | %d | %d | %v |\n",
			c.name, c.final.Streams, c.final.FailedLogins, c.final.Frames, got.results, got.dropped(), gap)
		err = errors.Join(err, c.judge(got, gap))
	}
	return err
}

// longestOutage allows for a reboot, after which a refused login is not tried again for half a minute.
const longestOutage = 90 * time.Second

func (c *quirkyCamera) judge(got frameCount, gap time.Duration) error {
	switch {
	case got.results == 0:
		return fmt.Errorf("%s gave no results", c.name)
	case c.isSteady() && c.final.Streams != 1:
		return fmt.Errorf("%s was played %d times, though it never failed", c.name, c.final.Streams)
	case c.isSteady() && got.results < c.final.Frames:
		return fmt.Errorf("%s lost %d of %d frames, of which the job dropped %d to keep up",
			c.name, c.final.Frames-got.results, c.final.Frames, got.dropped())
	case !c.isSteady() && c.final.Streams < 2:
		return fmt.Errorf("%s was not played again after its outage", c.name)
	case gap > longestOutage:
		return fmt.Errorf("%s gave no results for %v", c.name, gap)
	}
	return nil
}

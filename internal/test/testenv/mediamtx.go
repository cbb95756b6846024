package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// mediaMTXConfig serves only on loopback. Over TLS, its packets are SRTP.
const mediaMTXConfig = `logDestinations: [file]
logFile: log
rtspAddress: 127.0.0.1:%d
rtspTransports: [udp, tcp]
rtpAddress: 127.0.0.1:%d
rtcpAddress: 127.0.0.1:%d
rtspEncryption: optional
rtspsAddress: 127.0.0.1:%d
srtpAddress: 127.0.0.1:%d
srtcpAddress: 127.0.0.1:%d
rtspServerKey: key.pem
rtspServerCert: certificate.pem
rtmpAddress: 127.0.0.1:%d
srtAddress: 127.0.0.1:%d
hls: false
webrtc: false
paths:
  camera:
`

// A MediaMTX is a real server, on loopback, to which FFmpeg sends a clip over and over at its own pace.
type MediaMTX struct {
	// URL is where the clip plays, over TCP or UDP.
	URL string
	// These are where it plays by other protocols. Fingerprint is that of SecureURL's certificate.
	SecureURL, Fingerprint, RTMPURL, SRTURL string

	t            testing.TB
	clip, folder string
	stops        []func()
}

// StartMediaMTX returns once the clip can be played. The server stops when the test ends.
func StartMediaMTX(t testing.TB, clip string) *MediaMTX {
	t.Helper()
	rtsp, rtp := FreePort(t), freePortPair(t)
	m := &MediaMTX{URL: fmt.Sprintf("rtsp://127.0.0.1:%d/camera", rtsp), t: t, clip: clip, folder: t.TempDir()}
	rtsps, srtp, rtmp, srt := FreePort(t), freePortPair(t), FreePort(t), freePortPair(t)
	m.SecureURL = fmt.Sprintf("rtsps://127.0.0.1:%d/camera", rtsps)
	m.RTMPURL = fmt.Sprintf("rtmp://127.0.0.1:%d/camera", rtmp)
	m.SRTURL = fmt.Sprintf("srt://127.0.0.1:%d?streamid=read:camera", srt)
	config := fmt.Appendf(nil, mediaMTXConfig, rtsp, rtp, rtp+1, rtsps, srtp, srtp+1, rtmp, srt)
	writeFile(t, m.folder, "mediamtx.yml", config)
	m.Fingerprint = writeCertificate(t, m.folder)
	t.Cleanup(m.Stop)
	m.Start()
	return m
}

// Start brings a stopped server back at the same URL, and returns once the clip can be played.
func (m *MediaMTX) Start() {
	m.t.Helper()
	_ = os.Remove(filepath.Join(m.folder, "log")) // the first time there is none
	m.launch("[SRT] listener opened", "mediamtx", "mediamtx.yml")
	m.launch("is publishing", "ffmpeg", "-v", "error", "-nostdin", "-re", "-stream_loop", "-1", "-i", m.clip,
		"-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", m.URL)
}

// Stop kills the server, which says no goodbye to its clients.
func (m *MediaMTX) Stop() {
	for _, stop := range m.stops {
		stop()
	}
	m.stops = nil
}

// launch starts a program, and waits until the server's log has the words.
func (m *MediaMTX) launch(words, program string, args ...string) {
	m.t.Helper()
	path := Tool(m.t, program)
	ctx, kill := context.WithCancel(context.Background())
	command, ended := exec.CommandContext(ctx, path, args...), make(chan struct{})
	command.Dir = m.folder
	var output []byte
	go func() {
		defer close(ended)
		output, _ = command.CombinedOutput() // it ends by being killed
	}()
	m.stops = append(m.stops, func() { kill(); <-ended })
	defer time.AfterFunc(time.Minute, kill).Stop()
	for log := []byte{}; !strings.Contains(string(log), words); log, _ = os.ReadFile(filepath.Join(m.folder, "log")) {
		select {
		case <-ended:
			m.t.Fatalf("%s ended before MediaMTX logged %q:\n%s%s", program, words, output, log)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

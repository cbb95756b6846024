package mockcamera

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	statusSessionNotFound      = 454
	statusUnsupportedTransport = 461
)

// LateFrames is more frames than a camera that needs keep-alives sends without one.
const LateFrames = int(sessionGrace/framePeriod) + FrameRate

// A camera that needs keep-alives announces a timeout of 2 s, and stops sending after sessionGrace.
const sessionGrace = 3 * time.Second

type rtspSettings struct {
	query string // of the stream's URL
	// videoPath is what SETUP must ask for to get the video, if not the stream's path and "/track1".
	videoPath          string
	refusesOtherTracks bool

	sessionID       string
	needsKeepAlives bool
	// ignoredKeepAlive is a method that does not keep the session alive.
	ignoredKeepAlive   string
	streamsBeforeReply bool

	wrongCodec, bareLFInSDP bool
	transportSettings
	packetSettings
}

// A session is the tracks that a connection has set up.
type session struct {
	video, audio *track
	setUp        bool
	playing      bool
	sockets      []io.Closer
	stopStream   context.CancelFunc
	// lastHeard is the Unix time, in nanoseconds, of PLAY or the last keep-alive.
	lastHeard atomic.Int64
}

// close ends the session. The connection may then set up another.
func (s *session) close() {
	if s.stopStream != nil {
		s.stopStream()
	}
	for _, socket := range s.sockets {
		_ = socket.Close()
	}
	s.sockets = nil
	s.video, s.audio = nil, nil
	s.setUp, s.playing = false, false
}

// sessionLapsed reports whether a keep-alive is overdue. The stream only pauses for it, so that a client on a busy
// machine is not punished for being late. One that never sends it gets silence.
func (conn *connection) sessionLapsed() bool {
	lastHeard := time.Unix(0, conn.session.lastHeard.Load())
	return conn.camera.rtsp.needsKeepAlives && time.Since(lastHeard) > sessionGrace
}

func (x *exchange) isKeepAlive() bool {
	return x.conn.session.playing && x.method != "TEARDOWN" && x.method != "PLAY"
}

func (x *exchange) handleRTSP() {
	c := x.conn.camera
	if x.isKeepAlive() && x.method != c.rtsp.ignoredKeepAlive && x.namesSession() {
		x.conn.session.lastHeard.Store(time.Now().UnixNano())
		c.count(&c.counts.KeepAlives)
	}
	switch x.method {
	case "OPTIONS":
		x.reply.add("Public", "OPTIONS, DESCRIBE, SETUP, PLAY, GET_PARAMETER, TEARDOWN")
	case "DESCRIBE":
		x.describe()
	case "SETUP":
		x.setUp()
	case "PLAY":
		x.play()
	case "GET_PARAMETER", "SET_PARAMETER", "PAUSE": // a live stream cannot pause
		x.reply.add("Session", c.sessionID())
	case "TEARDOWN":
		x.conn.session.close()
	default:
		x.reply.setStatus(http.StatusNotImplemented)
	}
}

func (c *Camera) sessionID() string {
	return cmp.Or(c.rtsp.sessionID, "4F2A91C3")
}

func (x *exchange) namesSession() bool {
	id, _, _ := strings.Cut(x.header.Get("Session"), ";")
	return strings.TrimSpace(id) == x.conn.camera.sessionID()
}

// path returns the request's URL from "/stream" on. Like most cameras, this one ignores the host.
func (x *exchange) path() string {
	_, rest, found := strings.Cut(x.url, "/stream")
	if !found {
		return ""
	}
	rest = strings.TrimSuffix(rest, "/*") // which FFmpeg makes of the control "*"
	return strings.TrimSuffix("/stream"+rest, "/")
}

func (x *exchange) describe() {
	c := x.conn.camera
	if x.path() != c.path() {
		x.reply.setStatus(http.StatusNotFound)
		return
	}
	sdp, err := c.description()
	if err != nil {
		x.reply.setStatus(http.StatusInternalServerError)
		return
	}
	x.reply.add("Content-Base", "{url}/")
	x.reply.add("Content-Type", "application/sdp")
	x.reply.body = sdp
}

func (x *exchange) setUp() {
	c := x.conn.camera
	s := &x.conn.session
	if s.playing {
		s.close() // the client starts over, as FFmpeg does when it falls back to TCP
	}
	isVideo := x.path() == cmp.Or(c.rtsp.videoPath, c.path()+"/track1")
	isAudio := x.path() == c.path()+"/track2"
	isOther := x.path() == c.path()+"/other" && !c.rtsp.refusesOtherTracks
	if !isVideo && !isAudio && !isOther {
		x.reply.setStatus(http.StatusNotFound)
		return
	}
	t, transport, err := x.openTrack()
	if err != nil {
		x.reply.setStatus(statusUnsupportedTransport)
		return
	}
	if isVideo {
		s.video = t
	}
	if isAudio {
		s.audio = t
	}
	s.setUp = true
	timeout := 60
	if c.rtsp.needsKeepAlives {
		timeout = 2
	}
	x.reply.add("Transport", transport)
	x.reply.add("Session", fmt.Sprintf("%s;timeout=%d", c.sessionID(), timeout))
}

func (x *exchange) play() {
	s := &x.conn.session
	if !s.setUp || !x.namesSession() {
		x.reply.setStatus(statusSessionNotFound)
		return
	}
	x.reply.add("Session", x.conn.camera.sessionID())
	x.reply.add("Range", "npt=0.000-")
	x.reply.add("RTP-Info", fmt.Sprintf("url={url}/track1;seq=%d;rtptime=%d", firstSequence, uint32(firstTimestamp)))
	if !s.playing {
		s.playing = true
		s.lastHeard.Store(time.Now().UnixNano())
		x.stream = newRTPSender(x.conn).run
	}
}

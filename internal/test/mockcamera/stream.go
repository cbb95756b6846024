package mockcamera

import (
	"context"
	"time"
)

// streamSettings say what a camera sends, and when.
type streamSettings struct {
	h265, mpegTS, sound bool
	firstFrameDelay     time.Duration
	splitsWrites        bool
}

var mediaQuirks = quirksFor(RTSP, []Quirk{
	// The video is H.265.
	{Name: "h265", aspects: "codec", set: func(s *settings) { s.stream.h265 = true }},
	// There is sound too: G.711 in RTSP, and AAC in FLV.
	{Name: "sound", For: RTSP | FLV, aspects: "sound", set: func(s *settings) { s.stream.sound = true }},
	// The one track is MPEG-TS, as payload type 33.
	{Name: "mpegts", aspects: tsAspects, set: func(s *settings) { s.stream.mpegTS = true }},
	// The MPEG-TS has AAC beside the video.
	{Name: "mpegts-sound", aspects: tsAspects, set: func(s *settings) {
		s.stream.mpegTS = true
		s.stream.sound = true
	}},
	// The MPEG-TS holds H.265.
	{Name: "mpegts-h265", aspects: tsAspects, set: func(s *settings) {
		s.stream.mpegTS = true
		s.stream.h265 = true
	}},
	// The static payload type has no rtpmap.
	{Name: "mpegts-no-rtpmap", aspects: tsAspects, sdp: dropLine("a=rtpmap:33"),
		set: func(s *settings) { s.stream.mpegTS = true }},
	// The first frame comes 5 s after the last reply. Over UDP, that could not be told from a firewall.
	{Name: "slow-first-frame", For: RTSP | HTTP, Transport: "tcp", Slow: true, aspects: "slow keep-alive",
		set: func(s *settings) { s.stream.firstFrameDelay = 5 * time.Second }},
	// Every message and packet is cut after its second byte, into two TCP segments.
	{Name: "split-writes", For: RTSP | HTTP, set: func(s *settings) { s.stream.splitsWrites = true }},
})

const tsAspects = "codec sound sprop payload-type rtpmap packetization"

// pace calls send for each frame in real time, until the stream's end. The frames are numbered from 0, across loops.
// Those of a backlog go at once.
func (conn *connection) pace(ctx context.Context, send func(frame int)) {
	c := conn.camera
	sleep(ctx, c.stream.firstFrameDelay)
	c.count(&c.counts.Streams)
	ticker := time.NewTicker(framePeriod)
	defer ticker.Stop()
	start := time.Now()
	for frame := 0; ctx.Err() == nil; {
		if c.config.Frames > 0 && frame == c.config.Frames {
			return
		}
		isSending := !conn.hung.Load() && !conn.sessionLapsed()
		if isSending {
			send(frame)
			frame++
			c.count(&c.counts.Frames)
		}
		if isSending && c.config.Backlog > 0 { // what is recorded while the backlog is sent joins it
			sleep(ctx, time.Until(start.Add(time.Duration(frame-c.config.Backlog)*framePeriod)))
		} else {
			<-ticker.C
		}
	}
}

// loopStart returns the time at which the loop of the clip that holds a frame began.
func loopStart(frame int) time.Duration {
	return time.Duration(frame/ClipFrames) * clipLength
}

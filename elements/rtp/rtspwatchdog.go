package rtp

import (
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/camera"
)

// An rtspWatchdog tells when a session has fallen silent.
//
// Only RTP is a sign of life: a camera whose encoder has hung still answers requests. It may still send sound, too,
// so each stream is watched by itself.
type rtspWatchdog struct {
	camera    *camera.Camera
	stream    buffers.Stream // the pipeline's
	transport transport
	hurries   bool // the first packet of any stream is due within Timeout

	since   time.Time     // when the latest answer came
	streams []*rtspStream // nil until PLAY is answered
	latest  map[*rtspStream]time.Time
}

// period is how often to check.
func (w *rtspWatchdog) period() time.Duration {
	return min(max(w.camera.Timeout/10, time.Millisecond), time.Second)
}

func (w *rtspWatchdog) awaitAnswer() { w.since = time.Now() }

func (w *rtspWatchdog) awaitPackets(streams []*rtspStream) { w.streams = streams }

// notePacket takes a packet that was pushed, and the time that that took, which is not the camera's silence.
func (w *rtspWatchdog) notePacket(stream *rtspStream, heldUp time.Duration) {
	if w.latest == nil {
		w.latest = map[*rtspStream]time.Time{}
	}
	w.since = w.since.Add(heldUp)
	for other, latest := range w.latest {
		w.latest[other] = latest.Add(heldUp)
	}
	// MPEG-TS has the sound and the video in one stream. Only its demuxer can tell that the video has stopped.
	if !stream.isTransportStream() || w.stream.Online() {
		w.latest[stream] = time.Now()
	}
}

// check returns an error if the session should end.
func (w *rtspWatchdog) check() error {
	timeout, startTimeout := w.camera.Timeout, w.camera.StartTimeout
	waited, hasPackets := time.Since(w.since), w.latest != nil
	switch {
	case w.streams == nil && !hasPackets && waited > startTimeout:
		return camera.Silence("answer", startTimeout)
	case w.streams != nil && !hasPackets && w.hurries && waited > timeout:
		return camera.Silence(w.packetOf(nil), timeout)
	}
	for stream, latest := range w.latest {
		if time.Since(latest) > timeout {
			return camera.Silence(w.packetOf(stream), timeout)
		}
	}
	for _, stream := range w.streams {
		if _, hasStarted := w.latest[stream]; hasStarted || waited <= startTimeout {
			continue
		}
		if stream.Media != "audio" || len(w.latest) == 0 {
			return camera.Silence(w.packetOf(stream), startTimeout)
		}
		w.camera.Warn("it sends no sound") // its microphone may be off, and to hang up would only cost the video
	}
	return nil
}

// packetOf says what has not come from a stream, or from any if that is nil.
func (w *rtspWatchdog) packetOf(stream *rtspStream) string {
	switch {
	case stream != nil && stream.isTransportStream() && w.latest != nil:
		return "frame over " + w.transport.String()
	case stream != nil && len(w.streams) > 1:
		return "packet of " + stream.tracks[0].pad + " over " + w.transport.String()
	}
	return "packet over " + w.transport.String()
}

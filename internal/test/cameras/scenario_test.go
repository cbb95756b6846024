//go:build cgo

package cameras_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

var protocols = []mockcamera.Protocol{mockcamera.RTSP, mockcamera.FLV, mockcamera.MJPEG}

// A scenario is a camera, and how it is watched.
type scenario struct {
	protocol mockcamera.Protocol
	quirks   []string
	// transport is the "protocols" property of rtspsrc, unless a quirk needs a certain one.
	transport string
	// hangsUpAfter is a number of frames, or 0 for never.
	hangsUpAfter int
}

func (s scenario) start(t *testing.T) *mockcamera.Camera {
	t.Helper()
	testenv.Tool(t, "ffmpeg")
	config := mockcamera.Config{Protocol: s.protocol, Quirks: s.quirks, Frames: s.hangsUpAfter}
	camera, err := mockcamera.Start(config)
	if errors.Is(err, mockcamera.ErrUnavailable) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(camera.Close)
	return camera
}

// has reports whether any of the quirks passes a test.
func (s scenario) has(test func(mockcamera.Quirk) bool) bool {
	return slices.ContainsFunc(s.quirks, func(name string) bool {
		q, _ := mockcamera.Find(name)
		return test(q)
	})
}

func (s scenario) rtspTransport() string {
	for _, name := range s.quirks {
		if q, _ := mockcamera.Find(name); q.Transport != "" {
			return q.Transport
		}
	}
	return cmp.Or(s.transport, "tcp")
}

// frames returns how many a client must get to have met the quirks.
func (s scenario) frames() int {
	if s.has(func(q mockcamera.Quirk) bool { return q.Late }) {
		return mockcamera.LateFrames
	}
	return 2*mockcamera.KeyInterval + 2
}

// source returns the element that reads the camera, with the default timeouts.
func (s scenario) source(camera *mockcamera.Camera) string {
	properties := "location=" + pipeline.Quote(camera.URL()) + " " + camera.Properties()
	if s.protocol != mockcamera.RTSP {
		return "souphttpsrc " + properties
	}
	properties += " protocols=" + s.rtspTransport()
	if s.rtspTransport() == "udp-mcast" {
		properties += " multicast-iface=lo"
	}
	return "rtspsrc " + properties
}

// line returns a launch line that a busy machine does not make time out, unless timeouts are what the quirks try.
func (s scenario) line(camera *mockcamera.Camera) string {
	if slices.Contains(s.quirks, "options-unanswered") { // the first try lasts as long as it may
		return s.source(camera) + " start-timeout=10s ! decodebin"
	}
	if s.has(func(q mockcamera.Quirk) bool { return q.Slow }) {
		return s.source(camera) + " ! decodebin"
	}
	return s.source(camera) + " timeout=10s ! decodebin"
}

// variants returns the scenarios, by name, in which one quirk is tried: over each transport, and with each codec if
// that could matter.
func variants(protocol mockcamera.Protocol, q mockcamera.Quirk) map[string]scenario {
	alone := []string{q.Name}
	if protocol != mockcamera.RTSP || q.Transport != "" {
		return map[string]scenario{"alone": {protocol: protocol, quirks: alone}}
	}
	all := map[string]scenario{
		"tcp": {protocol: protocol, quirks: alone, transport: "tcp"},
		"udp": {protocol: protocol, quirks: alone, transport: "udp"},
	}
	if h265, _ := mockcamera.Find("h265"); q.TouchesVideo() && !q.Conflicts(h265) {
		all["h265"] = scenario{protocol: protocol, quirks: []string{q.Name, "h265"}}
	}
	return all
}

// forEachQuirk runs a parallel subtest for each protocol and each quirk that can be played.
func forEachQuirk(t *testing.T, test func(*testing.T, mockcamera.Protocol, mockcamera.Quirk)) {
	for _, protocol := range protocols {
		for _, q := range mockcamera.Quirks {
			if q.For&protocol == 0 || q.Unplayable {
				continue
			}
			t.Run(protocol.String()+"/"+q.Name, func(t *testing.T) {
				t.Parallel()
				test(t, protocol, q)
			})
		}
	}
}

//go:build cgo

package cameras_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/pipeline"
)

// TestEachQuirk wants every frame, even from the cameras that FFmpeg cannot play.
func TestEachQuirk(t *testing.T) {
	t.Parallel()
	forEachQuirk(t, func(t *testing.T, protocol mockcamera.Protocol, q mockcamera.Quirk) {
		for name, s := range variants(protocol, q) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				expectFrames(t, s, s.line, s.required())
			})
		}
	})
}

// oneOfEachKind has a camera for each way of carrying video.
var oneOfEachKind = []scenario{
	{protocol: mockcamera.RTSP},
	{protocol: mockcamera.RTSP, quirks: []string{"h265"}, transport: "udp"},
	{protocol: mockcamera.RTSP, quirks: []string{"mpegts-sound"}},
	{protocol: mockcamera.FLV, quirks: []string{"sound"}},
	{protocol: mockcamera.MJPEG},
}

// forEachKind runs a parallel subtest for each of oneOfEachKind, with more quirks.
func forEachKind(t *testing.T, quirks []string, test func(*testing.T, scenario)) {
	for _, s := range oneOfEachKind {
		name := strings.Join(append([]string{s.protocol.String()}, s.quirks...), ",")
		s.quirks = slices.Concat(s.quirks, quirks)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func TestURIDecodeBin(t *testing.T) {
	t.Parallel()
	forEachKind(t, []string{"digest-qop", "redirect-302"}, func(t *testing.T, s scenario) {
		line := func(camera *mockcamera.Camera) string {
			return "uridecodebin uri=" + pipeline.Quote(camera.URLWithLogin())
		}
		expectFrames(t, s, line, s.required())
	})
}

// The stream runs past the wrap of RTP's timestamps, and past the clip's end.
func TestTimestampsRise(t *testing.T) {
	t.Parallel()
	forEachKind(t, nil, func(t *testing.T, s scenario) {
		v := view(t, s.line(s.start(t)))
		v.untilMore(mockcamera.ClipFrames + mockcamera.KeyInterval)
		times := v.timestamps()
		if !slices.IsSorted(times) || times[0] == times[len(times)-1] {
			v.fail("the frames have the times %v", times)
		}
	})
}

// A change of sender must not bring the description's wrong parameter sets back.
func TestWrongSetsStayReplacedWhenTheSenderChanges(t *testing.T) {
	t.Parallel()
	s := scenario{protocol: mockcamera.RTSP, quirks: []string{"sprop-wrong", "ssrc-changes"}}
	expectFrames(t, s, s.line, s.required())
}

func TestOptionsStaysLeftOutAcrossARedirect(t *testing.T) {
	t.Parallel()
	s := scenario{protocol: mockcamera.RTSP, quirks: []string{"options-unanswered", "redirect-301"}}
	expectFrames(t, s, s.line, s.required())
}

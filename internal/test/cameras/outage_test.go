//go:build cgo

package cameras_test

import (
	"slices"
	"testing"

	"github.com/weft/weft/internal/test/mockcamera"
)

// expectRecovery waits until the camera has begun another stream, and a whole group of right frames has come.
func expectRecovery(v *viewer, camera *mockcamera.Camera) {
	v.t.Helper()
	streams := camera.Counts().Streams
	camera.Return()
	v.until("the camera played again", func() bool { return camera.Counts().Streams > streams })
	clip := clipHashes(v.t, camera.Clip())
	before := len(v.hashes())
	v.until("right frames came again", func() bool {
		numbers := frameNumbers(clip, v.hashes()[before:])
		numbers = slices.DeleteFunc(numbers, func(frame int) bool { return frame == wrongFrame })
		return len(numbers) >= mockcamera.KeyInterval
	})
}

// untilReconnection waits for a connection beyond so many.
func untilReconnection(v *viewer, camera *mockcamera.Camera, connections int) {
	v.t.Helper()
	v.until("it connected again", func() bool { return camera.Counts().Connections > connections })
}

func TestCameraReturns(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]func(*mockcamera.Camera){
		"dies":        (*mockcamera.Camera).Die,
		"hangs":       (*mockcamera.Camera).Hang,
		"stops video": (*mockcamera.Camera).StopVideo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachKind(t, []string{"digest-qop"}, func(t *testing.T, s scenario) {
				camera := s.start(t)
				v := view(t, s.source(camera)+" start-timeout=8s ! decodebin")
				v.untilMore(mockcamera.KeyInterval)
				connections := camera.Counts().Connections
				outage(camera)
				untilReconnection(v, camera, connections)
				expectRecovery(v, camera)
			})
		})
	}
}

func TestCameraIsDownAtFirst(t *testing.T) {
	t.Parallel()
	forEachKind(t, nil, func(t *testing.T, s scenario) {
		camera := s.start(t)
		camera.Die()
		v := view(t, s.line(camera))
		untilReconnection(v, camera, 1)
		expectRecovery(v, camera)
	})
}

// Packets of the sound track keep coming, so only a watch on each track notices.
func TestVideoStopsWhileLinkedSoundGoesOn(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"tcp", "udp"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			s := scenario{protocol: mockcamera.RTSP, quirks: []string{"sound"}, transport: transport}
			camera := s.start(t)
			v := view(t, s.source(camera)+" start-timeout=8s name=c c.audio_0 ! fakesink c.video_0 ! decodebin")
			v.untilMore(mockcamera.KeyInterval)
			connections := camera.Counts().Connections
			camera.StopVideo()
			untilReconnection(v, camera, connections)
			expectRecovery(v, camera)
		})
	}
}

func TestCameraHangsUpAfterEachClip(t *testing.T) {
	t.Parallel()
	forEachKind(t, nil, func(t *testing.T, s scenario) {
		s.hangsUpAfter = mockcamera.KeyInterval
		v := view(t, s.line(s.start(t)))
		v.untilMore(3 * s.hangsUpAfter)
	})
}

// Whatever else of it still comes, a camera without pictures is offline, and is not online again until it has some.
func TestACameraWithoutVideoIsOffline(t *testing.T) {
	t.Parallel()
	forEachKind(t, nil, func(t *testing.T, s scenario) {
		camera := s.start(t)
		v := view(t, s.source(camera)+" start-timeout=8s ! decodebin")
		isOnline := func() bool { return v.pipeline.Stats().Online }
		v.untilMore(mockcamera.KeyInterval)
		v.until("it was online", isOnline)
		connections := camera.Counts().Connections
		camera.StopVideo()
		v.until("it was offline", func() bool { return !isOnline() })
		frames := len(v.hashes())
		untilReconnection(v, camera, connections+1)
		if isOnline() || len(v.hashes()) > frames {
			v.fail("it seems to be back")
		}
		camera.Return()
		v.until("it was online again", isOnline)
		v.expectRisingTimes()
	})
}

//go:build cgo

package cameras_test

import (
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/mockcamera"
)

// lockOut is the number of failed logins after which the strictest cameras lock the account.
const lockOut = 3

var rtspAndHTTP = []mockcamera.Protocol{mockcamera.RTSP, mockcamera.MJPEG}

// The retry comes after half a minute, so both protocols share the one wait.
func TestPassing401AfterReboot(t *testing.T) {
	t.Parallel()
	viewers := map[*mockcamera.Camera]*viewer{}
	for _, protocol := range rtspAndHTTP {
		s := scenario{protocol: protocol, quirks: []string{"digest-qop"}}
		camera := s.start(t)
		v := view(t, s.line(camera))
		v.untilMore(1)
		camera.Reboot()
		viewers[camera] = v
	}
	for camera, v := range viewers {
		v.until("it was refused and hung up", func() bool {
			counts := camera.Counts()
			return counts.FailedLogins > 0 && counts.Open == 0
		})
		camera.Return()
	}
	for camera, v := range viewers {
		v.patience += time.Minute
		v.until("the camera played again", func() bool { return camera.Counts().Streams > 1 })
		v.untilMore(mockcamera.KeyInterval)
		if failed := camera.Counts().FailedLogins; failed >= lockOut {
			v.fail("%d logins failed, which would lock the account", failed)
		}
	}
}

func TestWrongPasswordIsNotRetried(t *testing.T) {
	t.Parallel()
	for _, protocol := range rtspAndHTTP {
		for _, quirk := range []string{"basic", "digest-qop", "several-challenges", "challenge-then-hang-up"} {
			t.Run(protocol.String()+"/"+quirk, func(t *testing.T) {
				t.Parallel()
				s := scenario{protocol: protocol, quirks: []string{quirk}}
				camera := s.start(t)
				v := view(t, strings.Replace(s.line(camera), mockcamera.Password, "not-the-one", 1))
				v.until("it failed", v.hasEnded)
				if failed := camera.Counts().FailedLogins; v.err == nil || failed == 0 || failed >= lockOut {
					v.fail("want an error after one or two failed logins, and %d failed", failed)
				}
			})
		}
	}
}

func TestLoginDoesNotFollowRedirectToStranger(t *testing.T) {
	t.Parallel()
	for _, protocol := range rtspAndHTTP {
		for _, quirk := range []string{"redirect-to-prying-host", "redirect-from-tls-to-plain"} {
			t.Run(protocol.String()+"/"+quirk, func(t *testing.T) {
				t.Parallel()
				s := scenario{protocol: protocol, quirks: []string{quirk, "basic"}}
				camera := s.start(t)
				v := view(t, s.line(camera))
				v.until("it gave up or started over", func() bool {
					counts := camera.Counts()
					return v.hasEnded() || counts.LeakedLogins > 0 || counts.Connections > 8
				})
				if counts := camera.Counts(); counts.LeakedLogins > 0 || counts.Connections == 0 {
					v.fail("the camera saw %+v", counts)
				}
			})
		}
	}
}

func TestRedirectLoopIsReported(t *testing.T) {
	t.Parallel()
	for _, protocol := range rtspAndHTTP {
		t.Run(protocol.String(), func(t *testing.T) {
			t.Parallel()
			s := scenario{protocol: protocol, quirks: []string{"redirect-loop"}}
			v := view(t, s.line(s.start(t)))
			v.until("it complained of redirects", func() bool { return strings.Contains(v.complaints(), "redirect") })
		})
	}
}

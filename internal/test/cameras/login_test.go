//go:build cgo

package cameras_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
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

// A fussyCamera wants a login, and refuses it in a way of its own while it is booting.
type fussyCamera struct {
	refuse    http.HandlerFunc
	isBooting atomic.Bool
	logins    atomic.Int32
	stream    *httputil.ReverseProxy
}

func startFussyCamera(t *testing.T, refuse http.HandlerFunc) (c *fussyCamera, line string) {
	behind, _ := url.Parse(scenario{protocol: mockcamera.MJPEG}.start(t).URL())
	c = &fussyCamera{refuse: refuse}
	c.stream = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.Host})
	c.isBooting.Store(true)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	return c, "uridecodebin user-id=admin user-pw=hunter uri=" + server.URL + behind.Path
}

func (c *fussyCamera) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch _, _, hasLogin := r.BasicAuth(); {
	case !hasLogin:
		w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
		w.WriteHeader(http.StatusUnauthorized)
	case c.isBooting.Load():
		c.logins.Add(1)
		c.refuse(w, r)
	default:
		c.stream.ServeHTTP(w, r)
	}
}

func TestEveryWayToRefuseALoginSparesTheAccount(t *testing.T) {
	t.Parallel()
	for words, refuse := range map[string]http.HandlerFunc{
		"password (403":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"connection, as": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"video, as it":   func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("\n<p>")) },
	} {
		camera, line := startFussyCamera(t, refuse)
		v := view(t, line)
		v.until("it said "+words, func() bool { return strings.Contains(v.complaints(), words) })
		if logins := camera.logins.Load(); logins > lockOut {
			v.fail("it logged in %d times", logins)
		}
	}
}

func TestAPageWhileBootingIsNotTheEnd(t *testing.T) {
	t.Parallel()
	var camera *fussyCamera
	camera, line := startFussyCamera(t, func(w http.ResponseWriter, _ *http.Request) {
		camera.isBooting.Store(false)
		_, _ = w.Write([]byte("<html>Starting</html>"))
	})
	view(t, line).untilMore(mockcamera.KeyInterval)
}

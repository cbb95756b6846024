package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

func TestThePageCanAddOnlyCameras(t *testing.T) {
	o := optionsFor(t)
	r, file := launch(t, o), filepath.Join(o.data, "camera.db")
	for _, typed := range []string{
		"", file, "file://" + file, "clip.mp4",
		"videotestsrc ! fakesink", "/dev/video0 ! fakesink", "/dev/video0/.." + file,
		"udp://127.0.0.1:5000?codec=h264,x=1", "udp://127.0.0.1", "udp://127.0.0.1:99999",
		"rtsp://", "rtsp://127.0.0.1/a ! fakesink", "ftp://me:secret@127.0.0.1/", "http://me:1/secret@127.0.0.1/",
		"rtsp://me:secret@127.0.0.1:99999/", "rtsp://127.0.0.1:0/",
		"rtsp://127.0.0.1/secret#1", "rtsp://127.0.0.1/secret%",
	} {
		status, answer := r.call("POST", "cameras", object{"source": typed})
		if status != http.StatusBadRequest || strings.Contains(answer, "secret") {
			t.Errorf("%q: %d %s", typed, status, answer)
		}
	}
}

func TestAMistypedURLIsNotQuoted(t *testing.T) {
	for _, argument := range []string{"me:secret@door/stream", "rtsp:/me:secret@door", "door/video?pwd=secret"} {
		if _, err := sourceOf(argument); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", argument, err)
		}
	}
}

func TestAUDPSourceMayNameItsSenders(t *testing.T) {
	element, err := source("UDP://127.0.0.1:5000?codec=h265&senders=127.0.0.2,127.0.1.0/24").udp()
	must(t, err)
	if senders := fmt.Sprint(element.Senders); senders != "[127.0.0.2 127.0.1.0/24]" {
		t.Errorf("the senders are %s", senders)
	}
}

func TestChannelsAreToldApart(t *testing.T) {
	for path, want := range map[string]string{
		"/Streaming/Channels/1601":             "",
		"/cam/realmonitor?channel=2&subtype=1": "",
		"/h264Preview_02_main":                 "",
		"/h264/ch33/main/av_stream":            "",
		"/unicast/c2/s0/live":                  "",
		"/axis-media/media.amp?camera=3":       "",
		"/ch01.264":                            "",
		"/D2/main":                             "",
		"/11":                                  "",

		"/user=admin&password=1234&channel=2&stream=0.sdp": "/…&channel=2&stream=0.sdp",
		"/user=admin_password=1234_channel=2_stream=0.sdp": "/…_channel=2_stream=0.sdp",
		"/admin/1234/stream2":                              "/a…/stream2",
		"/live/123456":                                     "/live/…",
		"/Zx81kQp0aa3?enableSrtp":                          "/…",
	} {
		if want == "" {
			want = path
		}
		if got := source("RTSP://admin:hush@nvr:554" + path).shown(); got != "rtsp://nvr:554"+want {
			t.Errorf("%s shows as %s", path, got)
		}
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~]{0,12}`).Draw(t, "password")
		key := rapid.StringMatching(`(pw|password|token)=[a-zA-Z0-9]{1,12}`).Draw(t, "key")
		s := source("rtsp://admin:" + password + "@camera:554/" + key)
		const host = "rtsp://camera:554"
		if s.String() != host || s.name() != host || s.shown() != host+"/…" {
			t.Fatalf("it shows %q, %q and %q", s, s.name(), s.shown())
		}
	})
}

func TestSavedSecretsStayWithTheirHost(t *testing.T) {
	pin := strings.Repeat("ab", 32)
	saved := store.Connection{Source: "rtsps://me:p%40ss@door/key/ch1", Fingerprint: pin}
	for _, c := range []struct {
		change connectionChange
		want   string
	}{
		{connectionChange{}, "rtsps://me:p%40ss@door/key/ch1   " + pin},
		{connectionChange{Password: new("a@b/%41")}, "rtsps://door/key/ch1 me a@b/%41 " + pin},
		{connectionChange{User: new("you")}, "rtsps://door/key/ch1 you p@ss " + pin},
		{connectionChange{Source: new("rtsps://door:322/k…/ch1")}, "rtsps://me:p%40ss@door:322/key/ch1   " + pin},
		{connectionChange{Source: new(" RTSPS://door/ch2 ")}, "rtsps://me:p%40ss@door/ch2   " + pin},
		{connectionChange{Source: new("rtsps://door/…/ch2")}, "type the whole address"},
		{connectionChange{Source: new("rtsps://yard/k…/ch1"), Password: new("x")}, "type the whole address"},
		{connectionChange{Source: new("rtsps://yard/ch1")}, "type the password again"},
		{connectionChange{Source: new("rtsp://door/ch1")}, "type the password again"},
		{connectionChange{Source: new("rtsp://yard/ch1"), Password: new("x")}, "rtsp://yard/ch1 me x "},
		{connectionChange{Source: new("rtsp://a:b@yard/"), User: new(""), Password: new("")}, "rtsp://a:b@yard/   "},
		{connectionChange{Source: new("/dev/video1")}, "/dev/video1   "},
		{connectionChange{Fingerprint: new("abc")}, "a fingerprint must be"},
	} {
		changed, err := c.change.applyTo(saved)
		got := fmt.Sprint(changed.Source, " ", changed.User, " ", changed.Password, " ", changed.Fingerprint)
		if err == nil && got != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %q and %v, want %q", got, err, c.want)
		}
	}
}

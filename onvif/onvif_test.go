package onvif

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/onviftest"
)

type replies = map[string]string

var (
	rightLogin  = credentials{onviftest.User, onviftest.Password}
	unsupported = onviftest.Fault("ActionNotSupported", "not supported")
)

const (
	mediaStreams  = "[{main H264 1920 1080 rtsp://127.0.0.1/main <nil>} {sub H264 640 360 rtsp://127.0.0.1/sub <nil>}]"
	media2Streams = "[{main H265 1920 1080 rtsp://127.0.0.1/2/main <nil>} " +
		"{sub H265 640 360 rtsp://127.0.0.1/2/sub <nil>}]"
)

func devicesAt(t *testing.T, addresses ...string) (devices []deviceInfo) {
	t.Helper()
	for _, address := range addresses {
		device, err := parseDevice(address)
		if err != nil {
			t.Fatal(err)
		}
		devices = append(devices, device)
	}
	return devices
}

func ask(t *testing.T, mock *onviftest.Camera, login credentials) Camera {
	t.Helper()
	return describe(t.Context(), devicesAt(t, mock.Start(t).URL), login)[0]
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStreams(t *testing.T) {
	const years = 365 * 24 * time.Hour
	for name, c := range map[string]struct {
		mock *onviftest.Camera
		want string
	}{
		"open":           {&onviftest.Camera{}, mediaStreams},
		"Digest":         {&onviftest.Camera{Auth: "digest", Media2: true}, media2Streams},
		"a token":        {&onviftest.Camera{Auth: "token"}, mediaStreams},
		"HTTPS":          {&onviftest.Camera{Auth: "digest", TLS: true}, mediaStreams},
		"a wrong clock":  {&onviftest.Camera{Auth: "token", ClockOffset: -26 * years}, mediaStreams},
		"no GetServices": {&onviftest.Camera{Replies: replies{"GetServices": unsupported}}, mediaStreams},
		"a wrong clock that only HTTP tells": {&onviftest.Camera{
			Auth: "token", ClockOffset: time.Hour, Replies: replies{"GetSystemDateAndTime": unsupported},
		}, mediaStreams},
		"a broken Media2": {&onviftest.Camera{
			Auth: "digest", Media2: true, Replies: replies{"2GetStreamUri": unsupported},
		}, mediaStreams},
		"services on another host": {&onviftest.Camera{Auth: "token", ServiceHost: "127.0.0.2:1"}, mediaStreams},
	} {
		got := ask(t, c.mock, rightLogin)
		if got.Err != nil || fmt.Sprint(got.Streams) != c.want || c.mock.FailedLogins.Load() != 0 {
			t.Errorf("%s: got %+v, after %d failed logins", name, got, c.mock.FailedLogins.Load())
		}
	}
}

func TestAPasswordIsTriedOnce(t *testing.T) {
	for _, auth := range []string{"digest", "token", "basic"} {
		mock := &onviftest.Camera{Auth: auth, Media2: true}
		if got := ask(t, mock, credentials{}); !errors.Is(got.Err, ErrLoginNeeded) || mock.FailedLogins.Load() != 0 {
			t.Errorf("%s, without a login: got %+v", auth, got)
		}
		got := ask(t, mock, credentials{onviftest.User, "s3cret, but wrong"})
		if !errors.Is(got.Err, ErrLoginRefused) || mock.FailedLogins.Load() != 1 {
			t.Fatalf("%s: got %+v, after %d failed logins", auth, got, mock.FailedLogins.Load())
		}
		if strings.Contains(got.Err.Error(), "Basic") != (auth == "basic") {
			t.Errorf("%s: got %v", auth, got.Err)
		}
	}
}

func TestAnUnclearRefusalEndsTheTries(t *testing.T) {
	tries := make(chan bool, 10)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			tries <- true
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.Header().Set("WWW-Authenticate", `Digest realm="cam", nonce="n"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	if got := describe(t.Context(), devicesAt(t, address), rightLogin)[0]; got.Err == nil || len(tries) != 1 {
		t.Errorf("got %+v, after %d tries", got, len(tries))
	}
}

func TestBrokenCamerasHideNoOther(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	redirects := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for {
			if _, err := w.Write(make([]byte, 1<<20)); err != nil {
				return
			}
		}
	})
	noXML := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })
	good := new(onviftest.Camera).Start(t).URL

	got := describe(t.Context(), devicesAt(t, redirects, endless, noXML, good), rightLogin)
	for i, want := range []string{"HTTP status 307", "over 4 MiB", "not SOAP", "<nil>"} {
		if !strings.Contains(fmt.Sprint(got[i].Err), want) {
			t.Errorf("got %+v, want %s", got[i], want)
		}
	}
}

func TestASilentCameraHidesNoOther(t *testing.T) {
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	got := describe(ctx, devicesAt(t, silent, new(onviftest.Camera).Start(t).URL), credentials{})
	if !errors.Is(got[0].Err, errSlow) || fmt.Sprint(got[1].Streams) != mediaStreams {
		t.Errorf("got %+v", got)
	}
}

func TestWhatACameraSaysIsHarmless(t *testing.T) {
	name := "a\x1b[2J\u009b&#10;&#9;\u202e\xff" + strings.Repeat("x", 5000)
	got := ask(t, &onviftest.Camera{Replies: replies{
		"GetProfiles":  "<GetProfilesResponse><Profiles><Name>" + name + "</Name></Profiles></GetProfilesResponse>",
		"GetStreamUri": onviftest.Fault("Other", "no "+escape(onviftest.Password)+" "+name),
	}}, rightLogin)
	text := fmt.Sprint(got)
	if len(got.Streams) != 1 || len(text) > 500 || strings.ContainsAny(text, "\x1b\u009b\n\t\u202e") ||
		strings.Contains(text, "s3cret") {
		t.Errorf("got %q", text)
	}
}

func TestURIsLoseTheirPasswords(t *testing.T) {
	for uri, want := range map[string]string{
		"rtsp://admin:other@cam:554/a":                    "rtsp://cam:554/a",
		"rtsp://admin:o/t@her@cam/a":                      "rtsp://cam/a",
		"rtsp://cam:554/a@b?x=1&y=2":                      "rtsp://cam:554/a@b?x=1&y=2",
		"rtsp://cam/a?pwd=other&channel=1":                "rtsp://cam/a?pwd=***&channel=1",
		"rtsp://cam/user=admin_password=ot_her_channel=1": "rtsp://cam/user=admin_password=***_channel=1",
		"rtsp://cam/" + onviftest.Password + "/main":      "rtsp://cam/***/main",
	} {
		if got := newSanitizer(rightLogin).uri(uri); got != want {
			t.Errorf("%s: got %s, want %s", uri, got, want)
		}
	}
}

func TestDiscover(t *testing.T) {
	address := onviftest.Respond(t,
		"not XML",
		onviftest.Match("Front%20door", "http://127.0.0.2:1/a http://127.0.0.1:81/b"),
		onviftest.Match("Again", "http://127.0.0.1:81/c"),
		onviftest.Match("Moved", "http://user:pw@127.0.0.2:82/d"),
		onviftest.Match("Bare", ""),
		strings.Replace(onviftest.Match("Late", "http://127.0.0.1:83/"), ">ID<", ">urn:uuid:other<", 1),
		strings.NewReplacer("onvif", "print", "Video", "").Replace(onviftest.Match("Printer", "http://127.0.0.1:84/")),
	)
	target, err := parseTarget(address)
	if err != nil {
		t.Fatal(err)
	}
	got, err := discover(t.Context(), []probeTarget{target, target}, time.Second)
	const want = "[{http://127.0.0.1/onvif/device_service Bare M1} {http://127.0.0.1:81/b Front door M1} " +
		"{http://127.0.0.1:82/d Moved M1}]"
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAFloodHidesNoOtherHost(t *testing.T) {
	d := discovery{found: map[netip.Addr][]deviceInfo{}}
	for port := range 2 * mostDevices {
		d.add(netip.MustParseAddr("127.0.0.1"), devicesAt(t, fmt.Sprint("http://127.0.0.1:", port))[0])
	}
	d.add(netip.MustParseAddr("127.0.0.2"), devicesAt(t, "http://127.0.0.2")[0])
	if d.count != mostDevicesPerHost+1 {
		t.Errorf("it keeps %d devices", d.count)
	}
}

// This sends nothing.
func TestEachLocalNetworkIsATarget(t *testing.T) {
	const working = net.FlagUp | net.FlagRunning | net.FlagMulticast
	interfaces := []net.Interface{
		{Index: 1, Name: "loopback", Flags: working | net.FlagLoopback},
		{Index: 2, Name: "down", Flags: net.FlagMulticast},
		{Index: 3, Name: "tunnel", Flags: working | net.FlagPointToPoint},
		{Index: 4, Name: "no multicast", Flags: net.FlagUp | net.FlagRunning},
		{Index: 5, Name: "office", Flags: working},
		{Index: 6, Name: "cameras", Flags: working},
	}
	addressesOf := func(i *net.Interface) ([]net.Addr, error) {
		return []net.Addr{
			&net.IPNet{IP: net.ParseIP("2001:db8::1"), Mask: net.CIDRMask(64, 128)},
			&net.IPNet{IP: net.IPv4(192, 0, 2, byte(i.Index)), Mask: net.CIDRMask(24, 32)},
		}, nil
	}
	targets, err := multicastTargets(interfaces, addressesOf)
	var got []string
	for _, target := range targets {
		got = append(got, fmt.Sprint(target.Via.Name, " ", target.From, " ", target.To))
	}
	const want = "[office 192.0.2.5 239.255.255.250:3702 cameras 192.0.2.6 239.255.255.250:3702]"
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := multicastTargets(interfaces[:4], addressesOf); err == nil {
		t.Error("no network is no error")
	}
}

func TestParseTarget(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1": "127.0.0.1:3702", "127.0.0.1:9": "127.0.0.1:9", "::1": "[::1]:3702", "[::1]:9": "[::1]:9",
	} {
		if got, err := parseTarget(address); err != nil || got.To.String() != want {
			t.Errorf("%s: got %v, %v", address, got.To, err)
		}
	}
}

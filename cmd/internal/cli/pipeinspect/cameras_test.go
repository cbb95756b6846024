package pipeinspect

import (
	"net/url"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/onviftest"
)

// findCameras always gives an address, since without one the command would probe the real network.
func findCameras(t *testing.T, address string, more ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	command := Command()
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(append([]string{"--cameras", "--wait=1s", address}, more...))
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func TestCameras(t *testing.T) {
	t.Setenv(passwordVariable, onviftest.Password)
	camera := (&onviftest.Camera{Auth: "digest"}).Start(t)
	address := onviftest.Respond(t, onviftest.Match("Front%20door%1b", camera.URL))
	service, _ := url.Parse(camera.URL)
	title := service.Host + "  Front door\ufffd  M1\n"

	got, err := findCameras(t, address)
	if want := title + "  it needs a login: give --user, and the password in CAMERA_PASSWORD\n"; got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	got, err = findCameras(t, address, camera.URL, "--user", onviftest.User)
	want := title +
		"  main  H264 1920x1080  rtsp://127.0.0.1/main\n" +
		"  sub   H264 640x360    rtsp://127.0.0.1/sub\n"
	if err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestCamerasTakeNoPasswordOnTheCommandLine(t *testing.T) {
	camera := new(onviftest.Camera).Start(t)
	host := strings.TrimPrefix(camera.URL, "http://")
	for _, args := range [][]string{
		{"http://admin:hunter2@" + host},
		{"admin:hunter2@127.0.0.1"},
		{"rtsp://127.0.0.1/?pwd=hunter2"},
		{camera.URL, "--user=admin:hunter2"},
	} {
		got, err := findCameras(t, args[0], args[1:]...)
		if err == nil || strings.Contains(got+err.Error(), "hunter2") {
			t.Errorf("%q: got %q, %v", args, got, err)
		}
	}
}

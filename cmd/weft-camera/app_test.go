package main

import (
	"bytes"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// street returns some seconds of people walking, as a small H.264 file.
func street(t *testing.T, seconds string) string {
	t.Helper()
	clip := filepath.Join(t.TempDir(), "street.mp4")
	ffmpeg(t, "-t", seconds, "-i", testenv.Shared(t, "media/video/street-1080p.mp4"), "-vf", "fps=12.5,scale=640:360",
		"-c:v", "libx264", "-preset", "ultrafast", "-g", "12", "-x264-params", "repeat-headers=1", clip)
	return clip
}

func TestAPasswordStaysInThePrivateSettings(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() { // a camera that hangs up
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	o := optionsFor(t, fmt.Sprintf("rtsp://admin:se@cret@%s/secret", listener.Addr()))
	r := launch(t, o)
	r.await("a trouble", func() bool { return get[status](r, "cameras")[0].Trouble != "" })
	_, shown := r.call("GET", "cameras", nil)
	r.stop()
	if strings.Contains(shown+logged.String(), "cret") {
		t.Errorf("the password is in %s or %s", shown, &logged)
	}
	if info, err := os.Stat(filepath.Join(o.data, "camera.db")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings are %v, %v", info, err)
	}
}

func TestSettingsAndEventsSurviveARestart(t *testing.T) {
	o := optionsFor(t, street(t, "1"))
	r := launch(t, o)
	id := get[status](r, "cameras")[0].ID
	everywhere := shape{`../<b>"all" ! of it`, [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}
	code, text := r.call("PUT", "cameras/"+id+"/shapes", shapes{Zones: []shape{everywhere, everywhere}})
	if code != http.StatusBadRequest {
		t.Errorf("a name used twice gives %d %s", code, text)
	}
	code, text = r.call("PUT", "cameras/"+id+"/shapes", shapes{Zones: []shape{everywhere}})
	if code != http.StatusNoContent {
		t.Fatal(code, text)
	}
	var entered event
	r.await("someone to enter, with a clip", func() bool {
		for _, entered = range get[event](r, "events?limit=100") {
			if entered.Zone == everywhere.Name && entered.Clip != "" {
				return true
			}
		}
		return false
	})
	if err := run(t.Context(), o, nil); err == nil || !strings.Contains(err.Error(), "another copy") {
		t.Errorf("a second copy gives %v", err)
	}
	r.stop()
	r = launch(t, o)
	if cameras := get[status](r, "cameras"); len(cameras) != 1 || cameras[0].Zones[0].Name != everywhere.Name {
		t.Errorf("the cameras are %+v", cameras)
	}
	for part, mark := range map[string]string{"thumbnail": "\xff\xd8", "clip": "moof"} {
		if code, file := r.call("GET", "events/"+entered.ID+"/"+part, nil); !strings.Contains(file, mark) {
			t.Errorf("the %s is %d, %.40q", part, code, file)
		}
	}
}

package main

import (
	"bytes"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/internal/test/testenv"
)

// street returns some seconds of people walking, as a small H.264 file.
func street(t *testing.T, seconds string) string {
	t.Helper()
	clip := filepath.Join(t.TempDir(), "street.mp4")
	ffmpeg := exec.Command(testenv.Tool(t, "ffmpeg"), "-v", "error", "-t", seconds,
		"-i", testenv.Shared(t, "media/video/street-1080p.mp4"),
		"-vf", "fps=12.5,scale=640:360",
		"-c:v", "libx264", "-preset", "ultrafast", "-g", "12", "-x264-params", "repeat-headers=1", clip)
	if out, err := ffmpeg.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return clip
}

func TestThePageCanAddOnlyCameras(t *testing.T) {
	o := optionsFor(t)
	file := filepath.Join(o.data, "settings.json")
	for _, typed := range []string{
		"", file, "file://" + file, "clip.mp4",
		"videotestsrc ! fakesink", "/dev/video0 ! fakesink", "/dev/video0/.." + file,
		"udp://127.0.0.1:5000?codec=h264,x=1", "udp://127.0.0.1",
		"rtsp://", "rtsp://127.0.0.1/a ! fakesink", "http://me:secret@127.0.0.1/",
	} {
		err := (&app{options: o}).addTyped("", struct{ Name, Source string }{"a", typed})
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", typed, err)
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
	element, err := source("udp://127.0.0.1:5000?codec=h265&senders=127.0.0.2,127.0.1.0/24").camera()
	if err != nil {
		t.Fatal(err)
	}
	if senders := fmt.Sprint(element.(*rtp.UDPSrc).Senders); senders != "[127.0.0.2 127.0.1.0/24]" {
		t.Errorf("the senders are %s", senders)
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~]{0,12}`).Draw(t, "password")
		shown := source("rtsp://admin:" + password + "@camera:554/pw=hidden").String()
		if shown != "rtsp://camera:554" {
			t.Fatalf("it shows %q", shown)
		}
	})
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
	if info, err := os.Stat(filepath.Join(o.data, "settings.json")); err != nil || info.Mode().Perm() != 0o600 {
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
	// A kill in mid-write leaves these.
	for _, name := range []string{"settings.json.partial", "events.json.partial"} {
		if err := os.WriteFile(filepath.Join(o.data, name), []byte(`{"vers`), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	r = launch(t, o)
	if cameras := get[status](r, "cameras"); len(cameras) != 1 || cameras[0].Zones[0].Name != everywhere.Name {
		t.Errorf("the cameras are %+v", cameras)
	}
	for part, mark := range map[string]string{"thumbnail": "\xff\xd8", "clip": "moof"} {
		if code, file := r.call("GET", "events/"+entered.ID+"/"+part, nil); !strings.Contains(file, mark) {
			t.Errorf("the %s is %d, %.40q", part, code, file)
		}
	}
	r.call("DELETE", "cameras/"+id, nil)
	_, statErr := os.Stat(folderOf(o.data, id))
	if statErr == nil || len(get[event](r, "events?limit=1"))+len(get[status](r, "cameras")) > 0 {
		t.Error("something is left of a removed camera")
	}
}

func TestFilesThatItCannotReadAreLeftUntouched(t *testing.T) {
	for _, name := range []string{"settings.json", "events.json"} {
		for text, want := range map[string]string{
			`{"version":2,"items":{}}`: "format version 2",
			`{"version":1,"it`:         "damaged",
		} {
			o := optionsFor(t)
			path := filepath.Join(o.data, name)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			err := run(t.Context(), o, nil)
			after, _ := os.ReadFile(path)
			if err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
				t.Errorf("%s as %s gives %v, and is then %s", name, text, err, after)
			}
		}
	}
}

func TestASourceThatCannotBeRecordedStillHasEvents(t *testing.T) {
	clip := filepath.Join(t.TempDir(), "street.mkv")
	ffmpeg := exec.Command(testenv.Tool(t, "ffmpeg"), "-v", "error", "-i", street(t, "2"), "-c:v", "mjpeg", clip)
	if out, err := ffmpeg.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r := launch(t, optionsFor(t, clip))
	r.await("the page to tell of it, and the camera to go on", func() bool {
		camera := get[status](r, "cameras")[0]
		return strings.Contains(camera.Trouble, "H.264") && camera.State == "live" &&
			len(get[event](r, "events?limit=1")) > 0
	})
}

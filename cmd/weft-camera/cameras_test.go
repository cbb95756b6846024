package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/internal/test/onviftest"
	"github.com/weft/weft/internal/test/testenv"
)

func startMock(t *testing.T, config mockcamera.Config) *mockcamera.Camera {
	t.Helper()
	testenv.Tool(t, "ffmpeg")
	camera, err := mockcamera.Start(config)
	must(t, err)
	t.Cleanup(camera.Close)
	return camera
}

// awaitTrouble also checks that it is in words for the page.
func (r running) awaitTrouble(words string) status {
	r.Helper()
	var c status
	r.await("the trouble "+words, func() bool {
		c = r.camera()
		return strings.Contains(c.Trouble, words)
	})
	if regexp.MustCompile(c.ID + `|user-id|=| ! |(src|bin)\d`).MatchString(c.Trouble) {
		r.Errorf("the trouble is %q", c.Trouble)
	}
	return c
}

func decodeJPEG(t *testing.T, coded []byte) image.Image {
	t.Helper()
	picture, err := jpeg.Decode(bytes.NewReader(coded))
	must(t, err)
	return picture
}

func TestARefusedPasswordIsTriedAgainOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	camera := testenv.StartLockedCamera(t)
	r := launch(t, optionsFor(t, "rtsp://admin:hush@"+camera.Address+"/"))
	shown := r.awaitTrouble("wrong user name or password")
	r.change("PATCH", "cameras/"+shown.ID, object{"name": "Door"})
	time.Sleep(firstRetry + time.Second)
	if shown := r.camera(); camera.Logins() != 1 || shown.State != offline {
		t.Errorf("it was tried %d times, and is %+v", camera.Logins(), shown)
	}
	r.change("POST", "cameras/"+shown.ID+"/retry", nil)
	r.await("one more try", func() bool { return camera.Logins() == 2 })
}

func TestACameraIsTriedThenAddedThenMended(t *testing.T) {
	t.Parallel()
	camera := startMock(t, mockcamera.Config{Protocol: mockcamera.RTSP, Quirks: []string{"digest-qop"}})
	r := launch(t, optionsFor(t))
	typed := object{"source": strings.Replace(camera.URL(), "rtsp", "RTSP", 1)}
	if tried := ask[trialResult](r, "POST", "tests/camera", typed); !strings.Contains(tried.Trouble, "needs a user") {
		t.Errorf("with no login, the trial gives %q", tried.Trouble)
	}
	r.change("POST", "cameras", typed)
	r.refused("POST", "cameras", typed, http.StatusBadRequest, "added already")
	id := r.awaitTrouble("needs a user name and password").ID
	r.draw(id, "zone", "hall", wholePicture)

	login := object{"user": mockcamera.User, "password": mockcamera.Password}
	trial := object{"camera": id, "user": mockcamera.User, "password": mockcamera.Password}
	tried := ask[trialResult](r, "POST", "tests/camera", trial)
	if size := decodeJPEG(t, tried.Picture).Bounds().Size(); size != image.Pt(160, 120) {
		t.Errorf("the picture is %v", size)
	}
	r.change("PATCH", "cameras/"+id, login)
	r.awaitState(live)
	_, shown := r.call("GET", "cameras", nil)
	if c := r.camera(); c.Trouble != "" || len(c.Zones) != 1 || !c.HasPassword || strings.Contains(shown, "hunter") {
		t.Errorf("it is then %s", shown)
	}

	r.change("PATCH", "cameras/"+id, object{"paused": true})
	if c := r.camera(); c.State != paused {
		t.Errorf("it is %s", c.State)
	}
	r.change("PATCH", "cameras/"+id, object{"paused": false, "max_rate": 2})
	r.await("the new rate", func() bool { return r.camera().State == live && r.camera().Rate < 4 })
	for words, patch := range map[string]object{
		"rate": {"max_rate": -1}, "no class": {"classes": []string{"preson"}}, "name": {"name": " "},
		"unknown field": {"colour": 1}, "paused cannot be this string": {"paused": "yes"}, "days": {"keep_days": -1},
	} {
		r.refused("PATCH", "cameras/"+id, patch, http.StatusBadRequest, words)
	}
}

func TestACameraThatLeavesShowsItsPresentTrouble(t *testing.T) {
	t.Parallel()
	server := testenv.StartMediaMTX(t, street(t, "2"))
	r := launch(t, optionsFor(t, server.SecureURL))
	c := r.awaitTrouble("certificate is not trusted")
	if c.Certificate != server.Fingerprint {
		t.Fatalf("it offers to trust %q", c.Certificate)
	}
	r.change("PATCH", "cameras/"+c.ID, object{"fingerprint": c.Certificate})
	r.draw(c.ID, "zone", "street", wholePicture)
	r.await("someone inside", func() bool { return r.camera().Counts["street"]["inside"] > 0 })

	server.Stop()
	if c := r.awaitTrouble("connection refused"); c.State != offline || c.Counts["street"]["inside"] != 0 {
		t.Errorf("it is %+v", c)
	}
	back := time.Now()
	server.Start()
	r.await("it to be back", func() bool {
		c = r.camera()
		return c.State == live
	})
	if c.Trouble != "" {
		t.Errorf("it is live, and says %q", c.Trouble)
	}
	r.awaitClip("from=" + back.Format(time.RFC3339Nano))
	for _, e := range get[event](r, "events?limit=1000") {
		if e.ClipState != clipReady && e.ClipState != clipRecording {
			t.Errorf("there is no clip of %+v", e)
		}
	}
}

func TestAWebcamThatIsNotThereSaysSo(t *testing.T) {
	t.Parallel()
	launch(t, optionsFor(t, "/dev/video987")).awaitTrouble("/dev/video987")
}

func TestCamerasAreFoundByONVIF(t *testing.T) {
	t.Parallel()
	camera := (&onviftest.Camera{Auth: "digest"}).Start(t)
	r := launch(t, optionsFor(t))
	probed := onviftest.Respond(t, onviftest.Match("Front%20door", camera.URL))
	found := ask[[]foundCamera](r, "POST", "discovery", object{"address": probed})
	if len(found) != 1 || found[0].Name != "Front door" || !found[0].NeedsLogin {
		t.Fatalf("it finds %+v", found)
	}
	login := object{"address": found[0].Service, "user": onviftest.User, "password": onviftest.Password}
	found = ask[[]foundCamera](r, "POST", "discovery", login)
	if len(found[0].Streams) != 2 || !strings.HasPrefix(found[0].Streams[0].Source, "rtsp://") {
		t.Errorf("with the login, it finds %+v", found)
	}
	r.refused("POST", "discovery", object{"address": "ftp://127.0.0.1"}, http.StatusBadRequest, "")
}

func TestTheDemoIsAddedOnlyOnce(t *testing.T) {
	t.Parallel()
	o := optionsFor(t)
	o.firstName, o.firstSource = "Demo", source(street(t, "1"))
	r := launch(t, o)
	r.change("DELETE", "cameras/"+r.camera().ID, nil)
	r.stop()
	if cameras := get[status](launch(t, o), "cameras"); len(cameras) != 0 {
		t.Errorf("after a restart there is %+v", cameras)
	}
}

func TestTheCommandLineAddsACameraOnce(t *testing.T) {
	t.Parallel()
	camera := startMock(t, mockcamera.Config{Protocol: mockcamera.RTSP, Quirks: []string{"digest-qop"}})
	wrong := strings.Replace(camera.URLWithLogin(), mockcamera.Password, "wrong", 1)
	o := optionsFor(t, wrong)
	r := launch(t, o)
	r.awaitTrouble("password")
	r.stop()

	o.sources = []string{camera.URLWithLogin()}
	r = launch(t, o)
	r.awaitState(live)
	if cameras := get[status](r, "cameras"); len(cameras) != 1 {
		t.Errorf("there are %d", len(cameras))
	}

	// The same argument again undoes nothing that the page has changed.
	r.change("PATCH", "cameras/"+r.camera().ID, object{"source": silentCamera(t)})
	r.stop()
	if cameras := get[status](launch(t, o), "cameras"); len(cameras) != 1 || cameras[0].HasPassword {
		t.Errorf("the cameras are %+v", cameras)
	}
}

func TestTwoChannelsOfOneRecorderLookDifferent(t *testing.T) {
	t.Parallel()
	host := fmt.Sprint("rtsp://127.0.0.1:", testenv.FreePort(t))
	var names []string
	channel := host + "/Streaming/Channels/"
	r := launch(t, optionsFor(t, channel+"101", channel+"201", host+"/a1b2c3", host+"/d4e5f6"))
	for _, c := range get[status](r, "cameras") {
		names = append(names, strings.TrimPrefix(c.Name, host))
	}
	if !slices.Equal(names, []string{"/Streaming/Channels/101", "/Streaming/Channels/201", "", " (2)"}) {
		t.Errorf("they are called %q", names)
	}
}

func TestARemovedCamerasFilesAreGone(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, street(t, "1"))
	r := launch(t, o)
	id := r.awaitClip("").Camera
	r.change("DELETE", "cameras/"+id, nil)
	r.refused("DELETE", "cameras/"+id, nil, http.StatusNotFound, "no such camera")
	_, err := os.Stat(filepath.Join(o.data, "cameras", id))
	if err == nil || len(get[event](r, "events?limit=1"))+len(get[status](r, "cameras")) > 0 {
		t.Error("something is left")
	}
}

func TestAnyNameGivesANameForAlerts(t *testing.T) {
	for name, want := range map[string]string{
		"Front door": "front-door", "🅿️ Car park ☀️": "car-park", "1️⃣ दरवाज़ा": "1-दरवाज़ा", "+/#": "camera",
	} {
		if got := store.NewCamera(name, nil).AlertName; got != want {
			t.Errorf("%s gives %+q", name, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		c := store.NewCamera(rapid.String().Draw(t, "name"), nil)
		if second := store.NewCamera(c.Name, []store.Camera{c}); !alertNamePattern.MatchString(second.AlertName) {
			t.Fatalf("it gives %+q", second.AlertName)
		}
	})
}

func TestATrialSaysAtOnceWhyItFails(t *testing.T) {
	t.Parallel()
	nobody := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	tried := ask[trialResult](launch(t, optionsFor(t)), "POST", "tests/camera", object{"source": "rtsp://" + nobody})
	if tried.Trouble != nobody+": connection refused" {
		t.Errorf("it says %q", tried.Trouble)
	}
}

func TestARemovalThatAKillHasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	o := optionsFor(t)
	marked := filepath.Join(o.data, "cameras", "a"+removedSuffix, "clips", "clip.mp4")
	unknown := filepath.Join(o.data, "cameras", "b", "clips", "clip.mp4") // as after a database has been moved away
	must(t, errors.Join(writePrivately(marked, nil), writePrivately(unknown, nil)))
	launch(t, o)
	left, _ := filepath.Glob(filepath.Join(o.data, "cameras", "*", "clips", "*"))
	if !slices.Equal(left, []string{unknown}) {
		t.Errorf("%q are left", left)
	}
}

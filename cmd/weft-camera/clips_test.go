package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/test/mockcamera"
)

// pictureAt stops the camera, so that an event's clip is whole, and returns the frame at its moment.
func (r running) pictureAt(t *testing.T, e event) image.Image {
	t.Helper()
	r.change("PATCH", "cameras/"+e.Camera, object{"paused": true})
	_, clip := r.call("GET", "events/"+e.ID+"/clip", nil)
	if !strings.Contains(clip, "avc1") {
		t.Fatalf("the clip is no H.264, but %.40q", clip)
	}
	path := filepath.Join(t.TempDir(), "clip.mp4")
	must(t, os.WriteFile(path, []byte(clip), 0o600))
	from := fmt.Sprintf("trim=start=%.3f", e.ClipAt-0.002)
	coded := ffmpeg(t, "-i", path, "-copyts", "-vf", from, "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")
	picture, err := png.Decode(bytes.NewReader(coded))
	must(t, err)
	return picture
}

func TestEveryKindOfVideoHasClipsThatShowTheEvent(t *testing.T) {
	t.Parallel()
	h264 := street(t, "3")
	for name, options := range map[string]string{
		"h264.mp4":     "-c copy",
		"h265.mp4":     "-c:v libx265 -preset ultrafast -x265-params log-level=none",
		"mjpeg.mkv":    "-c:v mjpeg -q:v 3 -s 641x361",
		"a-webcam.avi": "-c:v rawvideo -pix_fmt yuyv422",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			ffmpeg(t, append(append([]string{"-i", h264}, strings.Fields(options)...), path)...)
			o := optionsFor(t, path)
			r := launch(t, o)
			r.change("PATCH", "cameras/"+r.camera().ID, object{"encode": name == "h265.mp4"})
			r.draw(r.camera().ID, "line", "door", acrossStreet)
			e := r.awaitClip("type=cross")
			if e.ClipState != clipRecording && e.ClipState != clipReady || len(e.Points) != 2 {
				t.Errorf("the event is %+v", e)
			}
			detector := vision.Detector{Infer: vision.Infer{Model: o.model}, NMS: vision.NMS{Threshold: new(0.3)}}
			found, err := detector.Detect(t.Context(), r.pictureAt(t, e))
			must(t, err)
			for _, d := range found {
				if off := d.Box.X + d.Box.Width/2 - e.Box.X - e.Box.Width/2; max(off, -off) < e.Box.Width/4 {
					return
				}
			}
			t.Errorf("at %v s nobody is at %v, of %v", e.ClipAt, e.Box, found)
		})
	}
}

func brightnessAt(picture image.Image, x, y float64) uint8 {
	size := picture.Bounds().Size()
	return color.GrayModel.Convert(picture.At(int(x*float64(size.X)), int(y*float64(size.Y)))).(color.Gray).Y
}

func TestAMaskHidesItsPartEverywhere(t *testing.T) {
	t.Parallel()
	r := launch(t, optionsFor(t, street(t, "3")))
	id := r.camera().ID
	r.draw(id, "mask", "window", [][2]float64{{0, 0}, {0.5, 0}, {0.5, 1}, {0, 1}})
	r.draw(id, "zone", "street", wholePicture)
	e := r.awaitClip("type=enter")
	for what, picture := range map[string]image.Image{
		"trial": decodeJPEG(t, ask[trialResult](r, "POST", "tests/camera", object{"camera": id}).Picture),
		"clip":  r.pictureAt(t, e),
	} {
		masked, bare := brightnessAt(picture, 0.25, 0.9), brightnessAt(picture, 0.75, 0.9)
		if masked > 10 || bare < 30 {
			t.Errorf("the %s has a brightness of %d under the mask, and %d beside it", what, masked, bare)
		}
	}
	for _, e := range get[event](r, "events?limit=100&type=enter") {
		if e.Box.X+e.Box.Width < float32(e.Width)/2 {
			t.Errorf("someone was seen under the mask, at %v", e.Box)
		}
	}
}

// folderOfTenDays has two paused cameras. Each has an event a day, with a thumbnail and a clip of 1,000 bytes.
func folderOfTenDays(t *testing.T) (o options, cameras []store.Camera) {
	t.Helper()
	o = optionsFor(t)
	s, err := store.Open(o.data)
	must(t, err)
	defer s.Close()
	for _, name := range []string{"Front: door", "Yard"} {
		c := store.NewCamera(name, cameras)
		c.Source, c.Paused = silentCamera(t), true
		cameras = append(cameras, c)
		must(t, s.SaveCamera(c))
		for day := range 10 {
			e := store.Event{ID: store.NewID(), Camera: c.ID, Time: time.Now().AddDate(0, 0, -day).Add(-time.Hour)}
			e.Clip = e.Time.Format("2006-01-02_15-04-05") + ".mp4"
			s.AddEvents(e)
			for _, file := range []string{s.ThumbnailFile(e), filepath.Join(s.ClipFolder(c.ID), e.Clip)} {
				must(t, writePrivately(file, make([]byte, 1000)))
				must(t, os.Chtimes(file, e.Time, e.Time))
			}
		}
	}
	must(t, s.Flush())
	return o, cameras
}

func TestBudgetsAndAgesApplyAtOnce(t *testing.T) {
	t.Parallel()
	o, cameras := folderOfTenDays(t)
	r := launch(t, o)
	states := func(c store.Camera) (all string) {
		for _, e := range get[event](r, "events?limit=100&camera="+c.ID) {
			all += e.ClipState[:1]
		}
		return all
	}
	newest := get[event](r, "events?limit=1&camera="+cameras[0].ID)[0]
	_, _, header := r.request("GET", "events/"+newest.ID+"/clip?tz=UTC", nil)
	name := newest.Time.UTC().Format(`inline; filename="Front_ door 2006-01-02 15-04-05`) + `.mp4"`
	if got := header.Get("Content-Disposition"); got != name {
		t.Errorf("the clip is named by %s", got)
	}

	for _, budget := range []string{"10", "10B", "0.5", "1,5 GB", "-1GB", "lots", "99999999EB"} {
		r.refused("PATCH", "settings", object{"clip_budget": budget}, http.StatusBadRequest, "such as")
	}
	r.change("PATCH", "settings", object{"clip_budget": "4.5kB"})
	if got := states(cameras[0]) + " " + states(cameras[1]); got != "rrrrdddddd rrrrdddddd" {
		t.Errorf("the clips are %s", got)
	}
	r.change("PATCH", "cameras/"+cameras[1].ID, object{"keep_days": 0})
	r.change("PATCH", "settings", object{"keep_days": 2})
	r.await("old events to go", func() bool { return states(cameras[0]) == "rr" })
	thumbnails, _ := filepath.Glob(filepath.Join(o.data, "cameras", "*", "*.jpg"))
	if got := states(cameras[1]); got != "rrrrdddddd" || len(thumbnails) != 12 {
		t.Errorf("the camera that keeps all has %s, and there are %d thumbnails", got, len(thumbnails))
	}
	r.stop()

	o.clipBytes = new(int64(10e9))
	r = launch(t, o)
	r.refused("PATCH", "settings", object{"clip_budget": "1GB"}, http.StatusBadRequest, "--clip-bytes")
	r.change("PATCH", "settings", object{"keep_days": 3})
	r.stop()
	o.clipBytes = nil
	if shown := getOne[shownSettings](launch(t, o), "settings"); shown.ClipBudget != "4.5 kB" || shown.KeepDays != 3 {
		t.Errorf("the settings are %+v", shown)
	}
}

func TestABusyCameraKeepsToANewBudget(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, street(t, "2"))
	r := launch(t, o)
	r.draw(r.camera().ID, "zone", "street", wholePicture)
	first := r.awaitClip("type=enter")
	r.change("PATCH", "settings", object{"clip_budget": "300kB"})
	r.await("its first clip to make room", func() bool {
		return getOne[event](r, "events/"+first.ID).ClipState == clipDeleted
	})
}

func TestAChangeThatCannotBeSavedDeletesNothing(t *testing.T) {
	t.Parallel()
	o, cameras := folderOfTenDays(t)
	r := launch(t, o)
	db, err := sql.Open("sqlite", filepath.Join(o.data, "camera.db"))
	must(t, err)
	defer db.Close()
	const refusal = " BEGIN SELECT RAISE(ABORT, 'broken'); END;"
	_, err = db.Exec("PRAGMA busy_timeout = 5000; CREATE TRIGGER a BEFORE INSERT ON settings" + refusal +
		"CREATE TRIGGER b BEFORE DELETE ON events" + refusal)
	must(t, err)
	r.refused("PATCH", "settings", object{"clip_budget": "1kB"}, http.StatusInternalServerError, "broken")
	r.refused("DELETE", "cameras/"+cameras[0].ID, nil, http.StatusInternalServerError, "broken")
	if clips, _ := filepath.Glob(filepath.Join(o.data, "cameras", "*", "clips", "*")); len(clips) != 20 {
		t.Errorf("%d clips are left", len(clips))
	}
}

func TestAMotionJPEGCameraIsEncodedThroughAnOutage(t *testing.T) {
	t.Parallel()
	camera := startMock(t, mockcamera.Config{Protocol: mockcamera.MJPEG})
	o := optionsFor(t, camera.URL())
	r := launch(t, o)
	r.draw(r.camera().ID, "zone", "hall", wholePicture)
	r.awaitState(live)
	camera.Die()
	r.awaitState(offline)
	camera.Return()
	r.awaitState(live)
	if c := r.camera(); c.Notice != "" || c.Trouble != "" {
		t.Errorf("it is %+v", c)
	}
	time.Sleep(time.Second) // for a frame from before the outage to pass, and one from after it
	r.stop()
	if total := launch(t, o).recently("shape=hall").Total; total.Missed < 5 {
		t.Errorf("the outage is no gap: %+v", total)
	}
}

func TestWithNoEncoderAWebcamSaysThatItHasNoClips(t *testing.T) {
	t.Parallel()
	webcam := filepath.Join(t.TempDir(), "webcam.avi")
	ffmpeg(t, "-i", street(t, "1"), "-c:v", "rawvideo", "-pix_fmt", "yuyv422", webcam)
	nowhere := t.TempDir()
	r := spawn(t, optionsFor(t, webcam),
		"env", "GST_PLUGIN_SYSTEM_PATH_1_0="+nowhere, "GST_REGISTRY_1_0="+filepath.Join(nowhere, "registry"))
	r.await("an event", func() bool { return len(get[event](r, "events?limit=1")) > 0 })
	if e := get[event](r, "events?limit=1")[0]; e.ClipState != clipImpossible || r.camera().Notice == "" {
		t.Errorf("the event is %+v, of %+v", e, r.camera())
	}
}

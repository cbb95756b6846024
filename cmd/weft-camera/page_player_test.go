//go:build !race

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// launchWithClip starts the app with one event, whose portrait clip is black but for a white object in its box.
func launchWithClip(t *testing.T, encoding ...string) (r running, eventID string) {
	t.Helper()
	o := optionsFor(t)
	c, _ := rtpCamera(t, "Hall")
	e := store.Event{ID: store.NewID(), Camera: c.ID, Time: time.Now(), Width: 360, Height: 640}
	e.Type, e.Label, e.Box = store.Appear, "person", buffers.Box{X: 200, Y: 380, Width: 100, Height: 160}
	e.Clip, e.ClipAt = "clip.mp4", 1
	fillFolder(t, o.data, c, func(s *store.Store) {
		must(t, os.MkdirAll(s.ClipFolder(c.ID), 0o700))
		scene := []string{"-f", "lavfi", "-i", "color=black:360x640:r=5:d=4,drawbox=200:380:100:160:white:fill"}
		ffmpeg(t, slices.Concat(scene, encoding, []string{filepath.Join(s.ClipFolder(c.ID), e.Clip)})...)
		ffmpeg(t, slices.Concat(scene, []string{"-frames:v", "1", s.ThumbnailFile(e)})...)
		s.AddEvents(e)
	})
	return launch(t, o), e.ID
}

// boxIsOnObject holds if the video is white just inside each side of the box, and black just outside.
const boxIsOnObject = `(() => {
	const video = $(".player video"), outline = $(".player .box .outline");
	if (!outline || video.readyState < 2) return false;
	const box = outline.getBoundingClientRect(), frame = video.getBoundingClientRect();
	const scale = Math.min(frame.width / video.videoWidth, frame.height / video.videoHeight);
	const width = video.videoWidth * scale, height = video.videoHeight * scale;
	const pen = new OffscreenCanvas(innerWidth, innerHeight).getContext("2d");
	pen.drawImage(video, frame.x + (frame.width - width) / 2, frame.y + (frame.height - height) / 2, width, height);
	const isWhite = ([x, y]) => pen.getImageData(x, y, 1, 1).data[0] > 128;
	const x = box.x + box.width / 2, y = box.y + box.height / 2;
	const sides = (gap) => [[box.left - gap, y], [box.right + gap, y], [x, box.top - gap], [x, box.bottom + gap]];
	return sides(-4).every(isWhite) && !sides(4).some(isWhite);
})()`

func TestAClipLoadsAgainAfterAFailureWithItsBoxOnTheObject(t *testing.T) {
	r, id := launchWithClip(t, "-c:v", "libx264")
	link, clip := startSlowLink(r), "/api/events/"+id+"/clip"
	link.lose(clip)
	v := onDesktop(t, link.url+"/?event="+id)
	v.reads(".player .trouble", "could not be loaded")
	link.lose("")
	v.click("button.play")
	v.sees(`$(".player video").currentTime > 0 && !$(".player .trouble")`)
	v.click(".moment")
	v.sees(boxIsOnObject)

	v.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile))
	v.sees("innerWidth === 360 && " + boxIsOnObject)
}

func TestAClipThatTheBrowserCannotPlayLeadsToTheSettingThatHelps(t *testing.T) {
	r, id := launchWithClip(t, "-c:v", "libx265", "-x265-params", "log-level=none")
	v := onDesktop(t, r.url+"/?event="+id) // without a GPU, Chromium has no H.265
	v.reads(".player .trouble", "This browser cannot play the clip")
	v.sees(`$(".player img").naturalWidth > 0`)
	v.finds(".player :is(.overlay, button.play, .moment)", 0)
	v.finds("a.download", 1)
	v.screenshot("h265")

	v.click(".failure a")
	v.click(fieldNamed("encode"))
	v.click(".camera-settings [type=submit]")
	r.await("the setting", func() bool { return firstSaved(r).Encode })
}

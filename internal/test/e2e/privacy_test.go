//go:build linux && cgo

package e2e

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

func TestLinesThatWouldLeakOrGiveNothingAreRefused(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	d.write("plain.json", strings.Replace(coloursCard, `"labels": ["red", "green", "blue"],`, "", 1))
	d.write("shop.json", `{"zones": [{"name": "till", "points": [[0, 0], [1, 0], [1, 1]]}],
		"lines": [{"name": "gate", "source": "yard", "points": [[0, 0], [1, 1]]}]}`)
	d.write("yard.json", `{"zones": [{"name": "till", "source": "yard", "points": [[0, 0], [1, 0], [1, 1]]}]}`)
	const (
		decode = "filesrc location=clip.mp4 ! decodebin"
		model  = decode + " ! preprocess ! infer model=colours.onnx"
		det    = model + " ! nms"
		shop   = det + " ! track ! zones config=shop.json"
		flip   = " ! videoflip method=horizontal-flip"
	)
	for _, c := range [][]string{
		{det + " ! redact ! clipsink", "clipsink0", "what redact0 has changed", "x264enc"},
		{"--explain " + det + " ! redact ! queue ! overlay ! clipsink", "what redact0 has changed"},
		{decode + " ! videocrop top=20 ! preprocess ! infer model=colours.onnx ! nms ! clipsink",
			"what videocrop0 has"},
		{det + flip + " ! redact ! fakesink", "redact0", "before videoflip0 do not fit"},
		{det + " ! videobalance ! videocrop left=40 ! jsonsink", "jsonsink0", "videocrop0"},
		{det + flip + " ! x264enc ! decodebin ! track ! fakesink", "track0", "videoflip0"},
		{det + flip + " ! preprocess ! infer model=colours.onnx ! nms ! redact ! fakesink", "redact0", "videoflip0"},
		{"filesrc name=large location=clip.mp4 ! decodebin ! videocrop top=8 ! fakesink " +
			det + " ! clipsink from=large", "videocrop0"},
		{"videotestsrc ! preprocess ! infer model=colours.onnx ! nms ! clipsink ! jsonsink", "only raw frames"},
		{decode + " ! redact ! fakesink", "redact0", "no detector"},
		{model + " ! redact ! fakesink", "redact0", "no detector"},
		{"funnel name=f ! redact ! fakesink " + det + " ! f. videotestsrc ! f.", "redact0", "no detector"},
		{decode + " ! redact masks=shop.json classes=red ! fakesink", "redact0", "no detector"},
		{det + " classes=green ! redact classes=red ! fakesink", `redact0 is to cover "red", which nms0 leaves out`},
		{det + " classes=green ! redact classes=green,red ! fakesink", `redact0 is to cover "red"`},
		{model + " card=plain.json ! nms ! redact classes=red ! fakesink", "redact0", "no such label"},
		{decode + " ! redact masks=yard.json ! fakesink", "redact0", "no shape applies"},
		{det + " ! zones config=shop.json ! jsonsink", "zones0", "neither track nor jsonsrc"},
		{det + " ! track ! zones config=yard.json ! jsonsink", "zones0", `such as "yard"`, "filesrc0"},
		{det + " ! track ! mqttsink url=mqtt://127.0.0.1:1 publish=counts", "mqttsink0", "no zones"},
		{det + " ! mqttsink url=mqtt://127.0.0.1:1 publish=events", "mqttsink0", "needs events"},
		{shop + " ! clipsink on=enter:Till", `did you mean "till"?`},
		{shop + " ! clipsink on=cross:till", `no line named "till"`},
		{shop + " ! clipsink on=cross:gate", `no line named "gate"`},
		{det + " ! track ! clipsink on=red,enter", "clipsink0", "no zones"},
		{decode + " ! clipsink", "clipsink0", "no detector"},
	} {
		if p := d.command("pipe-launch "+c[0]).exits(2, c[1:]...); p.stdout.String() != "" {
			t.Errorf("%s gave results before it was refused", c[0])
		}
	}
	if clips, _ := filepath.Glob(d.path("clips/*")); clips != nil {
		t.Errorf("there are clips: %v", clips)
	}

	// Their nearest neighbours are sound.
	d.write("ignore.json", `{"zones": [{"ignore": true, "points": [[0, 0], [1, 0], [1, 1]]}]}`)
	d.command("pipe-launch " + det + " ! jsonsink location=r.jsonl").exits(0)
	for _, line := range []string{
		det + " ! overlay" + flip + " ! fakesink",
		det + " ! videobalance saturation=0 ! redact ! fakesink",
		det + " ! tee name=t ! redact ! fakesink t. ! clipsink",
		det + " ! zones config=ignore.json ! track ! fakesink",
		shop + " ! clipsink on=enter:till",
		"jsonsrc location=r.jsonl ! zones config=yard.json ! fakesink",
		decode + flip + " ! preprocess ! infer model=colours.onnx ! nms ! redact classes=red ! fakesink",
	} {
		d.command("pipe-launch " + line).exits(0)
	}
}

func TestRedactFailsClosedInAnotherProcess(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	const det = " ! preprocess ! infer model=colours.onnx ! nms"
	for i, c := range []struct {
		writer, want string
		code         int
	}{
		{det, "30 frames", 0},
		{"", "no detector has looked", 2},
		{det + " ! videoflip method=horizontal-flip", "no detector has looked", 2},
		{det + " classes=green", `to cover "red"`, 2},
	} {
		socket := fmt.Sprint(" socket-path=s", i)
		writer := d.command("pipe-launch filesrc location=clip.mp4 ! decodebin" + c.writer + " ! shmsink" + socket).
			start()
		d.command("pipe-launch shmsrc timeout=1m"+socket+" ! redact classes=red ! fakesink").exits(c.code, c.want)
		writer.exits(0)
	}
}

// TestRedactCoversWhatOtherElementsSkip compares each line's frames with those of the plain line.
func TestRedactCoversWhatOtherElementsSkip(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	// Noise on black turns to noise on red, which the detector finds, at the third frame.
	d.tool("ffmpeg", "-v error -filter_complex color=black:s=64x48:r=10:d=0.2[a];color=red:s=64x48:r=10:d=1[b];"+
		"[a][b]concat,noise=c0s=12:c0f=t -c:v libx264 -qp 0 -pix_fmt yuv420p clip.mp4")
	d.write("all.json", `{"zones": [{"ignore": true, "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}]}`)
	frames := func(before, after string) string {
		line := "filesrc location=clip.mp4 ! decodebin" + before + " ! preprocess ! infer model=colours.onnx" + after
		return d.command("pipe-launch " + line + " ! filesink location=-").exits(0).stdout.String()
	}
	want := frames("", " ! nms ! redact")
	if want == frames("", " ! nms") {
		t.Fatal("nothing is covered")
	}
	for _, c := range [][2]string{
		{"", " inference-interval=10 ! nms ! redact"},
		{" ! motiongate threshold=255", " ! nms ! redact"},
		{"", " ! nms ! track ! zones config=all.json ! redact"},
	} {
		if frames(c[0], c[1]) != want {
			t.Errorf("%q covers something else", c)
		}
	}
}

func TestRecipeForAFixedMask(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i color=white:s=320x200:r=10:d=0.5"+quickH264+"garden.mp4")
	d.recipe("A window masked").exits(0)
	frame := d.frameOf("-i masked.mp4")
	window, rest := image.Rect(228, 24, 300, 76), image.Rect(0, 0, 216, 200)
	if difference(frame, image.Black, window) > 2 || difference(frame, image.White, rest) > 2 {
		t.Error("the window is not black, or the rest is not as it was")
	}
}

func TestRecipeForRedactedClips(t *testing.T) {
	d := newDesk(t)
	p := d.recipe("Clips with people hidden", "rtsp://camera.local/stream", d.startCamera()).start()
	var clips []string
	p.until("recorded a clip", func() bool {
		clips, _ = filepath.Glob(d.path("clips/*.mp4"))
		return len(clips) > 0
	})
	p.until("recorded some frames", func() bool { return len(d.read("clips/"+filepath.Base(clips[0]))) > 10_000 })
	p.signal(os.Interrupt).exits(0)

	faces := func(file string) int {
		model := testenv.Shared(t, "models/yunet_n_dynamic.onnx")
		line := "pipe-launch filesrc location=" + file + " ! decodebin ! preprocess ! infer model=" + model
		return strings.Count(d.command(line+" ! nms threshold=0.7 ! jsonsink").exits(0).stdout.String(), `"label"`)
	}
	if before, after := faces("walk.mp4"), faces(clips[0]); before == 0 || after != 0 {
		t.Errorf("%d faces became %d, want some and none", before, after)
	}
}

// TestRecipeLeavesNoHeadBare goes by the boxes of MOTChallenge's labellers, and takes the top seventh of each for the
// head.
func TestRecipeLeavesNoHeadBare(t *testing.T) {
	const frames, width, height = 200, 768, 576
	d := newDesk(t)
	d.tool("ffmpeg", fmt.Sprint("-v error -i ", testenv.DemoClip(t), " -frames:v ", frames, " -c copy street.avi"))
	const decode = "pipe-launch filesrc location=street.avi ! decodebin"
	before := d.command(decode + " ! filesink location=-").exits(0).stdout.String()
	_, hiding, _ := strings.Cut(strings.Join(d.recipe("Clips with people hidden").Args, " "), "! decodebin ")
	hiding, _, _ = strings.Cut(hiding, "x264enc")
	after := d.command(decode + " " + hiding + " filesink location=-").exits(0).stdout.String()

	labels, err := os.ReadFile(testenv.Shared(t, "media/mot/PETS09-S2L1/gt.txt"))
	d.must(err)
	heads := 0
	for line := range strings.Lines(string(labels)) {
		var frame, person int
		var x, y, w, h float64
		_, err := fmt.Sscanf(line, "%d,%d,%g,%g,%g,%g", &frame, &person, &x, &y, &w, &h)
		d.must(err)
		head := image.Rect(int(x+w/4), int(y), int(x+3*w/4), int(y+h/7)).Intersect(image.Rect(0, 0, width, height))
		if frame > frames || head.Empty() {
			continue
		}
		heads++
		same, area := 0, head.Dx()*head.Dy()
		for i := range area {
			at := (frame-1)*width*height*3/2 + (head.Min.Y+i/head.Dx())*width + head.Min.X + i%head.Dx()
			if before[at] == after[at] {
				same++
			}
		}
		if same > area/2 {
			t.Errorf("in frame %d, %d of the %d pixels of person %d's head are as they were", frame, same, area, person)
		}
	}
	if heads != 1223 {
		t.Errorf("%d heads were looked at", heads)
	}
}

func TestATurnedVideoIsNotMuxedOnItsSide(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.rotate("clip.mp4", "phone.mp4")
	d.command("pipe-launch filesrc location=phone.mp4 ! qtdemux ! mp4mux ! filesink location=out.mp4").
		exits(1, "rotate-90")
}

func TestEventsSurviveAnyRate(t *testing.T) {
	d := newDesk(t)
	d.write("door.json", `{"lines": [{"name": "door", "points": [[0.5, 0], [0.5, 1]]}],
		"zones": [{"name": "hall", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}]}`)
	var walk strings.Builder
	for n := range 200 { // one track goes to and fro
		fmt.Fprintf(&walk, `{"source":"a","frame":%d,"pts":%g,"width":100,"height":100,"detections":`+
			`[{"label":"p","track":1,"box":{"x":%d,"y":20,"width":10,"height":30}}]}`+"\n",
			n, float64(n)/10, 20+n/3%2*50)
	}
	d.write("walk.jsonl", walk.String())
	events := func(line string) (all string) {
		for result := range strings.Lines(d.command("pipe-launch " + line + " ! jsonsink").exits(0).stdout.String()) {
			if _, list, has := strings.Cut(result, `"events":[`); has {
				list, _, _ = strings.Cut(list, "]")
				all += list + ","
			}
		}
		return all
	}
	const zones = "jsonsrc location=walk.jsonl ! zones config=door.json"
	want := events(zones)
	for _, after := range []string{
		"videorate max-rate=2",
		"videorate max-rate=1/7",
		"queue leaky=downstream max-size-buffers=1",
	} {
		if got := events(zones + " ! " + after); got != want || strings.Count(want, "cross") != 66 {
			t.Errorf("after %s, %d of %d events are left",
				after, strings.Count(got, "type"), strings.Count(want, "type"))
		}
	}

	// They also pass GStreamer, a codec with B-frames, and another process.
	d.writeClip()
	d.writeDetector()
	d.write("all.json", `{"zones": [{"name": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}]}`)
	const colours = "filesrc location=clip.mp4 ! decodebin ! preprocess ! infer model=colours.onnx ! nms ! " +
		"track min-hits=1 max-age=1 ! zones config=all.json"
	want = events(colours)
	for _, after := range []string{
		"x264enc bframes=3 ! decodebin",
		"x264enc bframes=3 ! decodebin ! videorate max-rate=1",
		"overlay ! videorate max-rate=1 ! videobalance",
		"gst:identity drop-probability=0.9",
		"gst:videorate ! video/x-raw,framerate=7/1",
		"gst:videorate ! video/x-raw,framerate=70/1",
	} {
		if got := events(colours + " ! " + after); got != want || strings.Count(want, "type") != 6 {
			t.Errorf("after %s, the events are\n%s\nwant\n%s", after, got, want)
		}
	}
	writer := d.command("pipe-launch " + colours + " ! shmsink socket-path=s max-wait=0 max-buffers=1").start()
	if got := events("shmsrc socket-path=s timeout=1m ! identity sync=true"); got != want {
		t.Errorf("in another process, the events are\n%s\nwant\n%s", got, want)
	}
	writer.exits(0)
}

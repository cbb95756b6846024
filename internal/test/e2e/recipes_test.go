//go:build linux && cgo

package e2e

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
)

// recipe returns the command under a heading of the page, with pairs of words replaced, and saves any file that it
// shows.
func (d desk) recipe(heading string, replacements ...string) *process {
	d.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "recipes.md"))
	d.must(err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	if file := regexp.MustCompile("(?s)as `(.+?)`.*```json\n(.*?)```").FindStringSubmatch(section); file != nil {
		d.write(file[1], file[2])
	}
	line := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(section)
	if line == nil {
		d.Fatalf("there is no command under %q", heading)
	}
	for name, file := range map[string]string{
		"ultraface":                "ultraface_rfb320.onnx",
		"mobilenet_v2_int8.tflite": "mobilenet_v2_int8.tflite",
	} {
		replacements = append(replacements, "model="+name, "model="+testenv.Shared(d, "models/"+file))
	}
	d.cacheYOLOXNano()
	return d.command(strings.NewReplacer(append(replacements, "\\\n", " ")...).Replace(line[1]))
}

// cacheYOLOXNano puts that model in the desk's cache, as if it had been fetched.
func (d desk) cacheYOLOXNano() {
	d.Helper()
	model, err := os.ReadFile(testenv.Shared(d, "zoo/yolox_nano_megvii.onnx"))
	d.must(err)
	d.write("cache/models/yolox-nano.onnx", string(model))
}

// film writes a clip from a shared photo, by FFmpeg's arguments.
func (d desk) film(photo, args string) {
	d.Helper()
	d.must(os.Symlink(testenv.Shared(d, "media/images/"+photo), d.path(photo)))
	d.tool("ffmpeg", "-v error -loop 1 -r 10 -i "+photo+" "+args)
}

const quickH264 = " -c:v libx264 -preset ultrafast -g 5 -pix_fmt yuv420p "

// startCamera shows, over and over, a person who crosses the picture from left to right on black.
func (d desk) startCamera() (url string) {
	d.Helper()
	d.film("astronaut.png", "-vf scale=160:160,pad=480:200:160:20,crop=320:200:160-n*8:0 -t 2"+quickH264+"walk.mp4")
	return testenv.StartMediaMTX(d, d.path("walk.mp4")).URL
}

// frameOf returns the first frame of a file or stream, as a player shows it, or black if there is none.
func (d desk) frameOf(input string) image.Image {
	d.Helper()
	ctx, cancel := context.WithTimeout(d.Context(), hangTime)
	defer cancel()
	args := strings.Fields("-analyzeduration 1 -fpsprobesize 0 " + input + " -frames:v 1 -c:v png -f image2pipe -")
	player := exec.CommandContext(ctx, testenv.Tool(d, "ffmpeg"), args...)
	player.Dir = d.folder
	data, _ := player.Output() // a viewer is cut off when the publisher changes
	frame, err := png.Decode(strings.NewReader(string(data)))
	if err != nil {
		return image.Black
	}
	return frame
}

func TestRecipeForADoorCount(t *testing.T) {
	d := newDesk(t)
	broker := testenv.StartMosquitto(t, "", "").Address
	var counts transcript
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("tcp://" + broker))
	await := func(token mqtt.Token) {
		if !token.WaitTimeout(hangTime) || token.Error() != nil {
			t.Fatal("the broker does not answer: ", token.Error())
		}
	}
	await(client.Connect())
	defer client.Disconnect(0)
	record := func(_ mqtt.Client, m mqtt.Message) { _, _ = counts.Write(m.Payload()) }
	await(client.Subscribe("weft/hall/counts", 1, record))

	p := d.recipe("A door count", "rtsp://camera.local/stream", d.startCamera(), "broker.local", broker).start()
	p.untilWritten(&counts, `{"door":{"left":1,"right":0}}`).signal(os.Interrupt).exits(0)
}

func TestRecipeForHiddenFaces(t *testing.T) {
	d := newDesk(t)
	d.film("astronaut.png",
		"-f lavfi -i sine -vf crop=256:320:96:0,transpose=cclock -t 1"+quickH264+"-c:a aac sideways.mp4")
	d.rotate("sideways.mp4", "phone.mp4")
	d.recipe("Faces hidden").exits(0)

	faces := func(file string) (count int) {
		p := d.command("pipe-launch filesrc location="+file+" ! decodebin ! preprocess ! infer",
			"model="+testenv.Shared(t, "models/yunet_n_dynamic.onnx"), "! nms threshold=0.7 ! jsonsink")
		results := d.results(p.exits(0).stdout.String())
		for _, r := range results {
			count += len(r.Detections)
			if len(results) != 10 || r.Width != 256 || r.Height != 320 {
				t.Fatalf("%s has %d frames of %dx%d, want 10 of 256x320", file, len(results), r.Width, r.Height)
			}
		}
		return count
	}
	if before, after := faces("phone.mp4"), faces("hidden.mp4"); before != 10 || after != 0 {
		t.Errorf("%d faces became %d, want 10 and 0", before, after)
	}
	before, after := d.frameOf("-i phone.mp4"), d.frameOf("-i hidden.mp4")
	if suit := image.Rect(0, 240, 256, 320); difference(before, after, suit) > 10 || after == image.Black {
		t.Error("the picture below the face has changed, or is not upright")
	}
	d.tool("ffmpeg", "-v error -i phone.mp4 -i hidden.mp4 -map 0:a -c copy before.aac -map 1:a -c copy after.aac")
	if d.read("before.aac") != d.read("after.aac") {
		t.Error("the sound has changed")
	}
}

// rotate marks an MP4's first track as to be turned clockwise, as a phone does. FFmpeg's option for that varies by
// version.
func (d desk) rotate(from, to string) {
	const zero, one, minusOne, matrixOffset = "\x00\x00\x00\x00", "\x00\x01\x00\x00", "\xff\xff\x00\x00", 44
	file := []byte(d.read(from))
	copy(file[strings.Index(string(file), "tkhd")+matrixOffset:], zero+one+zero+minusOne+zero)
	d.write(to, string(file))
}

// difference returns the mean one in green, out of 255.
func difference(a, b image.Image, r image.Rectangle) (mean float64) {
	pixels := r.Dx() * r.Dy()
	for i := range pixels {
		x, y := r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx()
		_, first, _, _ := a.At(x, y).RGBA()
		_, second, _, _ := b.At(x, y).RGBA()
		mean += float64(max(first, second)-min(first, second)) / 257 / float64(pixels)
	}
	return mean
}

func TestRecipeForAClassifier(t *testing.T) {
	d := newDesk(t)
	d.film("chelsea.png", "-vf scale=300:200,pad=400:300:50:50 -t 0.6"+quickH264+"pets.mp4")
	results := d.results(d.recipe("A classifier").exits(0).stdout.String())
	if len(results) != 6 {
		t.Fatalf("there are %d results, want 6", len(results))
	}
	found := results[5].Detections
	if len(found) != 1 || len(found[0].Classes) != 1 ||
		!regexp.MustCompile("cat|tabby").MatchString(found[0].Classes[0].Label) {
		t.Errorf("got %+v, want one cat with its breed", found)
	}
}

func TestARecipeFallsBackWhereItsDetectorCannotBeFetched(t *testing.T) {
	d := newDesk(t)
	objects, isCached := models.Cached(models.Default)
	if !isCached {
		testenv.Missing(t, "the default model")
	}
	d.film("chelsea.png", "-vf scale=300:200,pad=400:300:50:50 -t 0.6"+quickH264+"pets.mp4")
	recipe := d.recipe("A classifier")
	d.must(os.Remove(d.path("cache/models/yolox-nano.onnx")))
	d.must(os.Symlink(objects, d.path("cache/models/objects.tflite")))
	recipe.exits(0)
	if log := recipe.stderr.String(); !strings.Contains(log, `using the model "objects", since "yolox-nano" cannot`) {
		t.Errorf("the log is %q", log)
	}
	if found := recipe.stdout.String(); !strings.Contains(found, `"label":"cat"`) {
		t.Errorf("there is no cat in %s", found)
	}
	d.command("pipe-model pull yolox-nano,objects").exits(0).prints(d.path("cache/models/objects.tflite"))
	const line = "pipe-launch videotestsrc num-buffers=1 ! preprocess ! infer %s ! nms ! jsonsink"
	d.command(fmt.Sprintf(line, "model=yolox-nano")).exits(1)
	d.command(fmt.Sprintf(line, "model=yolox-nano,objects card=cache/models/objects.json")).exits(2)
}

func TestRecipeForARestream(t *testing.T) {
	d := newDesk(t)
	camera := d.startCamera()
	server := testenv.StartMediaMTX(t, d.path("walk.mp4")).URL // a new publisher takes the old one's place
	p := d.recipe("The annotated video", "rtsp://camera.local/stream", camera,
		"rtsp://mediamtx.local:8554/annotated", server).start()
	p.until("drew a box", func() bool {
		frame := d.frameOf("-rtsp_transport tcp -i " + server)
		return difference(frame, image.Black, image.Rect(0, 0, 320, 16)) > 5
	})
	p.signal(os.Interrupt).exits(0)
}

func TestRecipeForTotalsAndAnAlert(t *testing.T) {
	d := newDesk(t)
	var alerts transcript
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&alerts, r.Body)
	}))
	defer server.Close()
	// A person comes down the right of the picture, and stands for five seconds.
	const descent = `-vf scale=120:120,pad=320:560:190:200,crop=320:360:0:max(200-n*8\,0) -t 7.5`
	d.film("astronaut.png", descent+quickH264+"visit.mp4")
	camera := testenv.StartMediaMTX(d, d.path("visit.mp4")).URL
	p := d.recipe("Hourly totals", "rtsp://camera.local/stream", camera, "http://alerts.local", server.URL)
	// The limit is lowered, so that the test need not take a minute.
	d.write("shop.json", strings.Replace(d.read("shop.json"), `"max_dwell": 60`, `"max_dwell": 2`, 1))

	hasCounted := func() bool {
		table, _ := os.ReadFile(d.path("counts.csv"))
		return regexp.MustCompile(`:00:00,UTC.*,shop,door,in,person,[1-9]`).Match(table)
	}
	p.start().untilWritten(&alerts, `"snapshot":"/9j/`).until("counted someone", hasCounted)
	p.signal(os.Interrupt).exits(0)
	d.wantIn(alerts.String(), `"source":"shop"`, `"type":"loiter","zone":"stockroom"`, `"label":"person","box":{`)
	d.wantIn(d.read("counts.csv"), ",shop,stockroom,,person,", ",partial,")
	d.wantIn(d.read("shop.state"), `"crossings": { "person":`)
}

//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
)

const detectColours = " ! preprocess ! infer model=colours.onnx"

// A photoResult is a line from jsonsink, with what matters in a sequence.
type photoResult struct {
	File       string
	Frame      int
	PTS        float64
	Repeated   bool
	Detections []buffers.Detection
	Events     []struct{ Dwell float64 }
}

// newAlbum returns a desk with the detector, and twelve red photos from 1.png to 12.png in the folder "p [1]".
func newAlbum(t *testing.T) desk {
	d := newDesk(t)
	d.writeDetector()
	d.tool("ffmpeg", "-v error -f lavfi -i color=red:s=64x48 -frames:v 12 %d.png")
	d.must(os.Mkdir(d.path("p [1]"), 0o700))
	for i := range 12 {
		name := fmt.Sprintf("%d.png", i+1)
		d.must(os.Rename(d.path(name), d.path("p [1]/"+name)))
	}
	return d
}

// album runs a line that goes on from a multifilesrc of that folder, and returns its results.
func (d desk) album(code int, line string) (all []photoResult) {
	d.Helper()
	d.write("line.txt", `multifilesrc location="p [1]" `+line+" ! jsonsink")
	for text := range strings.Lines(d.command("pipe-launch -f line.txt").exits(code).stdout.String()) {
		var r photoResult
		d.must(json.Unmarshal([]byte(text), &r))
		all = append(all, r)
	}
	return all
}

func TestPhotosAreTimedAndTracked(t *testing.T) {
	d := newAlbum(t)
	d.write("zones.json", `{"zones":[{"name":"all","points":[[0,0],[1,0],[1,1],[0,1]]}]}`)
	for _, c := range []struct {
		start     string
		rate      float64
		frameStep int
	}{
		{"! decodebin", 25, 0},
		{"! image/png ! decodebin", 25, 0},
		{"! decodebin ! video/x-raw,framerate=5/1", 5, 0},
		{`caps="image/png,framerate=10/1" ! decodebin`, 10, 1},
		{"! image/png,framerate=2/1 ! queue ! decodebin", 2, 1},
		{`caps="image/png,framerate=(fraction)10/1" ! pngdec ! videoconvert`, 10, 1},
	} {
		all := d.album(0, c.start+detectColours+" ! nms ! track ! zones config=zones.json")
		if len(all) < 12 {
			t.Fatalf("%s: got %+v", c.start, all)
		}
		for i, r := range all[:12] {
			isPlaced := r.PTS == float64(i)/c.rate && r.Frame == i*c.frameStep
			if !isPlaced || r.File != fmt.Sprintf("p [1]/%d.png", i+1) || r.Detections[0].Track != 1 {
				t.Errorf("%s: result %d is %+v", c.start, i, r)
			}
		}
		if exits := all[len(all)-1].Events; len(exits) != 1 || exits[0].Dwell != 11/c.rate {
			t.Errorf("%s: the last events are %+v", c.start, exits)
		}
	}
}

func TestPhotosAreSkippedOnlyWithAFrameRate(t *testing.T) {
	d := newAlbum(t)
	const video = "caps=image/png,framerate=10/1 "
	for _, c := range []struct {
		line              string
		results, repeated int
	}{
		{"! decodebin ! motiongate" + detectColours, 12, 0},
		{"! decodebin" + detectColours + " inference-interval=3", 12, 0},
		{"! decodebin ! videorate max-rate=5" + detectColours, 12, 0},
		{video + "! decodebin ! motiongate" + detectColours, 12, 11},
		{video + "! decodebin" + detectColours + " inference-interval=3", 12, 8},
		{video + "! decodebin ! videorate max-rate=5" + detectColours, 6, 0},
	} {
		all := d.album(0, c.line+" ! nms")
		repeated := 0
		for _, r := range all {
			if r.Repeated {
				repeated++
			}
		}
		if len(all) != c.results || repeated != c.repeated {
			t.Errorf("%s: got %d results, of which %d are repeated", c.line, len(all), repeated)
		}
	}
}

func TestVideosAmongPhotosStartAnew(t *testing.T) {
	d := newAlbum(t)
	d.tool("ffmpeg", "-v error -f lavfi -i color=red:s=64x48 -frames:v 2 -pix_fmt yuv420p red.mp4")
	d.write("p [1]/13.mp4", d.read("red.mp4"))
	d.write("p [1]/14.mp4", d.read("red.mp4"))
	var got []string
	for _, r := range d.album(0, "! decodebin"+detectColours+" ! nms ! track")[11:] {
		got = append(got, fmt.Sprint(r.Frame, r.PTS, r.Detections[0].Track))
	}
	if want := "0 0.44 1, 0 0 2, 1 0.04 2, 0 0 3, 1 0.04 3"; strings.Join(got, ", ") != want {
		t.Errorf("the frames, times and tracks are %q, want %s", got, want)
	}

	// Under caps of photos, a video is a bad file. Like a damaged photo, it costs no other, and moves none.
	d.write("p [1]/2.png", "damaged")
	all := d.album(1, "caps=image/png,framerate=10/1 ! decodebin")
	if len(all) != 11 || all[1].Frame != 2 || all[1].PTS != 0.2 {
		t.Errorf("got %+v", all)
	}
}

func TestAVideoAfterALonePhotoStartsAnew(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.must(os.Mkdir(d.path("p [1]"), 0o700))
	d.tool("ffmpeg", "-v error -f lavfi -i color=red:s=64x48 -frames:v 1 red.png -frames:v 1 -pix_fmt yuv420p red.mp4")
	d.write("p [1]/1.png", d.read("red.png"))
	d.write("p [1]/2.mp4", d.read("red.mp4"))
	all := d.album(0, "! decodebin"+detectColours+" ! nms ! track")
	if len(all) != 2 || all[0].Detections[0].Track == all[1].Detections[0].Track {
		t.Errorf("got %+v", all)
	}
}

func TestPhotosAreEncodedAtTheirRate(t *testing.T) {
	d := newAlbum(t)
	for caps, last := range map[string]float64{"": 0.44, "caps=image/png,framerate=4/1": 2.75} {
		d.write("line.txt", `multifilesrc location="p [1]" `+caps+
			" ! decodebin ! x264enc ! mp4mux ! filesink location=out.mp4")
		d.command("pipe-launch -f line.txt").exits(0)
		d.command("pipe-launch filesrc location=out.mp4 ! decodebin ! jsonsink").exits(0).
			prints(fmt.Sprintf(`"frame":11,"pts":%v,`, last))
	}
}

//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
)

// Users keep files like those in api/fixtures. If one of these tests fails, mend the product, and never the fixture.
func deskWithFixtures(t *testing.T) desk {
	d := newDesk(t)
	d.must(os.CopyFS(d.path("old"), os.DirFS(filepath.Join(testenv.Root(), "api", "fixtures"))))
	return d
}

// wantJSON checks a text of JSON values against another. Its objects may have further keys.
func (d desk) wantJSON(got, want string) {
	d.Helper()
	values := func(text string) (all []any) {
		for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
			all = append(all, nil)
			d.must(decoder.Decode(&all[len(all)-1]))
		}
		return all
	}
	if !covers(values(got), values(want)) {
		d.Errorf("got\n%s\nwant at least\n%s", got, want)
	}
}

func covers(got, want any) bool {
	all := reflect.TypeOf(got) == reflect.TypeOf(want)
	switch want := want.(type) {
	case map[string]any:
		for key, value := range want {
			all = all && covers(got.(map[string]any)[key], value)
		}
	case []any:
		all = all && len(got.([]any)) == len(want)
		for i, value := range want {
			all = all && covers(got.([]any)[i], value)
		}
	default:
		return got == want
	}
	return all
}

func TestAStoredCardOpens(t *testing.T) {
	d := deskWithFixtures(t)
	d.writeDetector()
	d.writeClip()
	p := d.command("pipe-launch filesrc location=clip.mp4 ! decodebin ! preprocess" +
		" ! infer model=colours.onnx card=old/card.json ! nms ! jsonsink").exits(0)
	all := d.results(p.stdout.String())
	if len(all) != clipFrames {
		t.Fatalf("there are %d results", len(all))
	}
	for _, r := range all { // the letterbox makes the box square, and bgr reverses the classes
		label, box := []string{"red", "green", "blue"}[r.Frame/10], buffers.Box{X: 40, Y: 20, Width: 80, Height: 80}
		if len(r.Detections) != 1 || r.Detections[0].Label != label ||
			r.Detections[0].Class != 2-r.Frame/10 || r.Detections[0].Box != box {
			t.Fatalf("got %+v, want %s at %+v", r, label, box)
		}
	}
}

func TestStoredResultsOpen(t *testing.T) {
	d := deskWithFixtures(t)
	p := d.command("pipe-launch jsonsrc location=old/results.jsonl ! jsonsink").exits(0)
	d.wantJSON(p.stdout.String(), d.read("old/results.jsonl"))
}

func TestStoredZonesOpen(t *testing.T) {
	d := deskWithFixtures(t)
	at := func(source, x, y string) string {
		return `{"source":"` + source + `","frame":0,"width":100,"height":100,` +
			`"detections":[{"track":1,"box":{"x":` + x + `,"y":` + y + `,"width":2,"height":10}}]}` + "\n"
	}
	d.write("walk.jsonl",
		at("front", "20", "10")+at("front", "20", "80")+at("front", "90", "10")+at("back", "70", "80"))
	p := d.command("pipe-launch jsonsrc location=walk.jsonl ! zones config=old/zones.json ! jsonsink").exits(0)
	d.wantJSON(p.stdout.String(), `
		{"detections":[{"zones":null}], "counts":{"door":{"left":0,"right":0},"till":{"inside":0},"yard":null}}
		{"detections":[{"zones":["till"]}], "counts":{"door":{"left":0,"right":1},"till":{"inside":1}}}
		{"detections":[]}
		{"detections":[{"zones":["yard"]}]}`)
}

func TestAStoredStateOpens(t *testing.T) {
	d := deskWithFixtures(t)
	const frame = `{"source":"front","width":100,"height":100,"frame":`
	d.write("empty.jsonl", frame+`0,"time":"2026-03-02T09:30:10Z"}`+"\n"+frame+`1,"pts":4}`+"\n")
	p := d.command("pipe-launch jsonsrc location=empty.jsonl !",
		"zones config=old/zones.json state=old/zones.state ! jsonsink")
	d.wantJSON(p.exits(0).stdout.String(), `
		{"counts":{"door":{"left":4,"right":7},"till":{"inside":1}}, "counts_by_class":{"door":{"dog":{"right":2}}},
			"counts_since":{"door":{"time":"2026-03-02T09:00:00Z"}}}
		{"events":[{"type":"exit","zone":"till","track":9,"label":"person","dwell":40,"box":{"y":80}}]}`)
}

func TestAStoredCameraFolderOpens(t *testing.T) {
	const camera, event, clip = "daxtbjmbvy26", "i2kjmzeedwt3", "2026-12-25_12-46-48.mp4"
	const folder = "old/camera/cameras/" + camera
	d := deskWithFixtures(t)
	d.writeDetector()
	modified := time.Date(2026, 12, 25, 12, 47, 0, 0, time.UTC) // git keeps no times
	d.must(os.Chtimes(d.path(folder+"/clips/"+clip), time.Time{}, modified))
	p := d.command("weft-camera --listen 127.0.0.1:0 --data old/camera --model colours.onnx").start()
	p.untilWritten(&p.stdout, "\n")
	get := func(path string) string {
		response, err := http.Get(strings.Fields(p.stdout.String())[1] + "/api/" + path)
		d.must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		d.must(err)
		return string(body)
	}
	d.wantJSON(get("cameras"), `[{"id":"`+camera+`", "name":"red.mp4", "source":"red.mp4",
		"zones":[{"name":"hall","points":[[0,0],[1,0],[1,1],[0,1]]}],
		"lines":[{"name":"door","points":[[0,0.25],[1,0.25]]}]}]`)
	d.wantJSON(get("events?limit=9"), `[{"id":"`+event+`", "camera":"`+camera+`",
		"time":"2026-12-25T12:46:48.307111291Z",
		"type":"enter", "zone":"hall", "track":1, "label":"person", "clip":"`+clip+`", "offset":0}]`)
	for part, file := range map[string]string{"thumbnail": event + ".jpg", "clip": "clips/" + clip} {
		if got := get("events/" + event + "/" + part); got != d.read(folder+"/"+file) {
			t.Errorf("the %s is %.40q", part, got)
		}
	}
	p.signal(syscall.SIGTERM).exits(0)
}

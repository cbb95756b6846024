//go:build linux && cgo

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/internal/test/phototest"
	"github.com/weft/weft/internal/test/testenv"
)

// colourLabels has the red box just where the detector finds it, and the green one with an overlap of 0.72.
const colourLabels = `{
	"images": [
		{"id": 1, "file_name": "red.png", "width": 100, "height": 40},
		{"id": 2, "file_name": "green.png", "width": 100, "height": 40}],
	"categories": [{"id": 1, "name": "red"}, {"id": 2, "name": "green"}, {"id": 3, "name": "pink"}],
	"annotations": [
		{"image_id": 1, "category_id": 1, "bbox": [25, 10, 50, 20]},
		{"image_id": 2, "category_id": 2, "bbox": [25, 10, 36, 20]},
		{"image_id": 2, "category_id": 3, "bbox": [0, 0, 5, 5]}]
}`

var red, green = color.RGBA{R: 255, A: 255}, color.RGBA{G: 255, A: 255}

func (d desk) plainPNG(c color.Color, width, height int) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	var file bytes.Buffer
	d.must(png.Encode(&file, picture))
	return file.Bytes()
}

// writeDataset lays the files out as COCO does. The green photo is stored on its side, and at twice the size.
func (d desk) writeDataset() {
	d.writeDetector()
	d.write("annotations/instances_val.json", colourLabels)
	d.write("val/red.png", string(d.plainPNG(red, 100, 40)))
	d.write("val/green.png", string(phototest.WithChunk(d.plainPNG(green, 80, 200), "eXIf", phototest.EXIF(6, false))))
}

const evalColours = "pipe-model eval colours.onnx annotations/instances_val.json"

func TestEval(t *testing.T) {
	d := newDesk(t)
	d.writeDataset()
	d.command(evalColours).exits(0).prints(
		"Class (boxes) AP AP50 AP75 small medium large AR objects "+
			"red 100.00 100.00 100.00 100.00 - - 100.00 1 "+
			"green 50.00 100.00 0.00 50.00 - - 50.00 1 "+
			"pink 0.00 0.00 0.00 0.00 - - 0.00 1",
		"The labels lack 1 of the model's classes, which are not scored: blue",
		"The model lacks 1 of the labels' classes, whose objects count as missed: pink",
		"Overall, on 2 photos", "boxes 50.00 66.67 33.33 50.00 - - 50.00 3 the model's classes only 75.00")
	d.wantIn(d.command(evalColours).onTerminal(false), "% ", " of 2 photos")

	d.write("pink.json", strings.Replace(coloursCard, `"green"`, `"pink"`, 1))
	d.command(evalColours+" --card pink.json").exits(0).prints("green 0.00", "boxes 33.33")
	d.write("val/red.png", string(d.plainPNG(color.RGBA{R: 10, A: 255}, 100, 40)))
	d.command(evalColours).exits(0).prints("red 100.00")
	d.command(evalColours + " --threshold 0.1").exits(0).prints("red 0.00")
}

// The references are pycocotools' scores for these models on ONNX Runtime. They are quantised, and there are only 17
// photos, so each engine and decoder gets a slightly different score.
func TestEvalOfMasksAndKeypoints(t *testing.T) {
	d := newDesk(t)
	labels := testenv.Shared(t, "media/coco/people/labels.json")
	for _, c := range []struct {
		model, kind string
		reference   float64
	}{{"yolov8n-seg_int8.onnx", "masks", 21.3}, {"yolo26n-pose_256_qdq.onnx", "keypoints", 14.7}} {
		report := d.command("pipe-model eval", testenv.Shared(t, "zoo/"+c.model), labels).exits(0).stdout.String()
		_, row, _ := strings.Cut(report, "\n"+c.kind)
		var ap float64
		if _, err := fmt.Sscan(row, &ap); err != nil || math.Abs(ap-c.reference) > 2 {
			t.Errorf("the %s should have an AP near %v:\n%s", c.kind, c.reference, report)
		}
	}
}

func TestEvalWithBadPhotos(t *testing.T) {
	d := newDesk(t)
	d.writeDataset()
	each(d, map[string]struct{ contents, want string }{
		"missing":   {"", "1 cannot be found, such as missing/green.png"},
		"truncated": {d.read("val/green.png")[:100], "truncated/green.png: "},
		"square":    {string(d.plainPNG(green, 64, 64)), "it is 64x64, but the labels are for a photo of 100x40"},
	}, func(d desk, c struct{ contents, want string }) {
		_, folder, _ := strings.Cut(d.Name(), "/")
		d.write(folder+"/red.png", d.read("val/red.png"))
		if c.contents != "" {
			d.write(folder+"/green.png", c.contents)
		}
		d.command(evalColours+" --photos "+folder).exits(1, c.want, "--skip-bad")
		d.command(evalColours+" --skip-bad --photos "+folder).exits(0, "left out "+folder+"/green.png").
			prints("Overall, on 1 of 2 photos", "boxes 100.00")
	})
}

func TestEvalRefusals(t *testing.T) {
	d := newDesk(t)
	d.writeDataset()
	d.write("other.json", strings.Replace(coloursCard, `"red", "green"`, `"Red", "Green"`, 1))
	d.write("nameless.json", strings.Replace(coloursCard, `"labels": ["red", "green", "blue"],`, "", 1))
	d.write("far/away/labels.json", colourLabels)
	const eval = "eval colours.onnx annotations/instances_val.json "
	d.wantRefused("pipe-model", 1, map[string]refusal{
		"no labels":     {"eval colours.onnx absent.json", "absent.json: no such file"},
		"not labels":    {"eval colours.onnx colours.json", "colours.json: it is not COCO's labels"},
		"no photos":     {"eval colours.onnx far/away/labels.json", "give their folder with --photos"},
		"other classes": {eval + "--card other.json", "the model has Red, Green, blue, and the labels have red, green"},
		"no names":      {eval + "--card nameless.json", `list them under "labels" in its card`},
		"a recogniser":  {"eval moonshine-tiny annotations/instances_val.json", "the element transcribe"},
	})
	d.wantRefused("pipe-model", 2, map[string]refusal{
		"threshold": {eval + "--threshold 2", "--threshold is 2"},
		"iou":       {eval + "--iou NaN", "--iou is NaN"},
		"sigmas":    {eval + "--sigmas 0.1,0", "--sigmas has 0"},
		"threads":   {eval + "--threads 0", "--threads is 0"},
	})
}

func TestEvalIsInterrupted(t *testing.T) {
	d := newDesk(t)
	d.writeDataset()
	images := `"images": [{"id": 0, "file_name": "absent.png"},`
	var many strings.Builder
	for id := range 50_000 {
		fmt.Fprintf(&many, `{"id": %d, "file_name": "red.png"},`, 3+id)
	}
	d.write("val/many.json", strings.Replace(colourLabels, `"images": [`, images+many.String(), 1))
	p := d.command("pipe-model eval colours.onnx val/many.json --skip-bad --photos val").start()
	p.untilWritten(&p.stderr, "left out").signal(syscall.SIGINT).exits(1, "interrupted")
	if p.stdout.String() != "" {
		t.Errorf("it gave the scores of a part:\n%s", &p.stdout)
	}
}

func TestPullSaysTheLicence(t *testing.T) {
	d := newDesk(t)
	model, err := os.ReadFile(testenv.Shared(t, "zoo/ppocrv4_det.onnx"))
	d.must(err)
	d.write("cache/models/text-finder.onnx", string(model))
	p := d.command("pipe-model pull text-finder").exits(0, "Apache-2.0", "a third party's conversion of PaddleOCR's")
	if got := p.stdout.String(); got != d.path("cache/models/text-finder.onnx")+"\n" {
		t.Errorf("it printed %q", got)
	}
}

//go:build linux && cgo

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

// blocks returns the manual's code in a language, by page and number. The recipes have tests of their own.
func blocks(t *testing.T, language string) map[string]string {
	found, fence := map[string]string{}, regexp.MustCompile("(?s)```"+language+"\n(.*?)```")
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for i, block := range fence.FindAllStringSubmatch(string(text), -1) {
			if name := filepath.Base(page); name != "recipes.md" {
				found[fmt.Sprint(name, "#", i+1)] = block[1]
			}
		}
	}
	return found
}

// furnish writes every file that the manual's lines read. Each model finds a person in what is red.
func (d desk) furnish() {
	d.writeDetector()
	d.writeClip()
	d.tool("ffmpeg", "-v error -i clip.mp4 -f lavfi -i sine=d=1 -c:v copy in.mp4 -frames:v 1 street.jpg")
	d.write("photos/street.jpg", d.read("street.jpg"))
	for _, name := range []string{"street.mp4", "shop.mp4"} {
		d.write(name, d.read("clip.mp4"))
	}
	for _, name := range []string{"objects", "yolox-nano", "my.onnx", "fastestdet.onnx", "yolox_nano.onnx"} {
		d.write(name, d.read("colours.onnx"))
		card := strings.Replace(coloursCard, `"red", "green"`, `"person", "car"`, 1)
		d.write(strings.TrimSuffix(name, ".onnx")+".json", card)
	}
	d.write("classifier.onnx", string(onnxtest.New(13).Input("x", array.Float32, 1, 3, 224, 224).
		Node("GlobalAveragePool", "x", "means", nil).Node("Flatten", "means", "y", nil).
		Output("y", array.Float32, 1, 3).Bytes()))
	d.write("classifier.json",
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "classes"}, "labels": ["red", "green", "blue"]}`)
	for _, name := range []string{"door.json", "shop.json"} {
		d.write(name, `{"lines": [{"name": "door", "points": [[0.5, 0], [0.5, 1]]}]}`)
	}
	d.write("results.jsonl", `{"source":"shop","frame":0,"pts":0,"width":160,"height":120,"detections":[]}`+"\n")
	d.furnishSounds()
}

// furnishSounds writes a transcript, a tone, and a stand-in for YAMNet that hears nothing.
func (d desk) furnishSounds() {
	d.write("talk.jsonl", `{"source":"mic","frame":0,"events":[{"type":"speech","text":"Hi.","start":0,"end":1}]}`)
	d.tool("ffmpeg", "-v error -f lavfi -i sine=d=1 night.mp3")
	d.write("yamnet", string(onnxtest.New(13).Input("x", array.Float32, 1, 4000).
		Initializer("weights", array.Of(make([]float32, 4000*4), 4000, 4)).
		Node("MatMul", "x,weights", "y", nil).Output("y", array.Float32, 1, 4).Bytes()))
	d.write("yamnet.json", `{"input": {"rate": 16000}, "head": {"type": "classes"},
		"labels": ["Glass", "Bark", "Alarm", "Smoke detector, smoke alarm"]}`)
}

// furnishSpeech puts the real models under their names, with something to hear.
func (d desk) furnishSpeech() {
	for name, file := range map[string]string{
		"silero-vad": "models/silero_vad.onnx", "silero-vad.json": "models/silero_vad.json",
		"moonshine-tiny": "zoo/moonshine_tiny.json", "moonshine_tokenizer.json": "zoo/moonshine_tokenizer.json",
		"moonshine_tiny_encoder.onnx":        "zoo/moonshine_tiny_encoder.onnx",
		"moonshine_tiny_decoder_merged.onnx": "zoo/moonshine_tiny_decoder_merged.onnx",
		"jfk.wav":                            "media/audio/jfk.wav",
	} {
		d.must(os.Symlink(testenv.Shared(d.T, file), d.path(name)))
	}
	d.tool("ffmpeg", "-v error -t 3 -i jfk.wav talk.mp3")
}

// A line on a live source would never end, so it runs until a frame has reached each sink, with stand-ins for its
// hardware.
func TestTheManualsLinesRun(t *testing.T) {
	testenv.ONNXRuntime(t)
	testenv.OpenCL(t)
	room := desk{t, t.TempDir()}
	room.furnish()
	camera := testenv.StartMediaMTX(t, room.path("in.mp4"))
	for name, script := range blocks(t, "sh") {
		if !regexp.MustCompile(`pipe-launch .* ! `).MatchString(strings.ReplaceAll(script, "\n", " ")) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			d := desk{t, t.TempDir()}
			d.must(os.CopyFS(d.folder, os.DirFS(room.folder)))
			if strings.Contains(script, "transcribe") {
				d.furnishSpeech()
			}
			for _, change := range [][2]string{
				{`pipe-launch( '?(rtspsrc|udpsrc|v4l2src|pulsesrc|funnel))`, "pipe-launch --explain$1"},
				{`rtsp://[^\s']+`, camera.URL}, {`port=500\d`, "address=127.0.0.1 port=0"},
				{`mqtt://broker`, "mqtt://127.0.0.1:1"},
				{`v4l2src`, "videotestsrc is-live=true"}, {`waylandsink`, "fakesink"},
				{`pulsesrc`, "gst:audiotestsrc is-live=true"},
				{`bin/`, ""}, {`export ONNXRUNTIME_LIB=.*`, ""},
			} {
				script = regexp.MustCompile(change[0]).ReplaceAllString(script, change[1])
			}
			p := d.command("bash -e -c", script+"\nwait")
			p.Path, p.Env = testenv.Tool(t, "bash"), append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			p.exits(0)
		})
	}
}

// Each snippet is lines of one example or test, in their order. "..." stands for what is left out.
func TestTheManualsSnippetsAreTested(t *testing.T) {
	lines := func(code string) (all []string) {
		for line := range strings.Lines(code) {
			line, _, _ = strings.Cut(line, "// ")
			if strings.Trim(line, ". \t\n") != "" {
				all = append(all, strings.Join(strings.Fields(line), " "))
			}
		}
		return all
	}
	var sources [][]string
	err := filepath.WalkDir(testenv.Root(), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && err == nil {
			var code []byte
			code, err = os.ReadFile(path)
			sources = append(sources, lines(string(code)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, snippet := range blocks(t, "go") {
		if !slices.ContainsFunc(sources, func(source []string) bool {
			left := lines(snippet)
			for _, line := range source {
				if len(left) > 0 && line == left[0] {
					left = left[1:]
				}
			}
			return len(left) == 0
		}) {
			t.Errorf("no Go file has the snippet %s:\n%s", name, snippet)
		}
	}
}

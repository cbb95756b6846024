//go:build linux && cgo

package e2e

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

func TestNoLineOverwritesItsOwnFiles(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	d.writeDetector()
	d.write("named.json", strings.Replace(coloursCard, `["red", "green", "blue"]`, `"labels.txt"`, 1))
	d.write("labels.txt", "red\ngreen\nblue\n")
	d.write("weights.bin", "1234")
	d.write("outside.onnx", string(onnxtest.New(13).
		Input("x", array.Float32, 1).
		External("w", array.Type{DType: array.Float32, Shape: array.Shape{1}}, "weights.bin", 0).
		Node("Add", "x,w", "y", nil).
		Output("y", array.Float32, 1).
		Bytes()))
	d.write("r.jsonl", `{"frame":0,"width":8,"height":8,"detections":[]}`+"\n")
	d.write("zones.json", `{"lines":[{"name":"door","points":[[0,0],[1,1]]}]}`)
	d.write("line.txt", "videotestsrc num-buffers=1 ! jsonsink location=line.txt")
	d.tool("ffmpeg", "-v error -i clip.mp4 -frames:v 2 photo%d.jpg")
	d.must(os.Symlink("r.jsonl", d.path("soft")))
	d.must(os.Link(d.path("r.jsonl"), d.path("hard")))
	d.must(os.Symlink("new", d.path("dangling")))
	before := d.contents()

	const (
		replay = "jsonsrc location=r.jsonl ! track ! "
		decode = "filesrc location=clip.mp4 ! decodebin ! "
		model  = decode + "preprocess ! infer model=colours.onnx "
		two    = "videotestsrc num-buffers=1 ! tee name=t ! jsonsink location=new t. ! "
	)
	for _, c := range []struct{ line, want string }{
		{replay + "jsonsink location=r.jsonl", "jsonsink0 cannot write r.jsonl: it is the file that jsonsrc0 reads"},
		{replay + "jsonsink location=soft", "jsonsrc0 reads"},
		{replay + "jsonsink location=hard", "jsonsrc0 reads"},
		{replay + "zones config=zones.json ! jsonsink location=./zones.json", "zones0 reads"},
		{"--stats clip.mp4 " + decode + "fakesink", "--stats cannot write clip.mp4"},
		{"--trace clip.mp4 " + decode + "fakesink", "--trace cannot write clip.mp4"},
		{"--explain --dot clip.mp4 " + decode + "fakesink", "--dot cannot write clip.mp4"},
		{"--stats new --trace new " + decode + "fakesink", "--stats writes"},
		{"-f line.txt", "-f reads"},
		{decode + "filesink location=clip.mp4", "filesrc0 reads"},
		{decode + "x264enc ! mp4mux ! filesink location=clip.mp4", "filesrc0 reads"},
		{"filesrc location=clip.mp4 ! gst:qtdemux ! mp4mux ! filesink location=clip.mp4", "filesrc0 reads"},
		{"uridecodebin uri=file://" + d.path("clip.mp4") + " ! jsonsink location=clip.mp4", "uridecodebin0 reads"},
		{"multifilesrc location=*.jpg ! decodebin ! jsonsink location=photo2.jpg", "multifilesrc0 reads"},
		{"multifilesrc location=*.jpg ! decodebin ! jpegenc ! multifilesink location=photo%d.jpg",
			"multifilesrc0 reads"},
		{"multifilesrc location=. ! decodebin ! jsonsink location=photo2.jpg", "multifilesrc0 reads"},
		{"multifilesrc location=**/*.{JPG,png} ! decodebin ! jpegenc ! multifilesink location=photo%d.jpg",
			"multifilesrc0 reads"},
		{model + "! nms ! jsonsink location=colours.onnx", "infer0 reads"},
		{model + "! nms ! jsonsink location=colours.json", "infer0 reads"},
		{model + "card=named.json ! nms ! jsonsink location=labels.txt", "infer0 reads"},
		{decode + "preprocess ! infer model=outside.onnx ! jsonsink location=weights.bin", "infer0 reads"},
		{two + "filesink location=./new", "jsonsink0 writes"},
		{"multifilesrc location=*.jpg ! decodebin ! jpegenc ! multifilesink location=photo%x.jpg",
			"multifilesrc0 reads"},
		{"--stats q3 videotestsrc ! multifilesink location=./q%d", "multifilesink0 writes"},
		{"videotestsrc ! multifilesink location=n%02d videotestsrc ! multifilesink location=n%02i",
			"multifilesink0 writes"},
		{two + "jsonsink location=dangling", "jsonsink0 writes"},
	} {
		d.command("pipe-launch "+c.line).exits(2, c.want)
	}

	// The shell's redirections count too.
	results, err := os.OpenFile(d.path("r.jsonl"), os.O_RDWR|os.O_APPEND, 0)
	d.must(err)
	defer results.Close()
	appends := d.command("pipe-launch " + replay + "jsonsink")
	appends.Stdout = results
	appends.exits(2, "cannot write standard output")
	reads := d.command("pipe-launch jsonsrc location=- ! jsonsink location=r.jsonl")
	reads.Stdin = results
	reads.exits(2, "jsonsrc0 reads")

	if after := d.contents(); !maps.Equal(before, after) {
		t.Error("a line that was refused has changed the folder")
	}
}

func TestSinksMayShareWhatCannotBeOverwritten(t *testing.T) {
	d := newDesk(t)
	const line = "videotestsrc num-buffers=2 ! tee name=t ! jsonsink location=TO t. ! jsonsink location=TO"
	d.command("pipe-launch " + strings.ReplaceAll(line, "TO", "/dev/null")).exits(0)

	out, err := os.Create(d.path("out"))
	d.must(err)
	defer out.Close()
	shared := d.command("pipe-launch --dot /dev/stdout " + strings.ReplaceAll(line, "TO", "-"))
	shared.Stdout = out
	shared.exits(0)
	results, _, hasPlan := strings.Cut(d.read("out"), "digraph")
	if len(d.results(results)) != 4 || !hasPlan {
		t.Errorf("standard output has:\n%s", d.read("out"))
	}
}

// contents returns what each regular file in the folder holds.
func (d desk) contents() map[string]string {
	entries, err := os.ReadDir(d.folder)
	d.must(err)
	all := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			all[entry.Name()] = d.read(entry.Name())
		}
	}
	return all
}

//go:build linux && cgo

package e2e

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

const (
	mebibyte = 1 << 20
	// huge is within the limits of 2 GiB, and more than the commands may allocate here.
	huge = 1500 * mebibyte
)

// wantLimit runs each command with a gibibyte of memory, and checks that it fails with the limit's name.
func (d desk) wantLimit(name string, code int, commands map[string]string) {
	each(d, commands, func(d desk, command string) {
		p := d.command(command)
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -d 1048576 && exec "$@"`, "sh"}, p.Args...)
		p.exits(code, fmt.Sprintf("%q limit", name))
		d.Logf("refused in %v of CPU", p.ProcessState.UserTime()+p.ProcessState.SystemTime())
	})
}

// writeSparse pads a file with zeros, which take no room on the disk.
func (d desk) writeSparse(name, start string, size int64) {
	d.Helper()
	d.write(name, start)
	d.must(os.Truncate(d.path(name), size))
}

func decoding(file string) string {
	return "pipe-launch filesrc location=" + file + " ! decodebin ! fakesink"
}

func detecting(properties string) string {
	return "pipe-launch videotestsrc num-buffers=1 ! preprocess ! infer " + properties + " ! nms ! fakesink"
}

func TestLimitsOfALine(t *testing.T) {
	d := newDesk(t)
	d.writeSparse("long.txt", "videotestsrc ! fakesink #", huge)
	d.write("variables.txt", "videotestsrc ! fakesink name="+strings.Repeat("${WEFT_CACHE}", 70_000))
	d.write("many.txt", "videotestsrc"+strings.Repeat(" ! identity", 9_999)+" ! fakesink")
	d.write("most.txt", strings.Repeat("a!", mebibyte/2-1)+"a")
	d.wantLimit("launch line", 1, map[string]string{
		"file":         "pipe-launch -f long.txt",
		"endless file": "pipe-launch -f /dev/zero",
	})
	d.wantLimit("launch line", 2, map[string]string{
		"arguments": "pipe-launch videotestsrc ! fakesink" +
			strings.Repeat(" name="+strings.Repeat("a", mebibyte/10), 10),
		"variables": "pipe-launch -f variables.txt",
	})
	d.wantLimit("elements", 2, map[string]string{
		"one too many":           "pipe-launch -f many.txt",
		"all that fit in a line": "pipe-launch -f most.txt",
	})
}

func TestLimitOfAFrameSide(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.tool("ffmpeg", "-v error -f lavfi -i color=s=16400x16 -frames:v 1 -c:v mjpeg wide.mp4")
	const start, sequenceOf16400By16400 = "\x00\x00\x00\x01", "\x67\x42\x00\x3e\xda\x00\x10\x04\x00\x80\x39"
	d.write("wide.h264", start+sequenceOf16400By16400+start+"\x68\xce\x38\x80"+start+"\x65\x88\x84\x21\xa0")
	for name, side := range map[string]uint32{"large.png": 16_385, "vast.png": 1_000_000} {
		chunk := func(body []byte) string {
			length := binary.BigEndian.AppendUint32(nil, uint32(len(body)-4))
			return string(binary.BigEndian.AppendUint32(append(length, body...), crc32.ChecksumIEEE(body)))
		}
		header := binary.BigEndian.AppendUint32([]byte("IHDR"), side)
		header = binary.BigEndian.AppendUint32(header, side)
		header = append(header, 8, 6, 0, 0, 0)
		d.write(name, "\x89PNG\r\n\x1a\n"+chunk(header)+chunk([]byte("IDAT\x78\x01"))+chunk([]byte("IEND")))
	}
	d.write("wide.json", strings.Replace(coloursCard, `"color"`, `"width": 16385, "height": 16385, "color"`, 1))
	d.write("wide.jsonl", `{"frame":0,"width":16385,"height":16385}`)
	d.wantLimit("frame side", 1, map[string]string{
		"MP4": decoding("wide.mp4"), "photo": decoding("large.png"), "vast photo": decoding("vast.png"),
		"H.264":   decoding("wide.h264"),
		"parser":  "pipe-launch filesrc location=wide.h264 ! h264parse ! avdec_h264 ! fakesink",
		"card":    detecting("model=colours.onnx card=wide.json"),
		"results": "pipe-launch jsonsrc location=wide.jsonl ! fakesink",
		"caps":    "pipe-launch videotestsrc ! video/x-raw,width=2000000000,height=2000000000 ! fakesink",
		"scaling": "pipe-launch videotestsrc num-buffers=1 ! video/x-raw,width=64" +
			" ! videoscale ! video/x-raw,width=16385 ! fakesink",
		"GStreamer": "pipe-launch gst:videotestsrc ! video/x-raw,width=16386,height=16 ! videoscale ! fakesink",
	})
}

func TestLimitOfACodedFrame(t *testing.T) {
	d := newDesk(t)
	d.tool("ffmpeg", "-v error -f lavfi -i color=s=32x32 -frames:v 1 -movflags faststart one.mp4"+
		" -frames:v 1 one.h264 -frames:v 1 one.jpg"+
		" -frames:v 1 -c:v libvpx one.ivf")
	clip := []byte(d.read("one.mp4"))
	binary.BigEndian.PutUint32(clip[strings.Index(string(clip), "stsz")+8:], huge)
	binary.BigEndian.PutUint32(clip[strings.Index(string(clip), "mdat")-4:], 0) // to the end of the file
	d.writeSparse("huge.mp4", string(clip), huge+mebibyte)
	clip = []byte(d.read("one.ivf"))
	binary.LittleEndian.PutUint32(clip[32:], huge)
	d.writeSparse("huge.ivf", string(clip), huge+mebibyte)
	d.writeSparse("huge.h264", d.read("one.h264"), huge)
	d.writeSparse("huge.jpg", strings.TrimSuffix(d.read("one.jpg"), "\xff\xd9"), huge)
	d.wantLimit("coded frame", 1, map[string]string{
		"MP4": decoding("huge.mp4"), "IVF": decoding("huge.ivf"),
		"H.264": decoding("huge.h264"), "photo": decoding("huge.jpg"),
		"photos":  "pipe-launch multifilesrc location=huge.jp* ! decodebin ! fakesink",
		"demuxer": "pipe-launch filesrc location=huge.mp4 ! qtdemux ! fakesink",
		"parser":  "pipe-launch filesrc location=huge.h264 ! h264parse ! fakesink",
	})
}

func TestLimitsOfAModel(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.writeSparse("large.onnx", d.read("colours.onnx"), 2<<30+1)
	d.writeSparse("weights", "", 2*huge)
	half := array.Type{DType: array.Float32, Shape: array.Shape{huge / 4}}
	write := func(name string, m *onnxtest.Model) { d.write(name, string(m.Output("y", array.Invalid).Bytes())) }
	write("external.onnx", onnxtest.New(13).
		External("a", half, "weights", 0).External("b", half, "weights", huge).
		Node("Add", "a,b", "y", nil))
	d.wantLimit("model file", 1, map[string]string{
		"info": "pipe-model info large.onnx", "infer": detecting("model=large.onnx card=colours.json"),
		"weights in other files": "pipe-model info external.onnx",
	})

	write("input.onnx", onnxtest.New(13).Input("x", array.Float32, 1<<29+1).Node("Relu", "x", "y", nil))
	shape := array.Of([]int64{1<<29 + 1}, 1)
	write("result.onnx", onnxtest.New(13).
		Input("x", array.Float32, 1).Initializer("shape", shape).Node("Expand", "x,shape", "y", nil))
	write("constant.onnx", onnxtest.New(13).Initializer("shape", shape).Node("ConstantOfShape", "shape", "y", nil))
	d.writeSparse("large/input_0.npy", "", 2<<30+1)
	const header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 32768, 32768), }\n"
	d.write("boasting/input_0.npy", "\x93NUMPY\x01\x00"+string([]byte{byte(len(header)), 0})+header)
	d.wantLimit("one tensor", 1, map[string]string{
		"input": "pipe-model bench input.onnx", "result": "pipe-model bench result.onnx",
		"constant":      "pipe-model bench constant.onnx",
		"file":          "pipe-model run colours.onnx large out",
		"file's header": "pipe-model run colours.onnx boasting out",
	})

	nested := onnxtest.New(13).Node("Identity", "x", "y", nil)
	for range 33 {
		other := onnxtest.New(13).Node("Identity", "x", "y", nil).Output("y", array.Invalid)
		branches := onnxtest.Attributes{"then_branch": nested.Output("y", array.Invalid), "else_branch": other}
		nested = onnxtest.New(13).Node("If", "x", "y", branches)
	}
	write("nested.onnx", nested.Input("x", array.Bool))
	d.wantLimit("graph nesting", 1, map[string]string{"graphs": "pipe-model info nested.onnx"})
}

func TestLimitsOfTextFiles(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.writeSparse("huge.txt", "{", huge)
	d.write("labelled.json", strings.Replace(coloursCard, `["red", "green", "blue"]`, `"huge.txt"`, 1))
	d.wantLimit("card", 1, map[string]string{
		"card":         detecting("model=colours.onnx card=huge.txt"),
		"endless card": detecting("model=colours.onnx card=/dev/zero"),
		"labels":       detecting("model=colours.onnx card=labelled.json"),
	})
	d.wantLimit("zones file", 1, map[string]string{
		"zones": "pipe-launch videotestsrc ! zones config=huge.txt ! fakesink",
	})
	d.wantLimit("result line", 1, map[string]string{"results": "pipe-launch jsonsrc location=huge.txt ! fakesink"})
}

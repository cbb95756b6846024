//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A refusal is the arguments of a command, and a phrase of the error that they must cause.
type refusal struct{ args, want string }

func (d desk) wantRefused(command string, code int, cases map[string]refusal) {
	each(d, cases, func(d desk, c refusal) {
		if p := d.command(command+" "+c.args).exits(code, command+": ", c.want); p.stdout.String() != "" {
			d.Errorf("standard output has %q", &p.stdout)
		}
	})
}

func TestWrongLines(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.write("unset.txt", "# a comment\nfilesrc location=${WEFT_UNSET} ! fakesink")
	d.wantRefused("pipe-launch", 2, map[string]refusal{
		"no line":      {"", "give either a launch line or -f FILE"},
		"two lines":    {"-f unset.txt fakesink", "give either a launch line or -f FILE"},
		"unknown flag": {"--stat x" + threeFrames, "unknown flag: --stat"},
		"unset variable": {"-f unset.txt",
			"unset.txt: line 2, column 9: the environment variable WEFT_UNSET is not set"},
		"grammar": {"videotestsrc ! ! fakesink", `column 16: "!" needs an element on each side`},
		"misspelt element": {"udpsrc ! rtph246depay ! fakesink",
			`unknown element "rtph246depay"; did you mean "rtph264depay"?`},
		"misspelt property": {"udpsrc prot=5000 ! fakesink", `udpsrc: unknown property "prot"; did you mean "port"?`},
		"value":             {"udpsrc port=70000 ! fakesink", "udpsrc0: port=70000: it must be at most 65535"},
		"missing property":  {"filesrc ! fakesink", "filesrc0: location must be set"},
		"caps":              {"videotestsrc ! audio/x-raw ! fakesink", "cannot link videotestsrc0 to capsfilter0"},
		"missing elements": {"udpsrc ! infer model=colours.onnx ! fakesink",
			`add "rtph264depay ! decodebin ! preprocess"`},
		"no sink": {"videotestsrc", "videotestsrc0 feeds nothing"},
		"appsink": {"videotestsrc ! appsink", "nothing would read an appsink"},
		"appsrc":  {"appsrc ! fakesink", "nothing would feed an appsrc"},
	})
}

func TestBadFiles(t *testing.T) {
	d := newDesk(t)
	d.writeClip()
	clip := d.read("clip.mp4")
	d.write("empty.mp4", "")
	d.write("cut.mp4", clip[:len(clip)-40])
	d.write("notes.mp4", strings.Repeat("These are notes, and no video.\n", 50))
	play := func(name string) string { return "filesrc location=" + name + " ! decodebin ! fakesink" }
	d.wantRefused("pipe-launch", 1, map[string]refusal{
		"missing":      {play("absent.mp4"), "absent.mp4: no such file"},
		"empty":        {play("empty.mp4"), "empty.mp4: it is empty"},
		"truncated":    {play("cut.mp4"), "cut.mp4: it is truncated"},
		"wrong kind":   {play("notes.mp4"), "notes.mp4: it is not"},
		"folder":       {play("."), "folder"},
		"missing line": {"-f absent.txt", "absent.txt: no such file"},
		"binary line":  {"-f clip.mp4", "clip.mp4: line 1 is not UTF-8 text"},
	})
}

func TestBadModels(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	model := d.read("colours.onnx")
	cases := map[string]struct{ contents, want string }{
		"empty":      {"", "the model file is empty"},
		"truncated":  {model[:len(model)/2], "cut short"},
		"wrong-kind": {"\x89PNG\r\n\x1a\n", "not an ONNX or TFLite model"},
		"pointer":    {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"},
		"missing":    {want: "no such file"},
	}
	for name, c := range cases {
		if name != "missing" {
			d.write(name+".onnx", c.contents)
			d.write(name+".json", coloursCard)
		}
		d.command("pipe-launch videotestsrc"+strings.Replace(detect, "colours", name, 1)).
			exits(1, "infer0: ", name+".onnx", c.want)
		d.command("pipe-model info", name+".onnx").exits(1, name+".onnx", c.want)
	}
}

func TestCardsThatDoNotFit(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	each(d, map[string]struct{ old, written, want string }{
		"another head": {`"type": "boxes", "scores": 0, "boxes": 1`, `"type": "fastestdet"`,
			`the head "fastestdet" does not fit the model's outputs`},
		"absent output": {`"boxes": 1`, `"boxes": 7`, "there is no output 7"},
		"few labels":    {`"red", "green", `, ``, "but the model has 3 classes"},
		"another size":  {`"color"`, `"width": 64, "height": 64, "color"`, "the size is given as 64x64"},
		"unknown key":   {`"threshold"`, `"treshold"`, `unknown key "treshold"; did you mean "threshold"?`},
		"not JSON":      {`}`, ``, "not valid JSON"},
	}, func(d desk, c struct{ old, written, want string }) {
		d.write("colours.json", strings.Replace(coloursCard, c.old, c.written, 1))
		d.command("pipe-launch videotestsrc num-buffers=1"+detect).exits(1, "colours.json", c.want)
	})
}

func TestPortInUse(t *testing.T) {
	d := newDesk(t)
	taken, port := d.listen()
	defer taken.Close()
	d.command(fmt.Sprintf("pipe-launch udpsrc address=127.0.0.1 port=%d ! fakesink", port)).
		exits(1, "udpsrc0: ", strconv.Itoa(port), "in use")
}

func TestPortNotAllowed(t *testing.T) {
	d := newDesk(t)
	setting, _ := os.ReadFile("/proc/sys/net/ipv4/ip_unprivileged_port_start")
	if first, err := strconv.Atoi(strings.TrimSpace(string(setting))); err == nil && first <= 1 {
		t.Skip("this system lets anyone use any port")
	}
	p := d.command("pipe-launch udpsrc address=127.0.0.1 port=1 ! fakesink")
	if os.Geteuid() == 0 {
		const nobody = 65534
		p.Dir, p.SysProcAttr = bin, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	p.exits(1, "udpsrc0: ", "1024")
}

func TestResultsCannotBeWritten(t *testing.T) {
	d := newDesk(t)
	d.wantRefused("pipe-launch", 1, map[string]refusal{
		"full at the end": {threeFrames + " location=/dev/full", "no space left"},
		"full on the way": {"videotestsrc ! jsonsink location=/dev/full", "no space left"},
		"no folder":       {threeFrames + " location=absent/results.jsonl", "absent/results.jsonl"},
	})

	reader, stdout, err := os.Pipe()
	d.must(err)
	defer stdout.Close()
	reader.Close()
	p := d.command("pipe-launch videotestsrc ! jsonsink")
	p.Stdout = stdout
	p.exits(1, "pipe-launch: jsonsink0: ", "pipe")
}

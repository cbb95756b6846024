package pipelaunch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	_ "github.com/weft/weft/elements/all"
)

func TestALineIsCompleted(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("clips/old", 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"clips/a b.mp4", "clips/.hidden", "own.onnx"} {
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for typed, want := range map[string]string{
		"udps":                                  "udpsink|udpsrc",
		"udpsrc ! rtph264d":                     "rtph264depay",
		"udpsrc! rtph264d":                      "rtph264depay",
		"udpsrc po":                             "port=",
		"udpsrc port=1 po":                      "",
		"udpsrc ! video/x-raw, width=2 ! nms i": "iou=",
		"udpsrc ! tee na":                       "name=",
		"udpsrc ! tee name=t t. ":               "",
		"udpsrc ! fakesink videot":              "videotestsrc",
		"udpsrc ! queue leaky=d":                "leaky=downstream",
		"udpsrc ! fakesink sync=":               "sync=false|sync=true",
		"udpsrc ! infer model=o":                "model=objects|model=own.onnx",
		"udpsrc ! infer device=c":               "device=cpu|device=cuda",
		"filesrc location=clips/":               "location=clips/a b.mp4|location=clips/old/",
		"filesrc location=nowhere/":             "",
		"udpsrc ! gst:identity sil":             "silent=",
		"nonesuch pq":                           "",
		"a b=c d/e ! udpsrc po":                 "port=",
		"udpsrc ( p":                            "",
	} {
		words := strings.Split(typed, " ")
		got, _ := complete(nil, words[:len(words)-1], words[len(words)-1])
		for i := range got {
			got[i], _, _ = strings.Cut(got[i], "\t")
		}
		slices.Sort(got)
		if strings.Join(got, "|") != want {
			t.Errorf("%q gives %q, want %s", typed, got, want)
		}
	}
	for word, goesOn := range map[string]bool{"loc": true, "location=cl": true, "location=ow": false} {
		_, directive := complete(nil, []string{"filesrc"}, word)
		if directive&cobra.ShellCompDirectiveNoSpace != 0 != goesOn {
			t.Errorf("%s has the directive %d", word, directive)
		}
	}
}

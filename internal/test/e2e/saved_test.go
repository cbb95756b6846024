//go:build linux && cgo

package e2e

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	const folder = "Мои файлы (copy 2)/"
	files := map[string]string{
		"card.json":  strings.Replace(coloursCard, `["red", "green", "blue"]`, `"标签 1.txt"`, 1),
		"标签 1.txt":   "लाल रंग\nvert\n青\n",
		"zones.json": "{\"zones\": [\n{\"name\": \"καφέ\", \"points\": [[0, 0], [1, 0], [1, 1], [0, 1]]}\n]}\n",
		"line.txt": `# One red frame
			videotestsrc name=größe pattern=red num-buffers=1 ! video/x-raw, width=64, \
				height=48 # small
			! preprocess ! infer model=colours.onnx card="` + folder + `card.json" ! nms classes="लाल रंग"
			! track ! zones config="` + folder + `zones.json" ! jsonsink`,
	}
	results := func(d desk, save func(string) string) *process {
		for name, text := range files {
			d.write(folder+name, save(text))
		}
		return d.command("pipe-launch -f", folder+"line.txt").exits(0)
	}
	clean := results(d, strings.Clone).
		prints(`"source":"größe"`, `"height":48`, `"label":"लाल रंग"`, `"zones":["καφέ"]`).stdout.String()
	windows := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows(text))
			d.must(err)
			return saved
		}
	}
	each(d, map[string]func(string) string{
		"byte-order mark and CRLF": func(text string) string { return "\ufeff" + windows(text) },
		"UTF-16":                   utf16(unicode.LittleEndian),
		"UTF-16, big-endian":       utf16(unicode.BigEndian),
		"old Mac line ends":        strings.NewReplacer("\n", "\r").Replace,
		"trailing space": func(text string) string {
			return strings.ReplaceAll(text+"\n\n\n", "\n", " \t\n")
		},
	}, func(d desk, save func(string) string) {
		if got := results(d, save).stdout.String(); got != clean {
			d.Errorf("got  %swant %s", got, clean)
		}
	})
}

package pipefleet

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/limit"
)

var listLimit = limit.Limit{Name: "list of files", Max: 256 << 20, Unit: "bytes"}

// readList returns the names in a list. Unlike the text that textfile reads, a name may hold any bytes.
func readList(name string) (_ []string, err error) {
	file := os.Stdin
	if name == "" {
		return nil, nil
	} else if name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), listLimit.Max+1))
	if err != nil {
		return nil, err
	}
	text, ends := string(data), "\r\n"
	if strings.Contains(text, "\x00") {
		ends = "\x00"
	}
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(ends, r) }), listLimit.Check(int64(len(data)))
}

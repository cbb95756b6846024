// Package textfile reads text as people's editors save it.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/limit"
)

// Read returns a file's text as UTF-8, with "\n" for every kind of line end. The file is UTF-8, or UTF-16 with
// a byte-order mark. Errors name the path.
func Read(path string, most limit.Limit) (string, error) {
	data, err := readWithin(path, most)
	if err != nil {
		return "", err
	}
	isUTF8 := utf8.Valid(data) // then any replacement character is the file's own, as a tokenizer's vocabulary has
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Guessing at a code page would change names without a word.
	isBad := func(r rune) bool { return r == 0 || r == utf8.RuneError && !isUTF8 }
	if bad := strings.IndexFunc(text, isBad); bad >= 0 {
		line := strings.Count(text[:bad], "\n") + 1
		return "", fmt.Errorf("%s: line %d is not UTF-8 text; save the file as UTF-8", path, line)
	}
	return text, nil
}

func readWithin(path string, most limit.Limit) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var data []byte
	if info.Size() <= most.Max {
		data, err = io.ReadAll(io.LimitReader(file, most.Max+1)) // a pipe tells no size
		if err != nil {
			return nil, err
		}
	}
	if err := most.Check(max(info.Size(), int64(len(data)))); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

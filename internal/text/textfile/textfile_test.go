package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/textfile"
)

var small = limit.Limit{Name: "note", Max: 1000, Unit: "bytes"}

func saveAndRead(path, contents string) (string, error) {
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		return "", err
	}
	return textfile.Read(path, small)
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	path := filepath.Join(t.TempDir(), "note.txt")
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[a-z é猫🐈\n]{0,50}`).Draw(t, "text")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		saved, _ := rapid.SampledFrom(encodings).
			Draw(t, "encoding").
			NewEncoder().
			String(strings.ReplaceAll(want, "\n", lineEnd))
		if got, err := saveAndRead(path, saved); got != want || err != nil {
			t.Fatalf("%q was read as %q, %v", saved, got, err)
		}
	})
}

func TestRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "note.txt")
	for _, c := range []struct{ name, contents, want string }{
		{"Latin-1", "tea\r\ncaf\xe9", "line 2 is not UTF-8 text"},
		{"UTF-16 with no mark", "t\x00e\x00a\x00", "line 1 is not UTF-8 text"},
		{"UTF-16 cut short", "\xff\xfet\x00e", "line 1 is not UTF-8 text"},
		{"too large", strings.Repeat("a", 1001), `1001 bytes is past the "note" limit`},
	} {
		if _, err := saveAndRead(path, c.contents); err == nil || !strings.Contains(err.Error(), path+": "+c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	if _, err := textfile.Read(path+".absent", small); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gave %v", err)
	}
}

func TestEndlessFile(t *testing.T) {
	if _, err := os.Stat("/dev/zero"); err != nil {
		t.Skip(err)
	}
	if _, err := textfile.Read("/dev/zero", small); err == nil || !strings.Contains(err.Error(), `"note" limit`) {
		t.Errorf("got %v", err)
	}
}

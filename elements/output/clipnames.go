package output

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/fileio"
	"github.com/weft/weft/pipeline"
)

// A clipPattern is clipsink's location, from which each clip gets its name.
type clipPattern struct{ stem, extension string }

const clipTimeLayout = "2006-01-02_15-04-05"

var placeholder = regexp.MustCompile(`\{\w*\}`)

func parseClipPattern(location string) (p clipPattern, err error) {
	if unknown := placeholder.FindString(fillClipName(location, "", "")); unknown != "" {
		return p, pipeline.Invalidf("location has %s, but takes only {source} and {time}", unknown)
	}
	if !utf8.ValidString(location) {
		return p, pipeline.Invalidf("location is not valid UTF-8")
	}
	info, err := os.Stat(location)
	existsAsNonFile := err == nil && !info.Mode().IsRegular()
	if existsAsNonFile || strings.HasSuffix(location, "/") {
		return p, pipeline.Invalidf("location must name files, as clips/{source}-{time}.mp4 does, "+
			"and %s is not one", location)
	}
	location = filepath.Clean(location)
	p.extension = filepath.Ext(location)
	if strings.Contains(p.extension, "{") {
		p.extension = ""
	}
	p.stem = strings.TrimSuffix(location, p.extension)
	return p, nil
}

func fillClipName(location, source, time string) string {
	return strings.NewReplacer("{source}", source, "{time}", time).Replace(location)
}

// name returns the name of a clip. From the second try on, it has that number.
func (p clipPattern) name(source string, began time.Time, try int) string {
	stem := fillClipName(p.stem, safeFileName(source), began.Local().Format(clipTimeLayout))
	if try > 1 {
		stem = fmt.Sprint(stem, "-", try)
	}
	return stem + p.extension
}

// namesOf matches all the names that a source's clips can have.
func (p clipPattern) namesOf(source string) *regexp.Regexp {
	stems := strings.NewReplacer(
		`\{source\}`, regexp.QuoteMeta(safeFileName(source)),
		`\{time\}`, `\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d`,
	).Replace(regexp.QuoteMeta(p.stem))
	return regexp.MustCompile(`^` + stems + `(-\d+)?` + regexp.QuoteMeta(p.extension) + `$`)
}

// candidates returns the files that may be any source's clips.
func (p clipPattern) candidates() []string {
	glob := fillClipName(fileio.QuoteGlob(p.stem), "*", "*") + "*"
	names, _ := filepath.Glob(glob) // it is quoted, so it is valid
	return names
}

// fixedFolder returns the folder that all clips are in or under.
func (p clipPattern) fixedFolder() string {
	fixed, _, _ := strings.Cut(p.stem, "{")
	return filepath.Dir(fixed)
}

// hasFolderPerClip reports whether each clip gets a folder of its own.
func (p clipPattern) hasFolderPerClip() bool {
	return strings.Contains(filepath.Base(filepath.Dir(p.stem)), "{time}")
}

// safeFileName makes any text one short component of a path, which is neither hidden nor like a flag.
// ASCII's punctuation becomes "_". If anything else must go, a digest of the text keeps it apart from similar names.
func safeFileName(text string) string {
	const longest = 100
	var name []byte
	isDistinct := true
	for i, r := range text {
		mayStart := unicode.In(r, unicode.Letter, unicode.Number)
		mayFollow := r == '-' || r == '.' || unicode.IsMark(r)
		isKept := mayStart || (i > 0 && mayFollow)
		if !isKept {
			isDistinct = isDistinct && r < utf8.RuneSelf
			r = '_'
		}
		if len(name) >= longest {
			isDistinct = false
			break
		}
		name = utf8.AppendRune(name, r)
	}
	if !isDistinct {
		return string(name) + "-" + digestOf(text)
	}
	return cmp.Or(string(name), "_")
}

// digestLength is in hexadecimal digits.
const digestLength = 12

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:digestLength/2])
}

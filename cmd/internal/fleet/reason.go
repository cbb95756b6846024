package fleet

import (
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	longestReason = 500 // characters
	// shortestValue is the length below which a value is not hidden. Else a value of "1" would hide every such digit.
	shortestValue = 4
	// shortestPiece is how much of a value must be in a message to be hidden, where the rest of it is not.
	// An error may quote only the start of a URL, or only its path.
	shortestPiece = 8
)

var variable = regexp.MustCompile(`\$\{(` + VariablePrefix + `\w*)\}`)

// reason returns a line's error as Temporal may store it: short, and with names in place of its variables' values.
// The pipeline has hidden what it knows to be secret, but any variable may be. With WEFT_VAR_KEY=hunter22,
// "cannot open /keys/hunter22" becomes "cannot open /keys/${WEFT_VAR_KEY}".
func reason(err error, line string) string {
	values := valuesIn(line)
	var shown strings.Builder
	text := strings.ToValidUTF8(err.Error(), "\uFFFD")
	for text != "" && shown.Len() < longestReason*utf8.UTFMax {
		_, length := utf8.DecodeRuneInString(text)
		replacement := text[:length]
		for _, v := range values {
			if hidden := v.hides(text); hidden > length {
				length, replacement = hidden, v.variable
			}
		}
		shown.WriteString(replacement)
		text = text[length:]
	}
	return shorten(shown.String())
}

func shorten(text string) string {
	characters := []rune(text)
	return string(characters[:min(len(characters), longestReason)])
}

// A value is a variable's, in one of the ways in which an error may spell it.
type value struct {
	variable string // as in ${WEFT_VAR_DOOR}
	spelling string
}

func valuesIn(line string) (all []value) {
	for _, match := range variable.FindAllStringSubmatch(line, -1) {
		text := os.Getenv(match[1])
		quoted := strconv.Quote(text)
		unescaped, _ := url.PathUnescape(text) // it is empty if the text has no such spelling
		spellings := []string{text, quoted[1 : len(quoted)-1], url.QueryEscape(text), url.PathEscape(text), unescaped}
		for _, spelling := range spellings {
			all = append(all, value{match[0], strings.ToValidUTF8(spelling, "\uFFFD")})
		}
	}
	return all
}

// hides returns how many bytes at the start of a text come from the value, or 0 if they are too few to tell.
func (v value) hides(text string) int {
	length := 0
	for length < len(text) && strings.Contains(v.spelling, text[:length+1]) {
		length++
	}
	isWhole := length == len(v.spelling)
	// Errors quote only the start of a long value.
	isCutShort := strings.HasPrefix(v.spelling, text[:length]) && strings.HasPrefix(text[length:], `"`)
	if length >= shortestPiece || length >= shortestValue && (isWhole || isCutShort) {
		return length
	}
	return 0
}

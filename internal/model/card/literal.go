package card

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// unmarshalLiteral is the one parser for Ultralytics' metadata. Its exporters have written that as Python prints it,
// and as JSON, so these two must read the same:
//
//	{'imgsz': (640, 640), 'end2end': False, 'names': {0: 'caf\xe9'}}
//	{"imgsz": [640, 640], "end2end": false, "names": {"0": "caf\u00e9"}}
//
// It does not ask which of them it has. It rewrites each token as JSON, which leaves the meaning of JSON's own tokens
// as it is, and then decodes that.
func unmarshalLiteral(text string, into any) error {
	return json.Unmarshal([]byte(literalToken.ReplaceAllStringFunc(text, jsonToken)), into)
}

// literalToken matches the tokens that may need rewriting. Strings are matched whole, so that no word within one is.
var literalToken = regexp.MustCompile(strings.Join([]string{
	`'(?:[^'\\]|\\.)*'`,
	`"(?:[^"\\]|\\.)*"`,
	`\d+:`, // a whole number as a key
	`True|False|None`,
	`\(|,?\)`, // the brackets of a tuple, which ends in a comma if it has one element
}, "|"))

func jsonToken(token string) string {
	switch token {
	case "True":
		return "true"
	case "False":
		return "false"
	case "None":
		return "null"
	case "(":
		return "["
	case ")", ",)":
		return "]"
	}
	if key, isKey := strings.CutSuffix(token, ":"); isKey {
		return `"` + key + `":`
	}
	return jsonString(token)
}

// jsonString rewrites a string in either kind of quotes. For a bad escape it returns something that JSON refuses.
func jsonString(token string) string {
	quote, rest := token[0], token[1:len(token)-1]
	var text strings.Builder
	for rest != "" {
		// These two are left for the JSON decoder, which knows \/ and joins pairs such as \ud83d\ude00.
		if strings.HasPrefix(rest, `\u`) || strings.HasPrefix(rest, `\/`) {
			text.WriteString(rest[:2])
			rest = rest[2:]
			continue
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "?"
		}
		if r < ' ' || r == '"' || r == '\\' {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r) // Python's \xe9 is a character, not a byte
		}
		rest = tail
	}
	return `"` + text.String() + `"`
}

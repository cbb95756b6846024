package card

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// pythonOnly matches what Python's repr writes otherwise than JSON: strings, whole numbers as keys, three words, and tuples.
var pythonOnly = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+:|True|False|None|,?\)|\(`)

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null", "(": "[", ")": "]", ",)": "]"}

// unmarshalPython reads a value that is written as JSON, or as Python prints it.
func unmarshalPython(text string, into any) error {
	if !json.Valid([]byte(text)) {
		text = pythonOnly.ReplaceAllStringFunc(text, func(token string) string {
			if word, ok := pythonWords[token]; ok {
				return word
			} else if key, ok := strings.CutSuffix(token, ":"); ok {
				return `"` + key + `":`
			}
			return requoted(token)
		})
	}
	return json.Unmarshal([]byte(text), into)
}

// requoted turns a Python string into a JSON one, or else into something that JSON refuses.
func requoted(token string) string {
	var text strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, token[0])
		if err != nil {
			return "?"
		}
		text.WriteRune(r) // Python's \xe9 is a character, not a byte
		rest = tail
	}
	quoted, _ := json.Marshal(text.String())
	return string(quoted)
}

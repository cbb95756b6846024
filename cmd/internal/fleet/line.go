package fleet

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/line/launch"
)

// VariablePrefix starts the name of every environment variable that a line may read.
const VariablePrefix = "WEFT_VAR_"

// placeholders are the values for a line's {input}, {output} or {attempt}.
type placeholders map[string]string

// placeholderPattern also matches escapes and variables, so that the braces in those are passed over.
var placeholderPattern = regexp.MustCompile(`(?s)\\.|\$?\{\w+\}`)

// fill returns a line with its placeholders and variables filled in, each within the one value where it stands.
// It first turns {input} into ${input}, so that both kinds are quoted in the same way.
func fill(line string, values placeholders, lookUp func(string) (string, bool)) (string, error) {
	line = placeholderPattern.ReplaceAllStringFunc(line, func(match string) string {
		if _, known := values[strings.Trim(match, "{}")]; known {
			return "$" + match
		}
		return match
	})
	var forbidden error
	filled, err := launch.FromFile(line, func(name string) (string, bool) {
		if value, known := values[name]; known {
			return value, true
		}
		if !strings.HasPrefix(name, VariablePrefix) {
			forbidden = fmt.Errorf("a line may read only variables whose names start with %s; "+
				"write ${%[1]s%.80s}, and set that on the workers", VariablePrefix, name)
			return "", false
		}
		return lookUp(name)
	})
	return filled, cmp.Or(forbidden, err)
}

// parseOnWorker parses a line, with the variables of this process.
func parseOnWorker(line string, values placeholders) ([]launch.Chain, error) {
	filled, err := fill(line, values, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	return launch.Parse(filled)
}

// kindOf is the same for an element of Weft's and for GStreamer's of that name.
func kindOf(item launch.Item) string { return strings.TrimPrefix(item.Kind, launch.ForeignPrefix) }

// valueOf returns the last value that a line gives a property, or "".
func valueOf(item launch.Item, property string) (value string) {
	for _, p := range item.Properties {
		if strings.ReplaceAll(p.Name, "_", "-") == property {
			value = p.Value
		}
	}
	return value
}

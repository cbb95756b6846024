package fleet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/launch"
	"github.com/weft/weft/internal/line/secret"
)

// refuseSecrets fails if a line spells out a password, token or stream key, since Temporal stores lines as they are
// written. The chains are the line as [parseUnresolved] parses it.
func refuseSecrets(line string, chains []launch.Chain) error {
	for _, item := range slices.Concat(chains...) {
		for _, p := range item.Properties {
			if literalSecrets(p) != nil {
				return secretError(item.Kind, p)
			}
		}
	}
	for _, p := range commentedProperties(line) {
		if literalSecrets(p) != nil {
			return secretError("a comment", p)
		}
	}
	return nil
}

// literalSecrets returns the secrets in a value that no variable has a part in. So "Bearer ${WEFT_VAR_TOKEN}" is none.
func literalSecrets(p launch.Property) (literal []string) {
	value := p.Value
	// A variable may hold the start of a URL, as in ${WEFT_VAR_CAMERA}/live?password=abc, or just its scheme.
	if strings.HasPrefix(value, unknown+"://") {
		value = "scheme" + strings.TrimPrefix(value, unknown)
	} else if strings.HasPrefix(value, unknown) {
		value = "scheme://" + value
	}
	for _, s := range secret.In(p.Name, value) {
		if !strings.Contains(s, unknown) {
			literal = append(literal, s)
		}
	}
	return literal
}

var (
	comment     = regexp.MustCompile(`(?:^|\s)#(.*)`)
	commentWord = regexp.MustCompile(`(?:([\w:-]+)=)?["']?([^\s"']+)`)
)

// commentedProperties returns the words of a line's comments, where an old URL or user-pw=abc is easily left behind.
func commentedProperties(line string) (all []launch.Property) {
	for _, text := range comment.FindAllStringSubmatch(line, -1) {
		words := commentWord.FindAllStringSubmatch(text[1], -1)
		for _, word := range words {
			// "stream" is an everyday word. It is a key only beside rtmp2sink or rtmp2src, or among their properties.
			isOfRTMP := strings.Contains(text[1], "rtmp2") || strings.Contains(line, "rtmp2") && words[0][1] != ""
			if strings.EqualFold(word[1], "stream") && !isOfRTMP {
				continue
			}
			name, value := cmp.Or(word[1], "location"), variable.ReplaceAllString(word[2], unknown)
			all = append(all, launch.Property{Name: name, Value: value})
		}
	}
	return all
}

// secretError shows how to fix a property. It quotes none of the value, which may hold more secrets than were found.
func secretError(place string, p launch.Property) error {
	name := VariablePrefix + strings.ToUpper(strings.NewReplacer("-", "_", ":", "_").Replace(p.Name))
	fixed := fmt.Sprintf("%s=${%s}", p.Name, name)
	if literalSecrets(p)[0] != p.Value {
		fixed += fmt.Sprintf(", or ${%sPASSWORD} in place of the secret alone", VariablePrefix)
	}
	return fmt.Errorf("%s has a password, token or key in %s, and Temporal would store it\n"+
		"  Write %s, and set that variable in each worker's environment", place, p.Name, fixed)
}

// refuseSecretInputs fails if one of a batch's inputs is a URL with a secret. Temporal would store it as a path.
func refuseSecretInputs(inputs []string) error {
	for i, input := range inputs {
		if len(secret.In("", input)) > 0 {
			return fmt.Errorf("input %d is a URL with a password, token or key, and Temporal would store it\n"+
				"  A batch takes only files; in its line, write a secret as ${%sNAME}", i+1, VariablePrefix)
		}
	}
	return nil
}

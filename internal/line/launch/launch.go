// Package launch reads the grammar of gst-launch-1.0. It knows nothing of what the elements are.
package launch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/limit"
)

// A Chain is items that are linked one to the next.
type Chain []Item

// An Item is a new element, or a reference to a named one.
type Item struct {
	Kind       string
	Properties []Property
	// Reference is "name." or "name.pad", in place of Kind.
	Reference string
	// Element is set on an item that was not written, but stands for some that were. Its only property is its name.
	Element any
}

// A Property is a setting of an element, free of quotes and escapes.
type Property struct{ Name, Value string }

// Parse returns the chains of a line. Caps become capsfilter elements.
func Parse(line string) ([]Chain, error) {
	tokens, err := lex(line, nil)
	if err != nil {
		return nil, err
	}
	return parse(line, tokens)
}

func lex(text string, lookUp func(string) (string, bool)) ([]token, error) {
	if err := limit.LaunchLine.Check(int64(len(text))); err != nil {
		return nil, err
	}
	return (&lexer{text: text, lookUp: lookUp}).tokens()
}

func parse(text string, tokens []token) (chains []Chain, err error) {
	if len(tokens) == 0 {
		return nil, errors.New("the line is empty")
	}
	for i, t := range tokens {
		linked := i > 0 && tokens[i-1].kind == link
		switch {
		case t.kind == link && (i == 0 || linked || i == len(tokens)-1):
			return nil, errorAt(text, t.at, errors.New(`"!" needs an element on each side`))
		case t.kind == link:
		case t.kind == property:
			if i == 0 || tokens[i-1].kind != element && tokens[i-1].kind != property {
				return nil, errorAt(text, t.at, fmt.Errorf("the property %s must follow an element", t.text))
			}
			chain := chains[len(chains)-1]
			last := &chain[len(chain)-1]
			last.Properties = append(last.Properties, Property{t.text, t.value})
		case linked:
			chains[len(chains)-1] = append(chains[len(chains)-1], t.item())
		case t.kind == caps:
			return nil, errorAt(text, t.at, errors.New(`caps must follow a "!"; a value with spaces needs quotes`))
		default:
			chains = append(chains, Chain{t.item()})
		}
	}
	return chains, nil
}

func (t token) item() Item {
	switch t.kind {
	case reference:
		return Item{Reference: t.text}
	case caps:
		return Item{Kind: "capsfilter", Properties: []Property{{"caps", t.text}}}
	default:
		return Item{Kind: t.text}
	}
}

var plainValue = regexp.MustCompile(`^[\w./:,+@%-]+$`)

// Quote returns text as one value of a property, whatever it holds.
func Quote(text string) string {
	if plainValue.MatchString(text) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(text) + `"`
}

// FromArgs returns the line that a command's arguments spell. One argument is a whole line. Among several,
// the shell has already marked where each value ends, so name=value is taken as it stands.
func FromArgs(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := make([]string, len(args))
	inCaps := false // "video/x-raw, width=320" may arrive in pieces
	for i, arg := range args {
		words[i] = arg
		switch key, lastLink := propertyStart.FindString(arg), strings.LastIndex(arg, "!"); {
		case key == "" || inCaps:
			inCaps = inCaps && lastLink < 0 || capsStart.MatchString(strings.TrimSpace(arg[lastLink+1:]))
		case !isQuoted(arg[len(key):]):
			words[i] = key + Quote(arg[len(key):])
		}
	}
	return strings.Join(words, " ")
}

func isQuoted(value string) bool {
	if value == "" || !strings.ContainsAny(value[:1], `"'`) {
		return false
	}
	l := lexer{text: value}
	_, err := l.value(verbatim)
	return err == nil && l.rest() == ""
}

// FromFile returns the line that a file's text spells: without its # comments, and with each ${NAME}
// filled in by lookUp, inside the one value where it stands.
func FromFile(text string, lookUp func(name string) (string, bool)) (string, error) {
	tokens, err := lex(text, lookUp)
	if err != nil {
		return "", err
	}
	if _, err := parse(text, tokens); err != nil { // here, to give positions in the file
		return "", err
	}
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.String()
	}
	return strings.Join(words, " "), nil
}

// ForeignPrefix marks a kind as GStreamer's, even if Weft has one of that name.
const ForeignPrefix = "gst:"

package launch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/limit"
)

type tokenKind uint8

const (
	link tokenKind = iota
	element
	reference
	property
	caps
)

type token struct {
	kind        tokenKind
	text, value string // a property has both
	at          int
}

func (t token) String() string {
	switch t.kind {
	case property:
		return t.text + "=" + Quote(t.value)
	case caps:
		return "capsfilter caps=" + Quote(t.text)
	default:
		return t.text
	}
}

const name = `[\pL\pN_][\pL\pM\pN_:%-]*`

var (
	propertyStart = regexp.MustCompile(`^(` + name + `)[\s\pZ]*=`)
	capsStart     = regexp.MustCompile(`^["']?[a-zA-Z]+/[\w.+-]`)
	referenceWord = regexp.MustCompile(`^` + name + `\.(` + name + `)?`)
	elementWord   = regexp.MustCompile(`^` + name)
	noValue       = regexp.MustCompile(`^!?([\s\pZ]|$)`)
	variable      = regexp.MustCompile(`^\$\{(\w+)\}`)
)

type lexer struct {
	text string
	at   int
	// lookUp is set for the text of a file, which may also hold comments.
	lookUp   func(string) (string, bool)
	expanded int // the bytes that variables have added
}

func (l *lexer) rest() string { return l.text[l.at:] }

func (l *lexer) tokens() (all []token, err error) {
	var elements int64
	for l.skipSpace(); l.rest() != ""; l.skipSpace() {
		t := token{at: l.at}
		err = l.read(&t)
		if err == nil && (t.kind == element || t.kind == caps) {
			elements++
			err = limit.Elements.Check(elements)
		}
		if err != nil {
			return nil, errorAt(l.text, t.at, err)
		}
		all = append(all, t)
	}
	return all, nil
}

// continuation is a backslash at the end of a line, as in a command pasted from a shell.
var continuation = regexp.MustCompile(`^\\[\t\pZ]*\r?\n`)

// atSpace takes in the no-break spaces of a line copied from a web page.
func (l *lexer) atSpace() bool {
	next, _ := utf8.DecodeRuneInString(l.rest())
	return unicode.IsSpace(next)
}

func (l *lexer) skipSpace() {
	for before := -1; before != l.at; {
		before = l.at
		l.at = len(l.text) - len(strings.TrimLeftFunc(l.rest(), unicode.IsSpace))
		l.at += len(continuation.FindString(l.rest()))
		if l.lookUp != nil && strings.HasPrefix(l.rest(), "#") {
			comment, _, _ := strings.Cut(l.rest(), "\n")
			l.at += len(comment)
		}
	}
}

func (l *lexer) read(t *token) (err error) {
	rest := l.rest()
	switch key := propertyStart.FindStringSubmatch(rest); {
	case rest[0] == '!':
		t.kind, t.text = link, "!"
	case key != nil:
		l.at = len(l.text) - len(strings.TrimLeft(rest[len(key[0]):], " \t\u00a0"))
		t.kind, t.text = property, key[1]
		if noValue.MatchString(l.rest()) {
			return fmt.Errorf("%s has no value", t.text)
		}
		t.value, err = l.value(verbatim)
		return err
	case capsStart.MatchString(rest):
		t.kind = caps
		t.text, err = l.caps()
		return err
	case referenceWord.MatchString(rest):
		t.kind, t.text = reference, referenceWord.FindString(rest)
	case elementWord.MatchString(rest):
		t.kind, t.text = element, elementWord.FindString(rest)
	case rest[0] == '(' || rest[0] == ')':
		return errors.New("bins in brackets are not supported; leave the brackets out")
	default:
		const advice = "a value with spaces needs quotes"
		return fmt.Errorf(`expected an element, a property, caps or "!", not %.1q; %s`, rest, advice)
	}
	l.at += len(t.text)
	return nil
}

// value reads up to white space, or if it starts with a quote, up to the matching one.
// The value of a variable passes through escape.
func (l *lexer) value(escape func(string) string) (string, error) {
	quote := l.rest()[:1]
	quoted, ends := strings.ContainsAny(quote, `"'`), l.atSpace
	if quoted {
		ends = func() bool { return strings.HasPrefix(l.rest(), quote) }
		l.at++
	}
	var value strings.Builder
	for l.rest() != "" && !ends() {
		if expanded, err := l.expand(&value, escape); err != nil {
			return "", err
		} else if expanded {
			continue
		}
		if !quoted && continuation.MatchString(l.rest()) {
			break
		}
		if l.text[l.at] == '\\' && len(l.rest()) > 1 {
			l.at++
		}
		value.WriteByte(l.text[l.at])
		l.at++
	}
	if !quoted {
		return value.String(), nil
	}
	return value.String(), l.closeQuote(quote)
}

var afterQuote = regexp.MustCompile(`^([\s\pZ!\\]|$)`)

func (l *lexer) closeQuote(quote string) error {
	if l.rest() == "" {
		return fmt.Errorf("the quote %s is never closed", quote)
	}
	l.at++
	if !afterQuote.MatchString(l.rest()) {
		return errors.New("the value goes on after its closing quote")
	}
	return nil
}

// caps reads up to the next link, and leaves the quotes and escapes inside to the parser of caps.
func (l *lexer) caps() (string, error) {
	if strings.ContainsAny(l.rest()[:1], `"'`) {
		return l.value(escapeAll)
	}
	var text strings.Builder
	quoted := false
	for l.rest() != "" && (quoted || l.text[l.at] != '!') {
		if expanded, err := l.expand(&text, escapeAll); err != nil {
			return "", err
		} else if expanded {
			continue
		}
		if !quoted {
			before := l.at
			l.skipSpace()
			if l.at != before {
				if l.rest() != "" && l.text[l.at] != '!' {
					text.WriteByte(' ')
				}
				continue
			}
		}
		size := 1
		if l.text[l.at] == '\\' && len(l.rest()) > 1 {
			size = 2
		}
		quoted = quoted != (l.text[l.at] == '"')
		text.WriteString(l.rest()[:size])
		l.at += size
	}
	if quoted {
		return "", l.closeQuote(`"`)
	}
	return text.String(), nil
}

// expand writes the value of the ${NAME} that comes next, if one does.
func (l *lexer) expand(to *strings.Builder, escape func(string) string) (bool, error) {
	if l.lookUp == nil || l.text[l.at] != '$' {
		return false, nil
	}
	match := variable.FindStringSubmatch(l.rest())
	if match == nil {
		return false, nil
	}
	value, set := l.lookUp(match[1])
	if !set {
		return false, fmt.Errorf("the environment variable %s is not set", match[1])
	}
	to.WriteString(escape(value))
	l.at, l.expanded = l.at+len(match[0]), l.expanded+len(value)
	return true, limit.LaunchLine.Check(int64(l.expanded))
}

func verbatim(text string) string { return text }

func escapeAll(text string) string {
	escaped := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		escaped = append(escaped, '\\', text[i])
	}
	return string(escaped)
}

// errorAt gives a position, and not the text there, which may hold a password.
func errorAt(text string, at int, err error) error {
	before := text[:at]
	column := len([]rune(before[strings.LastIndex(before, "\n")+1:])) + 1
	if !strings.Contains(text, "\n") {
		return fmt.Errorf("column %d: %w", column, err)
	}
	return fmt.Errorf("line %d, column %d: %w", strings.Count(before, "\n")+1, column, err)
}

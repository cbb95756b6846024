package buffers

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxAlternatives bounds a list, and the structures in caps, since intersecting two tries every pair.
const maxAlternatives = 256

// ParseCaps reads caps in GStreamer's syntax, with types, quotes, lists and ranges.
func ParseCaps(text string) (Caps, error) {
	switch strings.TrimSpace(text) {
	case "ANY":
		return Caps{}, nil
	case "EMPTY", "NONE":
		return capsOf(nil), nil
	}
	p := capsParser{rest: text}
	var alternatives []structure
	for {
		alternatives = append(alternatives, p.structure())
		if len(alternatives) > maxAlternatives {
			p.fail("there are over %d alternatives", maxAlternatives)
		}
		if !p.accept(';') || p.atEnd() { // after an error it accepts nothing
			break
		}
	}
	if !p.atEnd() {
		p.expected(`"," or ";"`)
	}
	if p.err != nil {
		return Caps{}, fmt.Errorf("caps %.200q: %w", text, p.err)
	}
	return capsOf(alternatives), nil
}

// MustParseCaps is [ParseCaps] for text in a program. It panics on an error.
func MustParseCaps(text string) Caps {
	c, err := ParseCaps(text)
	if err != nil {
		panic(err)
	}
	return c
}

// UnmarshalText implements [encoding.TextUnmarshaler], so that a property can be Caps.
func (c *Caps) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCaps(string(text))
	return errors.Unwrap(err) // the caller knows the text
}

// A capsParser keeps its first error, and reads nothing after it.
type capsParser struct {
	rest string
	err  error
}

func (p *capsParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

func (p *capsParser) expected(what string) {
	if p.atEnd() {
		p.fail("expected %s at the end", what)
	}
	p.fail("expected %s at %.20q", what, p.rest)
}

func (p *capsParser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

func (p *capsParser) atEnd() bool {
	p.skipSpace()
	return p.rest == ""
}

func (p *capsParser) accept(c byte) bool {
	if p.atEnd() || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *capsParser) require(c byte) {
	if !p.accept(c) {
		p.expected(strconv.Quote(string(c)))
	}
}

func (p *capsParser) word(what string) string {
	p.skipSpace()
	after := strings.TrimLeftFunc(p.rest, isWordRune)
	word := p.rest[:len(p.rest)-len(after)]
	p.rest = after
	if word == "" {
		p.expected(what)
	}
	return word
}

func (p *capsParser) structure() structure {
	s := structure{p.word("a media type, such as video/x-raw"), map[string]choice{}}
	if !strings.Contains(s.media, "/") {
		p.fail("%q is not a media type, such as video/x-raw", s.media)
	}
	if p.accept('(') {
		if feature := p.word("a kind of memory"); feature != "memory:SystemMemory" && feature != "ANY" {
			p.fail("%s is not a kind of memory that caps can ask for", feature)
		}
		p.require(')')
	}
	for p.accept(',') {
		name := p.word("a field's name")
		p.require('=')
		if _, twice := s.fields[name]; twice {
			p.fail("%s is given twice", name)
		}
		s.fields[name] = p.choice(s.media, name)
	}
	return s
}

func (p *capsParser) choice(media, name string) (c choice) {
	kind := p.kind("")
	if !p.accept('{') {
		return choice{p.span(media, name, kind)}
	}
	for {
		c = append(c, p.span(media, name, p.kind(kind)))
		if len(c) > maxAlternatives {
			p.fail("%s has over %d values", name, maxAlternatives)
		}
		if !p.accept(',') {
			break
		}
	}
	p.require('}')
	return c
}

// kind reads a type in brackets, if there is one.
func (p *capsParser) kind(otherwise string) string {
	if !p.accept('(') {
		return otherwise
	}
	defer p.require(')')
	return p.word("a type")
}

func (p *capsParser) span(media, name, kind string) span {
	if !p.accept('[') {
		s := p.scalar(media, name, kind)
		return span{s, s}
	}
	low := p.scalar(media, name, p.kind(kind))
	p.require(',')
	high := p.scalar(media, name, p.kind(kind))
	p.require(']')
	if !low.isNumber() || !high.isNumber() || low.number > high.number {
		p.fail("the range of %s must go from a number up to another", name)
	}
	return span{low, high}
}

func (p *capsParser) scalar(media, name, kind string) scalar {
	s, err := typed(p.text(), kind)
	if err == nil {
		s, err = knownField(media, name, s)
	}
	if err != nil {
		p.fail("%s=%v: %w", name, s, err)
	}
	return s
}

// text reads a bare or quoted value. A backslash makes the next character plain.
func (p *capsParser) text() string {
	quoted := p.accept('"')
	var text []byte
	for ; p.rest != ""; p.rest = p.rest[1:] {
		c := p.rest[0]
		if c == '\\' && len(p.rest) > 1 {
			p.rest = p.rest[1:]
		} else if quoted && c == '"' || !quoted && strings.IndexByte(",;{}[]()\" \t\r\n", c) >= 0 {
			break
		}
		text = append(text, p.rest[0])
	}
	if quoted {
		p.require('"')
	} else if len(text) == 0 {
		p.expected("a value")
	}
	return string(text)
}

// typed checks a value against the type that was written before it.
func typed(text, kind string) (scalar, error) {
	s := newScalar(text)
	valid := true
	switch kind {
	case "", "string", "str", "s", "buffer", "bitmask":
	case "int", "i", "uint", "u", "int64", "uint64", "gint", "guint", "gint64", "guint64":
		valid = s.number == math.Trunc(s.number)
	case "float", "f", "double", "d", "fraction":
		valid = s.isNumber()
	case "boolean", "bool", "b":
		truth := slices.Contains([]string{"true", "yes", "t", "1"}, strings.ToLower(text))
		valid = truth || slices.Contains([]string{"false", "no", "f", "0"}, strings.ToLower(text))
		s = newScalar(strconv.FormatBool(truth))
	default:
		return s, fmt.Errorf("there is no type %q", kind)
	}
	if !valid {
		return newScalar(text), errors.New("it is not of type " + kind)
	}
	return s, nil
}

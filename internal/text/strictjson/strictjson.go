// Package strictjson reads the JSON files that people write by hand. Where encoding/json would shrug,
// at an unknown or repeated key, it fails; and its errors give the line.
package strictjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/weft/weft/internal/text/spelling"
)

// Unmarshal reads text into a pointer to a struct whose fields all have json tags.
// A struct's key whose value is null counts as absent, and a whole number may be written as 320.0.
func Unmarshal(text string, into any) error { return UnmarshalChecking(text, into, nil) }

// UnmarshalChecking also calls check after each key that is in no list, so that its error has that key's line.
func UnmarshalChecking(text string, into any, check func() error) error {
	if err := CheckSyntax(text); err != nil {
		return err
	}
	r := reader{json.NewDecoder(strings.NewReader(text)), text, check}
	if err := r.value(reflect.ValueOf(into).Elem(), ""); err != nil {
		return fmt.Errorf("line %d: %w", lastLine(text[:r.InputOffset()]), err)
	}
	return nil
}

// CheckSyntax says where and why a text is not JSON, if it is not.
func CheckSyntax(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty")
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		end := len(text)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = int(syntax.Offset)
		}
		return fmt.Errorf("line %d: it is not valid JSON: %w%s", lastLine(text[:end]), err, syntaxHint(text[:end]))
	}
	return nil
}

const space = " \t\r\n"

func lastLine(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }

// syntaxHint names what other languages allow, given the text up to and including the first wrong character.
func syntaxHint(text string) string {
	before, wrong := strings.TrimRight(text[:len(text)-1], space), text[len(text)-1]
	switch {
	case wrong == '/' || wrong == '#':
		return "; JSON has no comments"
	case wrong == '\'':
		return "; JSON has double quotes only"
	case (wrong == '}' || wrong == ']') && strings.HasSuffix(before, ","):
		return "; remove the comma before it"
	}
	return ""
}

type reader struct {
	*json.Decoder
	text  string
	check func() error
}

func (r reader) atNull() bool {
	return strings.HasPrefix(strings.TrimLeft(r.text[r.InputOffset():], space+":,"), "null")
}

func (r reader) value(into reflect.Value, path string) error {
	switch t := into.Type(); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		return r.value(into.Elem(), path)
	case t.Kind() == reflect.Struct:
		return r.fields(into, path)
	case t.Kind() == reflect.Map:
		return r.entries(into, path)
	case t.Kind() == reflect.Slice:
		return r.list(into, path)
	case t.Kind() == reflect.Int:
		return r.wholeNumber(into, path)
	}
	return r.decode(into.Addr().Interface(), path)
}

func (r reader) decode(into any, path string) error {
	isNull := r.atNull()
	err := r.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has a JSON %.40s where %s belongs", path, wrong.Value, describe(wrong.Type))
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	} else if isNull {
		return fmt.Errorf("%s has a null in its list", path)
	}
	return nil
}

func (r reader) wholeNumber(into reflect.Value, path string) error {
	var number float64
	if err := r.decode(&number, path); err != nil {
		return err
	}
	if number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return fmt.Errorf("%s has %v where a whole number below 2^31 belongs", path, number)
	}
	into.SetInt(int64(number))
	return nil
}

func (r reader) list(into reflect.Value, path string) error {
	r.check = nil
	return r.between('[', path, "a list", func() error {
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		return r.value(into.Index(into.Len()-1), path)
	})
}

func (r reader) fields(into reflect.Value, path string) error {
	var keys []string
	for field := range into.Type().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return r.object(path, func(key, name string) error {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("unknown key %.80q%s", name, spelling.Hint(key, keys))
		}
		if err := r.unlessNull(into.Field(slices.Index(keys, key)), name); err != nil || r.check == nil {
			return err
		}
		return r.check()
	})
}

func (r reader) entries(into reflect.Value, path string) error {
	into.Set(reflect.MakeMap(into.Type()))
	return r.object(path, func(key, name string) error {
		entry := reflect.New(into.Type().Elem()).Elem()
		if r.atNull() { // to leave it out might stop a camera
			if err := r.Decode(new(any)); err != nil {
				return err
			}
			return fmt.Errorf("%s is null; give it a value, or remove it", name)
		}
		err := r.value(entry, name)
		into.SetMapIndex(reflect.ValueOf(key), entry)
		return err
	})
}

func (r reader) unlessNull(into reflect.Value, path string) error {
	if r.atNull() {
		return r.Decode(new(any))
	}
	return r.value(into, path)
}

// object calls member to read the value of each key. The name is the key's whole path.
func (r reader) object(path string, member func(key, name string) error) error {
	seen := map[string]bool{}
	return r.between('{', path, "an object", func() error {
		token, err := r.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		name := strings.TrimPrefix(path+"."+key, ".")
		if seen[key] {
			return fmt.Errorf("%.80s is given twice", name)
		}
		seen[key] = true
		return member(key, name)
	})
}

// between calls item for all that stands between a pair of brackets.
func (r reader) between(open json.Delim, path, what string, item func() error) error {
	if token, _ := r.Token(); token != open {
		return fmt.Errorf("%s must be %s", strings.TrimSpace("the value "+path), what)
	}
	for r.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := r.Token()
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	default:
		return "a number"
	}
}

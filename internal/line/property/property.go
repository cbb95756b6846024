// Package property treats the exported fields of an element's struct as its properties.
// The tags that it reads are documented with pipeline.Element.
package property

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/text/spelling"
)

// A Property is one field of one element.
type Property struct {
	Name, Doc, Default string
	Required, Live     bool
	Choices            []string
	// Min and Max are empty where there is no bound.
	Min, Max string
	// File is "read" or "write" if the property names a file.
	File string

	bare  bareRule
	index []int
	field reflect.Value
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// List returns the properties of a pointer to a struct, in the order of their fields.
func List(element any) (all []Property) {
	value := reflect.ValueOf(element)
	if value.Kind() != reflect.Pointer || value.Elem().Kind() != reflect.Struct {
		return nil
	}
	for _, p := range declared(value.Elem().Type()) {
		field, err := value.Elem().FieldByIndexErr(p.index)
		if err != nil { // it lies behind a nil embedded pointer
			continue
		}
		p.field = field
		all = append(all, p)
	}
	return all
}

// declarations remembers what declared has found for each type, since a line may use one thousands of times.
var declarations sync.Map

func declared(element reflect.Type) (all []Property) {
	if known, ok := declarations.Load(element); ok {
		return known.([]Property)
	}
	for _, field := range reflect.VisibleFields(element) {
		tag := field.Tag
		if !field.IsExported() || field.Anonymous || tag.Get("name") == "-" || describe(field.Type) == "" {
			continue
		}
		all = append(all, Property{
			Name:     cmp.Or(tag.Get("name"), strings.ToLower(wordStart.ReplaceAllString(field.Name, "$1$3-$2$4"))),
			Doc:      tag.Get("doc"),
			Default:  tag.Get("default"),
			Required: tag.Get("required") == "true",
			Live:     tag.Get("live") == "true",
			Choices:  strings.FieldsFunc(tag.Get("choices"), func(r rune) bool { return r == ',' }),
			Min:      tag.Get("min"),
			Max:      tag.Get("max"),
			bare:     bareRuleOf(tag),
			File:     tag.Get("file"),
			index:    field.Index,
		})
	}
	declarations.Store(element, all)
	return all
}

// Type describes the values that the property takes, such as "integer".
func (p Property) Type() string {
	if len(p.Choices) > 0 {
		return "one of " + strings.Join(p.Choices, ", ")
	}
	return describe(p.field.Type())
}

// String returns the property's value, as Go prints it.
func (p Property) String() string { return fmt.Sprint(reflect.Indirect(p.field)) }

// Path returns the file that the property names, or "" if it names none.
func (p Property) Path() string {
	if p.File == "" || p.field.Kind() != reflect.String {
		return ""
	}
	return p.field.String()
}

// Texts returns the value of a property that is text or caps, or the items of a list of texts. Others have none.
func (p Property) Texts() []string {
	value := reflect.Indirect(p.field)
	if !value.IsValid() || value.IsZero() {
		return nil
	}
	if value.Kind() == reflect.String {
		return []string{value.String()}
	}
	if stringer, ok := reflect.TypeAssert[fmt.Stringer](value); ok {
		return []string{stringer.String()}
	}
	texts, _ := reflect.TypeAssert[[]string](value)
	return texts
}

// Set sets the named property from text. As in GStreamer, "_" may stand for "-" in its name.
func Set(element any, name, text string) error {
	all := List(element)
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Name
		if p.Name == strings.ReplaceAll(name, "_", "-") {
			return p.set(text)
		}
	}
	return fmt.Errorf("unknown property %.80q%s", name, spelling.Hint(name, append(names, "name")))
}

// Changed returns a new element with the same properties, but for one that is live.
func Changed(element any, name, text string) (any, error) {
	changed := reflect.New(reflect.TypeOf(element).Elem()).Interface()
	for i, p := range List(element) {
		if p.Name != strings.ReplaceAll(name, "_", "-") {
			List(changed)[i].field.Set(p.field)
		} else if !p.Live {
			return nil, fmt.Errorf("%s cannot change while the pipeline runs", p.Name)
		}
	}
	if err := Set(changed, name, text); err != nil {
		return nil, err
	}
	return changed, Check(changed)
}

func (p Property) set(text string) error {
	if i := slices.IndexFunc(p.Choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
		text = p.Choices[i]
	} else if len(text) == 1 && int(text[0]-'0') < len(p.Choices) { // GStreamer takes a choice's number too
		text = p.Choices[text[0]-'0']
	}
	if text == "" && len(p.Choices) > 0 { // which Check would take for unset
		return p.checkValue(reflect.ValueOf(text))
	}
	if err := parse(p.field, text, p.bare); err != nil {
		return fmt.Errorf("%s=%.80q: %w", p.Name, text, err)
	}
	return nil
}

// SetDefaults gives each property that is zero its default.
func SetDefaults(element any) error {
	for _, p := range List(element) {
		if p.Default != "" && p.field.IsZero() {
			if err := p.set(p.Default); err != nil {
				return fmt.Errorf("the default of %w", err)
			}
		}
	}
	return nil
}

// Check reports the first property whose value its tags rule out.
func Check(element any) error {
	for _, p := range List(element) {
		if p.Required && p.field.IsZero() {
			return fmt.Errorf("%s must be set: %s", p.Name, p.Doc)
		}
		if len(p.Choices) > 0 && p.field.IsZero() {
			continue
		}
		if err := p.checkValue(reflect.Indirect(p.field)); err != nil {
			return err
		}
	}
	return nil
}

func (p Property) checkValue(value reflect.Value) error {
	switch {
	case !value.IsValid():
	case value.Kind() == reflect.Slice:
		for _, item := range value.Seq2() {
			if err := p.checkValue(item); err != nil {
				return err
			}
		}
	case len(p.Choices) > 0 && !slices.Contains(p.Choices, fmt.Sprint(value)):
		return fmt.Errorf("%s=%.80q: it must be %s", p.Name, fmt.Sprint(value), p.Type())
	case p.Min != "" && p.compare(value, p.Min) < 0:
		return fmt.Errorf("%s=%v: it must be at least %s", p.Name, value, p.Min)
	case p.Max != "" && p.compare(value, p.Max) > 0:
		return fmt.Errorf("%s=%v: it must be at most %s", p.Name, value, p.Max)
	case value.Type() == durationType:
		if err := p.bare.checkLength(time.Duration(value.Int())); err != nil {
			return fmt.Errorf("%s=%v: %w", p.Name, value, err)
		}
	}
	return nil
}

// compare orders a number against a bound from a tag. A bound that cannot be read binds nothing.
func (p Property) compare(value reflect.Value, text string) int {
	bound := reflect.New(value.Type()).Elem()
	float := reflect.TypeFor[float64]()
	anyLength := bareRule{unit: p.bare.unit, longest: math.MaxInt64}
	if parse(bound, text, anyLength) != nil || !value.CanConvert(float) {
		return 0
	}
	return cmp.Compare(value.Convert(float).Float(), bound.Convert(float).Float())
}

package pipelinetest

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/pipeline"
)

var summaryAndLine = regexp.MustCompile(`(?s)^\S.*\n[\t ]+\S`)

// checkDeclaration checks what can be known of an element without running it.
func checkDeclaration(e pipeline.Element, newElement func() pipeline.Element) error {
	v := reflect.ValueOf(e)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return errors.New("it is not a pointer to a struct")
	}
	if v.Elem().Type().Size() > 0 && e == newElement() { // pointers to empty structs may all be equal
		return errors.New("newElement must return a new element each time")
	}
	for _, p := range property.List(e) {
		if p.Doc == "" {
			return fmt.Errorf(`the property %s has no doc:"..." tag`, p.Name)
		}
		if p.Default == "" {
			continue
		}
		if err := checkDefault(newElement(), p.Name, p.Default); err != nil {
			return fmt.Errorf("with the default of %s: %w", p.Name, err)
		}
	}
	for _, kind := range pipeline.Kinds() {
		if reflect.TypeOf(kind.New()) == reflect.TypeOf(e) && !summaryAndLine.MatchString(kind.Doc) {
			return fmt.Errorf("the doc of %s needs a summary, and then an indented launch line", kind.Name)
		}
	}
	return nil
}

// checkDefault checks that a new element is valid with a property set to its default.
func checkDefault(e pipeline.Element, name, value string) error {
	if err := property.SetDefaults(e); err != nil {
		return err
	}
	if err := property.Set(e, name, value); err != nil {
		return err
	}
	return property.Check(e)
}

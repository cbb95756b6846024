package pipelinetest

import (
	"cmp"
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
	if v := reflect.ValueOf(e); v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return errors.New("it is not a pointer to a struct")
	} else if v.Elem().Type().Size() > 0 && e == newElement() {
		return errors.New("newElement must return a new element each time")
	}
	for _, p := range property.List(e) {
		if p.Doc == "" {
			return fmt.Errorf(`the property %s has no doc:"..." tag`, p.Name)
		}
		if p.Default == "" {
			continue
		}
		other := newElement()
		if err := cmp.Or(property.SetDefaults(other), property.Set(other, p.Name, p.Default), property.Check(other)); err != nil {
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

package main

import (
	"cmp"
	"fmt"
	"go/types"
	"log"
	"reflect"
	"strings"
)

// documents are the JSON that users read or write, and the types that give each its shape.
var documents = []struct{ name, folder, typeName string }{
	{"camera-event", "cmd/weft-camera", "event"},
	{"camera-filters", "cmd/weft-camera", "filters"},
	{"camera-found", "cmd/weft-camera", "foundCamera"},
	{"camera-history", "cmd/weft-camera", "history"},
	{"camera-app-settings", "cmd/weft-camera", "shownSettings"},
	{"camera-app-status", "cmd/weft-camera", "appStatus"},
	{"camera-settings", "cmd/weft-camera/internal/store", "version1Camera"},
	{"camera-trial", "cmd/weft-camera", "trialResult"},
	{"camera-status", "cmd/weft-camera", "status"},
	{"card", "internal/model/card", "Card"},
	{"fleet-status", "cmd/internal/fleet", "Status"},
	{"mqtt-event", "elements/output", "eventMessage"},
	{"result", "elements/output", "result"},
	{"stats", "pipeline", "Stats"},
	{"zones", "elements/vision", "ZoneConfig"},
}

// fields has a line for each key of each document.
func (t tree) fields() string {
	var lines strings.Builder
	for _, d := range documents {
		object := t[d.folder].Types.Scope().Lookup(d.typeName)
		if object == nil {
			log.Fatalf("%s has no type %s; if it has moved, tell fields.go", d.folder, d.typeName)
		}
		listKeys(&lines, d.name+" ", object.Type())
	}
	return lines.String()
}

func listKeys(lines *strings.Builder, path string, t types.Type) {
	if hasOwnEncoding(t) {
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		listKeys(lines, path+".*", t.Elem())
	case *types.Pointer:
		listKeys(lines, path, t.Elem())
	case interface{ Elem() types.Type }:
		listKeys(lines, path+"[]", t.Elem())
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			key, options, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			switch {
			case field.Embedded() && key == "":
				listKeys(lines, path, field.Type())
			case field.Exported() && key != "-":
				key = path + "." + cmp.Or(key, field.Name())
				if options != "" {
					options = ", may be absent"
				}
				fmt.Fprintf(lines, "%s: %s%s\n", key, kindOf(field.Type()), options)
				listKeys(lines, key, field.Type())
			}
		}
	}
}

func hasOwnEncoding(t types.Type) bool {
	return types.NewMethodSet(types.NewPointer(t)).Lookup(nil, "UnmarshalJSON") != nil
}

func kindOf(t types.Type) string {
	if t.String() == "encoding/json.RawMessage" {
		return "any value"
	}
	if named, ok := t.(*types.Named); ok && hasOwnEncoding(t) {
		return strings.ToLower(named.Obj().Name())
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		return "map of " + kindOf(t.Elem())
	case *types.Pointer:
		return kindOf(t.Elem())
	case interface{ Elem() types.Type }:
		return "list of " + kindOf(t.Elem())
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		case t.Info()&types.IsInteger != 0:
			return "integer"
		case t.Info()&types.IsFloat != 0:
			return "number"
		}
		return "text"
	}
	return "object"
}

package card

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// IsEmpty reports whether the card says nothing at all.
func (c *Card) IsEmpty() bool { return reflect.ValueOf(*c).IsZero() }

// String gives the card as Read takes it, with a line for each key that is set.
func (c *Card) String() string { return "{\n  " + members(*c, ",\n  ") + "\n}" }

func members(object any, separator string) string {
	var set []string
	for field, value := range reflect.ValueOf(object).Fields() {
		if !value.IsZero() {
			set = append(set, fmt.Sprintf("%q: %s", field.Tag.Get("json"), written(value.Interface())))
		}
	}
	return strings.Join(set, separator)
}

func written(value any) string {
	switch v := value.(type) {
	case Input, Head:
		return "{" + members(v, ", ") + "}"
	case Labels:
		value = v.Names
	}
	text, _ := json.Marshal(value) // check has refused what JSON cannot hold
	return string(text)
}

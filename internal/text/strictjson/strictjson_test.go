package strictjson_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/internal/text/strictjson"
)

type point struct {
	X int `json:"x"`
}

type shape struct {
	Name   string           `json:"name"`
	Closed bool             `json:"closed"`
	Scale  *float64         `json:"scale"`
	Points []point          `json:"points"`
	Tags   map[string][]int `json:"tags"`
}

func TestUnmarshal(t *testing.T) {
	for text, want := range map[string]shape{
		`{}`: {},
		`{"name": "null", "closed": true, "scale": 0}`:               {Name: "null", Closed: true, Scale: new(0.0)},
		`{"points": [{"x": 1}, {"x": -2.0}, {"x": 3e2}]}`:            {Points: []point{{1}, {-2}, {300}}},
		`{"tags": {"a": [1, 2.0]}}`:                                  {Tags: map[string][]int{"a": {1, 2}}},
		`{"name" : null, "scale":null, "points": null, "tags":null}`: {},
	} {
		var got shape
		if err := strictjson.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		" \n": "it is empty",
		"{\n\"name\": \"a\",\n}": "line 3: it is not valid JSON: " +
			"invalid character '}' looking for beginning of object key string; remove the comma",
		"// a shape\n{}":                   "JSON has no comments",
		`{'name': 'a'}`:                    "double quotes only",
		"{\n\"name\":":                     "line 2: it is not valid JSON: unexpected end",
		`{} {}`:                            "not valid JSON",
		`[]`:                               "the value must be an object",
		`null`:                             "the value must be an object",
		"{\n\n\"nmae\": null}":             `line 3: unknown key "nmae"; did you mean "name"?`,
		`{"Name": "a"}`:                    `unknown key "Name"; did you mean "name"?`,
		`{"points": [{"y": 1}]}`:           `unknown key "points.y"`,
		`{"name": "a", "name": "b"}`:       "name is given twice",
		`{"tags": {"a": [1], "a": [2]}}`:   "tags.a is given twice",
		`{"name": 1}`:                      "name has a JSON number where text belongs",
		`{"closed": "yes"}`:                "where true or false belongs",
		"{\n\"scale\": \"1\"\n}":           "line 2: scale has a JSON string where a number belongs",
		`{"scale": 1e999}`:                 "scale has a JSON number 1e999",
		`{"points": {"x": 1}}`:             "points must be a list",
		`{"points": [{"x": 1.5}]}`:         "points.x has 1.5 where a whole number",
		`{"points": [{"x": 12345678901}]}`: "a whole number below 2^31",
		`{"tags": {"b": null}}`:            "tags.b is null",
		`{"tags": {"a": [1, null]}}`:       "tags.a has a null in its list",
	} {
		if err := strictjson.Unmarshal(text, new(shape)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

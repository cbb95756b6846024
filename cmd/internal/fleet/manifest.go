package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/strictjson"
	"github.com/weft/weft/internal/text/textfile"
	"github.com/weft/weft/pipeline"
)

var manifestLimit = limit.Limit{Name: "fleet file", Max: 16 << 20, Unit: "bytes"}

const longestName = 200

// A Manifest is the pipelines that should run, by name.
type Manifest map[string]checkedLine

// A checkedLine is checked as it is read, so that an error tells where in the file it is.
type checkedLine string

func (l *checkedLine) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*string)(l)); err != nil {
		return err
	}
	_, err := check(string(*l), placeholders{"attempt": "1"})
	return err
}

// ReadManifest reads a fleet file. An error in its JSON or its lines wraps [pipeline.ErrInvalid].
func ReadManifest(name string) (Manifest, error) {
	text, err := textfile.Read(name, manifestLimit)
	if err != nil {
		return nil, err
	}
	var contents struct {
		Pipelines Manifest `json:"pipelines"`
	}
	if err := strictjson.Unmarshal(text, &contents); err != nil {
		return nil, pipeline.Invalidf("%s: %w", name, err)
	}
	if contents.Pipelines == nil {
		return nil, pipeline.Invalidf(`%s: it has no "pipelines"; to stop them all, write {"pipelines":{}}`, name)
	}
	for key := range contents.Pipelines {
		if err := checkName(key); err != nil {
			return nil, pipeline.Invalidf("%s: %w", name, err)
		}
	}
	return contents.Pipelines, nil
}

func checkName(name string) error {
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the name %.80q must have 1 to %d bytes, and no control characters", name, longestName)
	}
	return nil
}

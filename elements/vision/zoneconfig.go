package vision

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/text/strictjson"
	"github.com/weft/weft/internal/text/textfile"
	"github.com/weft/weft/pipeline"
)

// A ZoneConfig is what [Zones] reads from its file, which [json.Marshal] can write.
type ZoneConfig struct {
	Zones []Shape `json:"zones"`
	Lines []Shape `json:"lines"`
}

var zoneFileLimit = limit.Limit{Name: "zones file", Max: 1 << 20, Unit: "bytes"}

// Check reports the first shape that [Zones] would refuse.
func (c ZoneConfig) Check() error {
	_, err := c.firstFault()
	return err
}

// firstFault numbers the zones first, and then the lines.
func (c ZoneConfig) firstFault() (int, error) {
	sources := map[string][]string{} // by name
	for i, s := range slices.Concat(c.Zones, c.Lines) {
		isLine := i >= len(c.Zones)
		kind := "zone"
		if isLine {
			kind = "line"
		}
		err := s.check(isLine)
		clashes := func(source string) bool { return source == s.Source || source == "" || s.Source == "" }
		if err == nil && !s.Ignore {
			if slices.ContainsFunc(sources[s.Name], clashes) {
				err = errors.New("another zone or line of the same source has that name")
			}
			sources[s.Name] = append(sources[s.Name], s.Source)
		}
		if err != nil {
			return i, fmt.Errorf("the %s %.80q: %w", kind, s.Name, err)
		}
	}
	return 0, nil
}

// shapesOf returns a source's shapes, as frames carry them.
func (c ZoneConfig) shapesOf(source string) (shapes buffers.Shapes) {
	for _, s := range c.keyedShapesOf(source) {
		shapes = append(shapes, buffers.Shape{
			Name: s.Name, Points: s.corners(), Line: s.isLine, Ignore: s.Ignore, Directions: s.Directions,
		})
	}
	return shapes
}

func (c ZoneConfig) keyedShapesOf(source string) []keyedShape {
	return c.shapesWhere(func(named string) bool { return named == source })
}

// shapesWhere returns the shapes for all sources, and those for the named sources that a function chooses.
func (c ZoneConfig) shapesWhere(chooses func(source string) bool) (shapes []keyedShape) {
	for i, s := range slices.Concat(c.Zones, c.Lines) {
		if s.Source == "" || chooses(s.Source) {
			shapes = append(shapes, keyedShape{Shape: s, isLine: i >= len(c.Zones)})
		}
	}
	return shapes
}

// shapesFeeding returns the shapes that can apply to the sources of an element. It refuses a file whose shapes are all
// for other sources.
func (c ZoneConfig) shapesFeeding(h *pipeline.Host, path string) ([]keyedShape, error) {
	sources, complete := h.SourceNames()
	shapes := c.shapesWhere(func(source string) bool { return !complete || slices.Contains(sources, source) })
	all := slices.Concat(c.Zones, c.Lines)
	if len(shapes) > 0 || len(all) == 0 {
		return shapes, nil
	}
	return nil, pipeline.Invalidf(`%s: no shape applies: each is for another "source", such as %q, `+
		`and the frames come from %s; give the source that name with name=, or change the file`,
		path, all[0].Source, strings.Join(sources, ", "))
}

// startOfJSON tells zones that are written out in a property from the name of a file.
var startOfJSON = regexp.MustCompile(`^\s*\{\s*["}]`)

// readZoneConfig takes a file's path, or the JSON itself. It also returns what errors should call that.
func readZoneConfig(value string) (c *ZoneConfig, name string, err error) {
	text, name := value, "the JSON"
	if !startOfJSON.MatchString(value) {
		name = value
		text, err = textfile.Read(value, zoneFileLimit)
	}
	if err != nil {
		return nil, "", err
	}
	c = &ZoneConfig{}
	if err := strictjson.Unmarshal(text, c); err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	if i, err := c.firstFault(); err != nil {
		return nil, "", fmt.Errorf("%s: line %d: %w", name, lineOfShape(text, i), err)
	}
	return c, name, nil
}

// lineOfShape returns where a shape starts in a file that parses.
func lineOfShape(text string, i int) int {
	var raw struct{ Zones, Lines []json.RawMessage }
	_ = json.Unmarshal([]byte(text), &raw)
	start := strings.LastIndex(text, string(slices.Concat(raw.Zones, raw.Lines)[i]))
	return strings.Count(text[:start], "\n") + 1
}

package vision

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
)

// A Shape is a zone or a line.
type Shape struct {
	Name string `json:"name"`
	// Points are [x, y], in fractions of the upright frame: two for a line, and three or more around a zone.
	Points [][]float64 `json:"points"`
	// Ignore makes a zone remove what stands in it. Such a zone needs no name.
	Ignore bool `json:"ignore"`
	// Source, if set, is the one source that the shape applies to.
	Source string `json:"source"`
	// Classes, if set, is the only labels that the shape counts, or ignores.
	Classes []string `json:"classes,omitempty"`

	// Directions names a line's counts, in place of "left" and "right".
	Directions buffers.Directions `json:"directions,omitzero"`
	// OneWay, if set, is the direction in which a line may be crossed. The other gives a wrong_way event.
	OneWay string `json:"one_way,omitempty"`

	// MaxDwell, if set, is how many seconds someone may stay in a zone. Staying longer gives a loiter event.
	MaxDwell *float64 `json:"max_dwell,omitempty"`
	// MaxInside, if set, is how many may be in a zone. More give a crowd event.
	MaxInside *int `json:"max_inside,omitempty"`
}

// A keyedShape is a shape, and which of the file's two lists has it.
type keyedShape struct {
	Shape
	isLine bool
}

func (s *Shape) isFor(label string) bool {
	return len(s.Classes) == 0 || slices.Contains(s.Classes, label)
}

// directionTo returns the name of the direction that ends on a side of a line.
func (s *Shape) directionTo(to side) string {
	if to == leftSide {
		return cmp.Or(s.Directions.Left, "left")
	}
	return cmp.Or(s.Directions.Right, "right")
}

// eventTypes returns those that the shape can give.
func (s keyedShape) eventTypes(hasState bool) (types []string) {
	switch {
	case s.isLine:
		types = []string{crossEvent}
	case s.Ignore:
	case hasState:
		types = []string{enterEvent, exitEvent, unwatchedEvent}
	default:
		types = []string{enterEvent, exitEvent}
	}
	if s.OneWay != "" {
		types = append(types, wrongWayEvent)
	}
	if s.MaxDwell != nil {
		types = append(types, loiterEvent)
	}
	if s.MaxInside != nil {
		types = append(types, crowdEvent)
	}
	return types
}

func (s Shape) check(isLine bool) error {
	for _, p := range s.Points {
		if len(p) != 2 {
			return fmt.Errorf("a point must be [x, y], not a list of %d", len(p))
		}
		if inFrame := min(p[0], p[1]) >= 0 && max(p[0], p[1]) <= 1; !inFrame {
			const message = "[%v, %v] is outside the frame; points are fractions of it, from 0 to 1, not pixels"
			return fmt.Errorf(message, p[0], p[1])
		}
	}
	switch {
	case isBlank(s.Name) && !s.Ignore:
		return errors.New("it needs a name")
	case isLine && s.Ignore:
		return errors.New(`only a zone can have "ignore"`)
	case isLine && len(s.Points) != 2:
		return fmt.Errorf("it needs 2 points, not %d", len(s.Points))
	case isLine && slices.Equal(s.Points[0], s.Points[1]):
		return errors.New("its two points are the same")
	case !isLine && len(s.Points) < 3:
		return fmt.Errorf("it needs 3 points or more, not %d", len(s.Points))
	case !isLine && scale(s.corners(), vector{1, 1}).isFlat():
		return errors.New("its points lie on one line")
	case slices.ContainsFunc(s.Classes, isBlank):
		return errors.New(`one of its "classes" is empty`)
	case isLine:
		return s.checkLineRules()
	}
	return s.checkZoneRules()
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (s Shape) checkLineRules() error {
	left, right := s.directionTo(leftSide), s.directionTo(rightSide)
	switch {
	case s.MaxDwell != nil || s.MaxInside != nil:
		return errors.New(`only a zone can have "max_dwell" or "max_inside"`)
	case s.Directions != (buffers.Directions{}) && (isBlank(s.Directions.Left) || isBlank(s.Directions.Right)):
		return errors.New(`"directions" must name both, as in {"left": "out", "right": "in"}`)
	case left == right:
		return fmt.Errorf("both of its directions are called %.80q", left)
	case left == insideKey || right == insideKey:
		return fmt.Errorf(`a direction cannot be called %q, which is the count of a zone; "in" is free`, insideKey)
	case s.OneWay != "" && s.OneWay != left && s.OneWay != right:
		const problem = `"one_way" is %.80q, but must be one of its directions, %.80q or %.80q`
		return fmt.Errorf(problem, s.OneWay, left, right)
	}
	return nil
}

func (s Shape) checkZoneRules() error {
	switch {
	case s.Directions != (buffers.Directions{}) || s.OneWay != "":
		return errors.New(`only a line can have "directions" or "one_way"`)
	case s.Ignore && (s.MaxDwell != nil || s.MaxInside != nil):
		return errors.New(`nothing is ever in a zone with "ignore", so it cannot have "max_dwell" or "max_inside"`)
	case s.MaxDwell != nil && !(*s.MaxDwell >= 0):
		return fmt.Errorf(`"max_dwell" is %v, but must be 0 or more seconds`, *s.MaxDwell)
	case s.MaxInside != nil && *s.MaxInside < 0:
		return fmt.Errorf(`"max_inside" is %v, but must be 0 or more`, *s.MaxInside)
	}
	return nil
}

func (s Shape) corners() (all [][2]float64) {
	for _, p := range s.Points {
		all = append(all, [2]float64(p))
	}
	return all
}

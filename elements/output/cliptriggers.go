package output

import (
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

// clipTriggers is what starts or extends a clip: labels, and events such as "enter:yard" or "enter".
// An empty list stands for every label and event.
type clipTriggers []string

// A shapeNamer is how this package sees a zones element.
type shapeNamer interface {
	Names() (zones, lines []string)
}

func parseClipTriggers(h *pipeline.Host, on []string) (clipTriggers, error) {
	labels := model.LabelsBefore(h)
	for _, trigger := range on {
		switch {
		case slices.Contains(labels, trigger): // a model may have a label such as "exit"
		case isEventTrigger(trigger):
			if err := checkShape(h, trigger); err != nil {
				return nil, err
			}
		case strings.Contains(trigger, ":"):
			return nil, pipeline.Invalidf("on has %q, but an event is enter:ZONE, exit:ZONE or cross:LINE, "+
				"or one of those words alone", trigger)
		case labels != nil:
			return nil, pipeline.Invalidf("on has the unknown label %q%s", trigger, spelling.Hint(trigger, labels))
		}
	}
	return on, nil
}

func isEventTrigger(trigger string) bool {
	kind, shape, hasShape := strings.Cut(trigger, ":")
	if hasShape && shape == "" {
		return false
	}
	return kind == "enter" || kind == "exit" || kind == "cross"
}

// checkShape refuses an event at a zone or line that the zones elements upstream do not have.
func checkShape(h *pipeline.Host, trigger string) error {
	kind, shape, hasShape := strings.Cut(trigger, ":")
	namers := pipeline.AllUpstream[shapeNamer](h)
	if namers == nil {
		return h.Require(pipeline.Counts)
	}
	if !hasShape {
		return nil
	}
	var known []string
	for _, namer := range namers {
		zones, lines := namer.Names()
		if kind == "cross" {
			known = append(known, lines...)
		} else {
			known = append(known, zones...)
		}
	}
	if slices.Contains(known, shape) {
		return nil
	}
	noun := "zone"
	if kind == "cross" {
		noun = "line"
	}
	return pipeline.Invalidf("on has %q, but its sources have no %s named %q%s",
		trigger, noun, shape, spelling.Hint(shape, known))
}

// needs returns the results of which some must come, for any clip to be recorded.
func (c clipTriggers) needs() pipeline.Results {
	switch {
	case len(c) == 0:
		return pipeline.Detections | pipeline.Classes | pipeline.Events
	case slices.ContainsFunc(c, func(trigger string) bool { return !isEventTrigger(trigger) }):
		return pipeline.Detections | pipeline.Classes
	default:
		return pipeline.Counts
	}
}

func (c clipTriggers) include(trigger string) bool { return len(c) == 0 || slices.Contains(c, trigger) }

// includeEvent reports whether an event is a trigger. The event of another clipsink's clip never is.
func (c clipTriggers) includeEvent(e buffers.Event) bool {
	if e.Type == "clip" {
		return false
	}
	return c.include(e.Type) || c.include(e.Type+":"+e.Zone+e.Line)
}

package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/elements/internal/labellist"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

// triggers is the value of a property "on": events such as "enter", "enter:yard" or "sound:Glass", which may also be
// written "Glass", and for clipsink, the labels of objects too. An empty list stands for all of them.
type triggers []string

// shapeOfEvent has the types of event that zones gives, and the kind of shape at which each happens.
var shapeOfEvent = map[string]string{
	"enter": "zone", "exit": "zone", "loiter": "zone", "crowd": "zone", "unwatched": "zone",
	"cross": "line", "wrong_way": "line",
}

// soundPrefix comes before the label, in the name of a sound event.
const soundPrefix = activity.SoundEvent + ":"

func (t triggers) include(name string) bool { return len(t) == 0 || labellist.Contains(t, name) }

func (t triggers) includeEvent(e buffers.Event) bool {
	return t.include(e.Type) || t.include(eventName(e)) || e.Type == activity.SoundEvent && t.include(e.Label)
}

// eventName returns an event's type with its zone or line, as in "enter:yard", or a sound's with its label.
func eventName(e buffers.Event) string {
	if e.Type == activity.SoundEvent {
		return soundPrefix + e.Label
	}
	return e.Type + ":" + e.Zone + e.Line
}

// looksLikeEvent goes by spelling alone. Any other trigger may be a label or an event.
func looksLikeEvent(trigger string) bool {
	return strings.Contains(trigger, ":") || shapeOfEvent[trigger] != ""
}

// A triggerChecker knows what the elements upstream of a sink can give, and refuses a trigger that can never come.
type triggerChecker struct {
	host         *pipeline.Host
	events       []string
	sounds       []string // the labels of those that are sounds
	hasAllEvents bool     // no others can come
	takesLabels  bool
	labels       []string // nil if they are not known
}

// newEventChecker is for a sink whose triggers are all events.
func newEventChecker(h *pipeline.Host) triggerChecker {
	events, complete := h.EventNames()
	slices.Sort(events)
	events = slices.Compact(events) // each shape names its types again
	c := triggerChecker{host: h, events: events, hasAllEvents: complete}
	c.sounds = c.shapesOf(activity.SoundEvent)
	return c
}

// withLabels returns a checker that allows labels too.
func (c triggerChecker) withLabels() triggerChecker {
	c.takesLabels = true
	c.labels = model.LabelsBefore(c.host)
	return c
}

func (c triggerChecker) check(on triggers) error {
	for _, trigger := range labellist.Rejoin(on, c.names()) {
		if err := c.checkOne(trigger); err != nil {
			return err
		}
	}
	return nil
}

func (c triggerChecker) checkOne(trigger string) error {
	if slices.Contains(c.names(), trigger) {
		return nil
	}
	kind, shape, hasShape := strings.Cut(trigger, ":")
	if kind == "" || hasShape && shape == "" {
		return pipeline.Invalidf("on has %q, but an event is TYPE or TYPE:SHAPE, such as enter or enter:till", trigger)
	}
	if !c.hasAllEvents {
		c.warnOfTypo(trigger)
		return nil
	}
	switch {
	case kind == activity.SoundEvent && slices.Contains(c.events, kind):
		return c.checkSound(trigger, shape)
	case slices.Contains(c.events, kind):
		return c.errNoSuchShape(kind, shape)
	case shapeOfEvent[kind] != "":
		return c.errNoSuchRule(kind)
	case hasShape:
		return pipeline.Invalidf("on has the unknown event %q%s", trigger, labellist.Hint(trigger, c.events))
	case !c.takesLabels:
		return pipeline.Invalidf("on has the unknown event %q%s", trigger, labellist.Hint(trigger, c.names()))
	case c.labels == nil: // if there is a model, it may give any label
		return c.host.Require(pipeline.Detections | pipeline.Classes)
	}
	return pipeline.Invalidf("on has the unknown label or event %q%s", trigger, labellist.Hint(trigger, c.names()))
}

func (c triggerChecker) names() []string { return slices.Concat(c.labels, c.events, c.sounds) }

// checkSound takes a label that no sound is known to have. If none is named at all, it may still come.
func (c triggerChecker) checkSound(trigger, label string) error {
	if c.sounds == nil {
		return nil
	}
	return pipeline.Invalidf("on has %q, but nothing before it reports a sound named %q%s",
		trigger, label, labellist.Hint(label, c.sounds))
}

// shapesOf returns what may follow the colon, for one type of event.
func (c triggerChecker) shapesOf(kind string) (shapes []string) {
	for _, name := range c.events {
		if known, isOfKind := strings.CutPrefix(name, kind+":"); isOfKind {
			shapes = append(shapes, known)
		}
	}
	return shapes
}

// warnOfTypo takes a trigger that nothing is known to give, but that an element which names no events might.
func (c triggerChecker) warnOfTypo(trigger string) {
	if nearest := spelling.Nearest(trigger, c.names()); nearest != "" {
		c.host.Log().Warn("nothing is known to give this trigger; is it misspelt?", "on", trigger, "nearest", nearest)
	}
}

// errNoSuchShape takes a type of event that can come, and a zone or line at which it cannot.
func (c triggerChecker) errNoSuchShape(kind, shape string) error {
	noun := cmp.Or(shapeOfEvent[kind], "zone or line")
	return pipeline.Invalidf("on has %q, but its sources have no %s named %q that gives that event%s",
		kind+":"+shape, noun, shape, spelling.Hint(shape, c.shapesOf(kind)))
}

// errNoSuchRule takes one of the types of event that zones gives, and that cannot come.
func (c triggerChecker) errNoSuchRule(kind string) error {
	if err := c.host.Require(pipeline.Counts); err != nil {
		return err
	}
	if kind == "unwatched" {
		return pipeline.Invalidf("on has %q, which only comes at a zone, and with zones state=FILE", kind)
	}
	return pipeline.Invalidf("on has %q, but no %s of its sources has a rule that gives that event",
		kind, shapeOfEvent[kind])
}

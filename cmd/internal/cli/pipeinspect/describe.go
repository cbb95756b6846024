package pipeinspect

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/line/property"
	"github.com/weft/weft/pipeline"
)

// An element is all that can be told of a kind without running it.
type element struct {
	pipeline.Kind
	family     string
	formats    []format
	properties []property.Property
}

type format struct{ side, what string }

func describe(kind pipeline.Kind) element {
	e := kind.New()
	family := path.Base(reflect.TypeOf(e).Elem().PkgPath())
	if family == "pipeline" { // appsink lies there only because Pipeline.Frames needs it
		family = "core"
	}
	return element{kind, family, formatsOf(e), property.List(e)}
}

// families returns the registered elements by family, both in the order of their names.
func families() (all [][]element) {
	members := map[string][]element{}
	byName := func(a, b pipeline.Kind) int { return cmp.Compare(a.Name, b.Name) }
	for _, kind := range slices.SortedFunc(slices.Values(pipeline.Kinds()), byName) {
		e := describe(kind)
		members[e.family] = append(members[e.family], e)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		all = append(all, members[name])
	}
	return all
}

func (e element) summary() string {
	first, _, _ := strings.Cut(e.Doc, "\n")
	return first
}

var withTensors = map[pipeline.Tensors]string{
	pipeline.ModelInputs:  ", with a model's inputs",
	pipeline.ModelOutputs: ", with a model's outputs",
	pipeline.AnyTensors:   ", with tensors",
}

func formatsOf(e pipeline.Element) (formats []format) {
	rule := pipeline.RuleOf(e)
	unchanged := "what it takes"
	if _, isSource := e.(pipeline.Source); isSource {
		unchanged = "any format"
	} else {
		formats = append(formats, format{"Takes", capsOr(rule.Takes, "any format") + withTensors[rule.Reads]})
	}
	if len(rule.Changes) > 0 {
		unchanged += ", with any " + strings.Join(rule.Changes, ", ")
	}
	if _, isSink := e.(pipeline.Sink); !isSink {
		formats = append(formats, format{"Gives", capsOr(rule.Gives, unchanged) + withTensors[rule.Attaches]})
	}
	if len(rule.Pads) > 0 {
		formats = append(formats, format{"Pads", strings.Join(rule.Pads, ", ")})
	}
	return formats
}

func capsOr(caps buffers.Caps, ifAny string) string {
	if caps.IsAny() {
		return ifAny
	}
	return caps.String()
}

// values gives a property's type, range and default.
func values(p property.Property) string {
	text := p.Type()
	switch {
	case p.Min != "" && p.Max != "":
		text += " from " + p.Min + " to " + p.Max
	case p.Min != "":
		text += ", at least " + p.Min
	case p.Max != "":
		text += ", at most " + p.Max
	}
	if p.Live {
		text += "; live"
	}
	if p.Required {
		return text + "; required"
	}
	if p.Default != "" {
		return text + "; default " + p.Default
	}
	return text
}

package pipeline

import (
	"slices"

	"github.com/weft/weft/internal/line/family"
	"github.com/weft/weft/internal/line/launch"
)

// A Framework supplies the kinds of element that Weft lacks. Package elements/gst registers GStreamer as one.
type Framework interface {
	// Rewrite replaces the items of foreign kinds by items that have their Element.
	Rewrite(chains []WrittenChain, isForeign func(kind string) bool) ([]WrittenChain, error)
	// Describe tells of one of its kinds, or returns why it has none of that name.
	Describe(kind string) (ForeignKind, error)
}

// A WrittenChain is a chain of a launch line before its elements are made: each item's Kind and Properties.
type WrittenChain = launch.Chain

// A ForeignKind is what pipe-inspect shows of a [Framework]'s element.
type ForeignKind struct {
	Name, Summary string
	// Takes and Gives are media types. They are nil where it has no such pad, and empty where any type will do.
	Takes, Gives []string
	Properties   []ForeignProperty
}

// A ForeignProperty is one that a line can set.
type ForeignProperty struct{ Name, Doc, Values string }

// RegisterFramework lets launch lines name a framework's elements. A program has at most one, so a second panics.
func RegisterFramework(f Framework) {
	registry.Lock()
	defer registry.Unlock()
	if registry.framework != nil {
		panic("pipeline: a framework is registered twice")
	}
	registry.framework = f
}

// RegisteredFramework returns the program's framework, or nil.
func RegisteredFramework() Framework {
	registry.RLock()
	defer registry.RUnlock()
	return registry.framework
}

// isForeign reports whether Weft lacks a kind. One that is only not linked in stays Weft's,
// so that a line means the same in every program.
func isForeign(kind string) bool {
	isRegistered := slices.ContainsFunc(Kinds(), func(k Kind) bool { return k.Name == kind })
	return kind != "" && !isRegistered && family.Of(kind) == ""
}

// Package foreign lets elements/gst supply the elements that Weft lacks, to packages that must not import it.
package foreign

import "github.com/weft/weft/internal/line/launch"

// Prefix marks a kind as GStreamer's, even if Weft has one of that name.
const Prefix = "gst:"

// These are nil unless elements/gst is linked into the program.
var (
	// Rewrite replaces the items of foreign kinds by items that have their Element.
	Rewrite func(chains []launch.Chain, isForeign func(kind string) bool) ([]launch.Chain, error)
	// Describe tells of a foreign kind.
	Describe func(kind string) (Description, error)
)

// A Description is what pipe-inspect shows of a foreign kind.
type Description struct {
	Name, Summary string
	// Takes and Gives are media types. They are nil where it has no such pad, and empty where any type will do.
	Takes, Gives []string
	Properties   []Property
}

// A Property is one that a line can set.
type Property struct{ Name, Doc, Values string }

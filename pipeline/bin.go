package pipeline

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/line/property"
)

// A Bin stands for a source and a filter after it, which take its place when the pipeline is built.
// The source has the bin's name, and the filter has its pads.
type Bin interface {
	Ruled
	// Source returns the source that the bin's properties call for. It must do no I/O.
	Source() (Source, error)
	// Filter returns a new filter. If the source has pads too, each that is linked gets a filter of its own.
	Filter() Filter
}

// expandBins takes a graph that is linked as the line says.
func (p *Pipeline) expandBins() error {
	for _, n := range slices.Clone(p.nodes) {
		if bin, ok := n.element.(Bin); ok {
			if err := n.guard(func() error { return n.expand(bin) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *node) expand(bin Bin) error {
	source, err := bin.Source()
	if err != nil {
		return err
	}
	if err := checkElement(source); err != nil {
		return err
	}
	if err := property.Check(source); err != nil {
		return err
	}
	n.element, n.settings = source, source
	if err := n.readRule(); err != nil {
		return err
	}
	links := n.outputs
	n.outputs = nil
	if n.rule.Pads == nil || links == nil {
		return n.addFilter(bin, "", links...)
	}
	for _, l := range links {
		pad := l.pad
		l.pad = firstOfItsKind(pad)
		if err := n.addFilter(bin, pad, l); err != nil {
			return err
		}
	}
	return nil
}

// firstOfItsKind turns "video_1" into "video_0". A filter that is fed by one pad sees only that stream.
func firstOfItsKind(pad string) string {
	if pad == "" {
		return ""
	}
	return strings.TrimRight(pad, "0123456789") + "0"
}

// addFilter links a pad of the node to a new filter of the bin's, from which the links then start.
func (n *node) addFilter(bin Bin, pad string, links ...*link) error {
	p := n.pipeline
	filter, err := p.newNode(named{element: bin.Filter()})
	if err != nil {
		return err
	}
	filter.reason = "as a part of " + n.name
	p.nodes = slices.Insert(p.nodes, slices.Index(p.nodes, n)+1, filter)
	for _, l := range links {
		l.from = filter
	}
	filter.outputs = links
	return connect(end{n, pad}, end{node: filter})
}
